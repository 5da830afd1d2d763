/* The pass budget, the watch, the trial, exemptions, root's rules and [service]. */
#include "common/memory.h"
#include "proxy/settings/check.h"
#include "tests/unit/settings_site_fixture.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SOMEBODY = 64201 };

TestSuite(settings_limits, .init = scratch_begin, .fini = scratch_end);

static Settings settings_of(uid_t user, const char *site, const char *const *environment)
{
    Settings settings;
    scratch_write("site.conf", site);
    SettingsSources *sources = settings_open_at("site.conf", geteuid(), user, environment);
    settings_resolve(sources, environment, NULL, &settings);
    settings_close(sources);
    return settings;
}

Test(settings_limits, the_defaults_give_two_budgets_and_a_watch)
{
    Settings s = settings_of(SOMEBODY, "", ARGV("HOME=/home/ada"));
    cr_expect(s.watch == 2 * SECOND && s.pass_rate == 300 && s.pass_burst == 600 && !s.one_budget);
    cr_expect(s.cache && s.enforce && !s.exempt && s.max_submit_rate == 0);
    cr_expect_str_eq(s.shared_dir, "/home/ada/.cache/qshield");
    cr_expect(!s.service.user[0] && !s.service.public_jobs && !s.service.listen[0]);
    cr_expect_str_eq(s.service.socket, "/run/qshield/site.sock");
}

Test(settings_limits, rate_or_burst_alone_is_one_budget_for_everything)
{
    open_files("[defaults]\nburst = 5\n", NULL);
    Settings s = resolved(NULL);
    cr_expect(s.one_budget && s.pass_rate == 30 && s.pass_burst == 5);
    s = resolved(ARGV("QSHIELD_PASS_RATE=90"));
    cr_expect(!s.one_budget && s.pass_rate == 90 && s.pass_burst == 600);
    open_files("", NULL);
    cr_expect(resolved(ARGV("QSHIELD_RATE=30")).one_budget);
    cr_expect_not(resolved(ARGV("QSHIELD_RATE=fast")).one_budget);
}

Test(settings_limits, the_site_bounds_the_watch_and_the_pass_budget)
{
    open_files("[limits]\nmin_interval = 15\nmax_rate = 40\nmax_submit_rate = 60\n", NULL);
    Settings s = resolved(ARGV("QSHIELD_WATCH=1ms", "QSHIELD_PASS_RATE=9999"));
    cr_expect(s.watch == 15 * SECOND && s.pass_rate == 40 && s.pass_burst == 20 && s.max_submit_burst == 60);
    cr_expect_eq(resolved(ARGV("QSHIELD_WATCH=None")).watch, 0);
}

Test(settings_limits, a_trial_leaves_the_users_settings_alone)
{
    open_files("[limits]\nenforce = no\nmin_interval = 1m\nmax_rate = 1\nallow_bypass = no\n", NULL);
    Settings s = resolved(ARGV("QSHIELD_INTERVAL=1", "QSHIELD_ENFORCE=yes"));
    cr_expect(!s.enforce && s.interval == SECOND && s.watch == 2 * SECOND && s.min_interval == 0);
    cr_expect(s.rate == 30 && s.pass_rate == 300 && s.allow_bypass);
    cr_expect(s.trial_interval == MINUTE && s.limited && s.max_rate == 1);
}

Test(settings_limits, a_slip_in_the_file_ends_neither_a_trial_nor_an_exemption)
{
    Settings s = settings_of(SOMEBODY, "[limits]\nenforce = no\nmax_rte = 5\n", ARGV("HOME=/none"));
    cr_expect(s.site_file_is_broken && !s.enforce && s.pass_rate == 300);
    s = settings_of(SOMEBODY, "[limits]\nmax_rte = 5\ncache = no\n", ARGV("HOME=/none"));
    cr_expect(s.exempt && !s.limited);
}

Test(settings_limits, only_the_sites_cache_no_lifts_the_limits)
{
    const char *const *off = ARGV("HOME=/none", "QSHIELD_CACHE=no");
    const char *const *on = ARGV("HOME=/none", "QSHIELD_CACHE=yes");
    Settings s = settings_of(SOMEBODY, "[limits]\nmax_rate = 5\nmax_submit_rate = 5\ncache = no\n", on);
    cr_expect(!s.cache && s.exempt && !s.limited && s.max_submit_rate == 0);
    s = settings_of(SOMEBODY, "[limits]\nmax_rate = 5\n", off);
    cr_expect(!s.cache && !s.exempt && s.limited);
    cr_expect(settings_of(SOMEBODY, "[limits]\nallow_bypass = no\n", off).cache);
    cr_expect(settings_of(SOMEBODY, "[defaults]\ncache = no\n", on).cache);
}

Test(settings_limits, root_is_cached_only_if_root_asks)
{
    const char *const *plain = ARGV("HOME=/none");
    cr_expect_not(settings_of(0, "", plain).cache);
    cr_expect_not(
        settings_of(0, "[defaults]\ncache = yes\n[limits]\ncache = yes\nallow_bypass = no\n", plain).cache);
    cr_expect(settings_of(0, "[user root]\ncache = yes\n", plain).cache);
    cr_expect(settings_of(0, "", ARGV("HOME=/none", "QSHIELD_CACHE=yes")).cache);
}

Test(settings_limits, root_takes_nothing_from_another_users_environment_or_file)
{
    scratch_write("qshield/config", "interval = 1h\nlisten = 9700\n");
    char *config = formatted("XDG_CONFIG_HOME=%s", scratch_path(""));
    char *home = formatted("HOME=%s", scratch_path(""));
    Settings s =
        settings_of(0, "", ARGV("SUDO_UID=1000", home, config, "QSHIELD_BURST=1", "QSHIELD_CACHE=yes"));
    cr_expect(s.interval == 30 * SECOND && !s.listen[0] && s.burst == 20 && !s.cache);
    cr_expect_eq(strncmp(s.shared_dir, getpwuid(0)->pw_dir, strlen(getpwuid(0)->pw_dir)), 0);

    if (geteuid() == 0)
        cr_assert_eq(chown("qshield/config", SOMEBODY, SOMEBODY), 0);
    cr_expect_eq(settings_of(0, "", ARGV("HOME=/", config)).interval, 30 * SECOND);
    cr_expect_eq(settings_of(SOMEBODY, "", ARGV("SUDO_UID=1000", config)).interval, HOUR);
    if (geteuid() == 0)
        cr_assert_eq(chown(".", SOMEBODY, SOMEBODY), 0);
    cr_expect_eq(settings_of(0, "", ARGV(home, "QSHIELD_BURST=1")).burst, 20, "su keeps HOME");
    free(config);
    free(home);
}

Test(settings_limits, the_service_has_a_listen_of_its_own)
{
    open_files(
        "[defaults]\nlisten = 80\n[Service]\nUser = qshield\nlisten = 0.0.0.0:8443\npublic-jobs = Yes\n",
        NULL);
    Settings s = resolved(NULL);
    cr_expect_str_eq(s.listen, "80");
    cr_expect_str_eq(s.service.listen, "0.0.0.0:8443");
    cr_expect(s.service.public_jobs && strcmp(s.service.user, "qshield") == 0);

    open_files("[limits]\nshared_budget = Service\n", NULL);
    cr_expect_str_eq(resolved(NULL).shared_budget, BUDGET_OF_SERVICE);

    open_files("[limits]\npublic_jobs = yes\n[service]\nsocket = site.sock\nmax_rate = 3\nusr = x\n",
               "shared_dir = cache\n");
    cr_expect_str_eq(
        problems_with(NULL),
        "site.conf:2: public_jobs belongs under [service]\n"
        "site.conf:4: service.socket must be a path that begins with /, not \"site.sock\"\n"
        "site.conf:5: max_rate belongs under [limits]\n"
        "site.conf:6: unknown setting \"usr\"; did you mean user?\n"
        "config:1: shared_dir must be none or a folder that begins with / or ~/, not \"cache\"\n");
}

Test(settings_limits, the_check_warns_of_new_keys_that_will_not_do_what_they_seem_to)
{
    scratch_write(
        "draft",
        "[defaults]\nshared_dir = /shared\n[limits]\nmax_submit_burst = 5\n[service]\nuser = no-such\n");
    Words errors = {0};
    Words warnings = {0};
    settings_check("draft", NULL, &errors, &warnings);
    cr_assert(errors.count == 0 && warnings.count >= 3);
    char *const *last = warnings.items + warnings.count - 3;
    cr_expect_str_eq(last[0], "draft:6: this host knows no user \"no-such\"");
    cr_expect_str_eq(last[1], "draft:4: without max_submit_rate, max_submit_burst has no effect");
    cr_expect_str_eq(last[2], "draft:2: each user needs a shared_dir of their own; begin it with ~/");
    words_release(&warnings);
}

Test(settings_limits, a_change_counts_once_it_is_applied)
{
    SettingsSources *sources = open_files("[limits]\nmax_rate = 6\n", NULL);
    cr_expect_null(settings_read_changes(sources));
    scratch_write("site.conf", "[limits]\nmax_rate = 70\n");
    SettingsUpdate *update = settings_read_changes(sources);
    cr_expect_eq(resolved(NULL).max_rate, 6);
    settings_apply(sources, update);
    cr_expect_eq(resolved(NULL).max_rate, 70);
}
