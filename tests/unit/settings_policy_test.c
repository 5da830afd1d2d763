#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "tests/unit/settings_site_fixture.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOSEST                                                                                              \
    ARGV("QSHIELD_INTERVAL=1ms", "QSHIELD_RATE=1000000", "QSHIELD_BURST=1000000", "QSHIELD_MAX_RATE=none",   \
         "QSHIELD_MIN_INTERVAL=0", "QSHIELD_ALLOW_BYPASS=yes", "QSHIELD_SHARED_BUDGET=none")

TestSuite(settings_policy, .init = scratch_begin, .fini = scratch_end);

Test(settings_policy, defaults_hold_with_no_file)
{
    open_files(NULL, NULL);
    Settings s = resolved(NULL);
    cr_expect(s.interval == 30 * SECOND && s.rate == 30 && s.burst == 20 && s.max_stale == 15 * MINUTE);
    cr_expect(s.query_timeout == 5 * MINUTE && s.idle_exit == 30 * MINUTE && s.keep_ended == 24 * HOUR);
    cr_expect(!s.limited && s.allow_bypass && s.min_interval == 0 && s.site_rate == 0 && !s.listen[0]);
    cr_expect_str_empty(problems_with(NULL));
}

Test(settings_policy, each_source_beats_the_last_and_is_named)
{
    SettingsSources *sources =
        open_files("[defaults]\ninterval = 1\nrate = 1\nburst = 1\n[limits]\nmax_rate = 600\nmax_burst = 2\n",
                   "rate = 2\nburst = 2\n");
    Settings s;
    Buffer origins[SETTING_COUNT] = {0};
    settings_explain(sources, ARGV("QSHIELD_BURST=3"), &s, origins);
    cr_expect(s.interval == SECOND && s.rate == 2 && s.burst == 2);
    cr_expect_str_eq(origins[SETTING_MAX_STALE].data, "built-in");
    cr_expect_str_eq(origins[SETTING_INTERVAL].data, "site.conf:2");
    cr_expect_str_eq(origins[SETTING_RATE].data, scratch_path("qshield/config:1"));
    cr_expect_str_eq(origins[SETTING_BURST].data, "QSHIELD_BURST; limited from 3");
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_release(&origins[i]);

    settings_resolve(sources, ARGV("QSHIELD_RATE=3"), ARGV("QSHIELD_RATE=4"), &s);
    cr_expect_eq(s.rate, 4);
}

Test(settings_policy, a_proxy_in_a_batch_job_leaves_sooner)
{
    Settings s;
    SettingsSources *sources = settings_open_at("none", 0, 0, ARGV("HOME=/nonexistent", "SLURM_JOB_ID=7"));
    settings_resolve(sources, NULL, NULL, &s);
    cr_expect_eq(s.idle_exit, 2 * MINUTE);
    settings_close(sources);
}

Test(settings_policy, a_bad_value_leaves_the_weaker_one_and_is_logged_once)
{
    log_open("log", false);
    open_files(NULL, "interval = 5\nrate = fast\nburst = 3\n");
    const char *const *variables = ARGV("QSHIELD_INTERVAL=soon", "QSHIELD_BURST=", "QSHIELD_RATES=1",
                                        "QSHIELD_DIR=/x", "QSHIELD_BYPASS=1");
    for (int i = 0; i < 3; i++) {
        Settings s = resolved(variables);
        cr_expect(s.interval == 5 * SECOND && s.rate == 30 && s.burst == 3);
    }
    cr_expect_str_eq(problems_with(variables),
                     "config:2: rate must be a plain number such as 30 or 0.5, not \"fast\"\n"
                     "QSHIELD_INTERVAL: interval must be a time such as 30, 30s, 5m or 2h, not \"soon\"\n"
                     "QSHIELD_RATES: unknown setting; did you mean QSHIELD_RATE?\n");
    Buffer log = {0};
    cr_assert(read_file("log", LOG_FILE_BYTES, &log));
    const char *first = strstr(log.data, "QSHIELD_INTERVAL");
    cr_expect(strstr(log.data, "config:2: rate") && first && !strstr(first + 1, "QSHIELD_INTERVAL"));
    buffer_release(&log);
    log_close();
}

Test(settings_policy, nothing_of_the_users_loosens_a_limit)
{
    open_files("[limits]\nmin_interval = 20\nmax_rate = 6\nmax_burst = 3\nallow_bypass = no\n",
               "max_rate = 999\n[limits]\nmax_burst = 999\n");
    Settings s = resolved(LOOSEST);
    cr_expect(s.interval == 20 * SECOND && s.min_interval == 20 * SECOND && !s.allow_bypass);
    cr_expect(s.limited && s.max_rate == 6 && s.rate == 6 && s.max_burst == 3 && s.burst == 3);
    s = resolved(ARGV("QSHIELD_INTERVAL=1h", "QSHIELD_RATE=2"));
    cr_expect(s.interval == HOUR && s.rate == 2, "a user may be stricter");
}

Test(settings_policy, limits_that_grant_a_query_an_interval_fix_the_interval)
{
    open_files("[defaults]\ninterval = 20\n[limits]\nmax_rate = 0\n", NULL);
    Settings s = resolved(LOOSEST);
    cr_expect(s.interval == 20 * SECOND && s.max_rate == 3 && s.max_burst == 1);

    open_files("[limits]\nshared_budget = localhost\nsite_rate = 10\n", NULL);
    cr_expect_eq(resolved(LOOSEST).interval, 30 * SECOND);

    open_files("[limits]\nmax_rate = 4\n", NULL);
    s = resolved(LOOSEST);
    cr_expect(s.interval == 15 * SECOND && s.max_rate == 4 && s.max_burst == 20);
}

Test(settings_policy, a_user_section_beats_a_group_which_beats_the_limits)
{
    const struct passwd *me = getpwuid(geteuid());
    const struct group *mine = me ? getgrgid(me->pw_gid) : NULL;
    if (!mine)
        cr_skip_test("this user is not in the user database");
    char *site = formatted("[user %s]\nmax_rate = 300\nmin_interval = none\n[user no-such]\nmax_rate = 1\n"
                           "[group %s]\nmax_rate = 200\nmax_burst = 200\n[group no-such]\nmax_burst = 1\n"
                           "[limits]\nmax_rate = 100\nmax_burst = 100\nmin_interval = 9\nallow_bypass = no\n",
                           me->pw_name, mine->gr_name);
    open_files(site, NULL);
    Settings s = resolved(NULL);
    cr_expect(s.max_rate == 300 && s.max_burst == 200 && s.min_interval == 0 && !s.allow_bypass);
    free(site);
}

Test(settings_policy, an_edit_is_picked_up_and_a_broken_one_keeps_the_last_good_limits)
{
    open_files("[limits]\nmax_rate = 6\n", NULL);
    edit_site("[limits]\nmax_rate = 7\n");
    cr_expect_eq(resolved(LOOSEST).rate, 7);
    edit_site("[limits]\nmax_rate = 8\nmax_brust = 1\n");
    cr_expect_eq(resolved(LOOSEST).rate, 7);
    cr_expect(strstr(problems_with(NULL), "did you mean max_burst?"));
    edit_site("[limits]\nmax_rate = 9\n");
    cr_expect(resolved(LOOSEST).rate == 9 && !*problems_with(NULL));
    cr_assert_eq(unlink("site.conf"), 0);
    edit_site(NULL);
    cr_expect_not(resolved(LOOSEST).limited);
}

Test(settings_policy, a_broken_file_at_the_start_gives_the_built_in_limits)
{
    open_files("[limits\n", NULL);
    Settings s = resolved(LOOSEST);
    cr_expect(s.limited && s.interval == 30 * SECOND && s.rate == 30 && s.burst == 20);
}

Test(settings_policy, a_file_that_others_own_or_can_write_does_not_count)
{
    open_files("[limits]\nmax_rate = 6\n", NULL);
    Settings s;
    SettingsSources *foreign = settings_open_at("site.conf", geteuid() + 1, geteuid(), ARGV("HOME=/none"));
    settings_resolve(foreign, NULL, NULL, &s);
    cr_expect_not(s.limited);
    settings_close(foreign);

    scratch_write("site.conf", "[limits]\nmax_rate = 999\n");
    cr_assert_eq(chmod("site.conf", 0664), 0);
    edit_site(NULL);
    cr_expect_eq(resolved(NULL).max_rate, 6, "a running proxy keeps what it had");
    open_files(NULL, NULL);
    cr_expect_not(resolved(NULL).limited);
    cr_expect(strstr(problems_with(NULL), "mode 0664"));
}
