/* What an admin does and sees. */
#include "common/memory.h"
#include "proxy/settings/settings.h"
#include "tests/site/server.h"
#include "tests/site/world.h"

#include <criterion/criterion.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const METRICS[] = {"qshield", "report", "--prometheus", NULL};

TestSuite(admin, .fini = world_end);

static bool costs_a_real_command(const char *const *argv)
{
    size_t before = world_real_commands();
    cr_assert(prints("user1", 0, argv, ""));
    return world_real_commands() > before;
}

Test(admin, a_running_proxy_follows_edits_and_outlasts_a_broken_one)
{
    const char *const *eager = ARGV("QSHIELD_INTERVAL=1ms", "QSHIELD_BURST=99999", "qstat");
    world_begin();
    cr_assert(costs_a_real_command(eager));
    world_set_site_file("[limits]\nmin_interval = 1h\n");
    const char *const *refresh = ARGV("sh", "-c", "qshield refresh 2>&1; true");
    WAIT_UNTIL(prints("user1", 0, refresh, "min_interval"));
    cr_assert(prints("user1", 0, eager, ""));
    cr_assert(prints("user1", 0, refresh, "min_interval"));
    cr_expect_not(costs_a_real_command(eager), "a forced refresh obeys min_interval");

    world_set_site_file("[limits]\nmin_intervall = 0\n");
    const char *const *log = ARGV("sh", "-c", "qstat >/dev/null && cat $QSHIELD_DIR/proxy.log");
    WAIT_UNTIL(prints("user1", 0, log, "last good limits"));
    cr_expect(prints("user1", 0, log, SITE_FILE ":2: unknown setting"));
    cr_expect_not(costs_a_real_command(eager));
}

/* Leaves the mark `answered-NAME` once the call has ended well. */
static void call_in_background(const char *name, const char *variable)
{
    const char *script = "(qstat -u $0 && touch $HOME/answered-$0) >/dev/null 2>&1 &";
    cr_assert(prints("user1", 0, ARGV(variable, "sh", "-c", script, name), ""));
}

static bool holds(const char *script)
{
    return prints("user1", 0, ARGV("sh", "-c", "eval \"$0\" && echo holds", script), "holds");
}

Test(admin, an_edit_reaches_the_calls_that_already_wait)
{
    world_begin();
    world_set_site_file("[limits]\nmin_interval = 1h\nmax_rate = 0\n");
    cr_assert(costs_a_real_command(ARGV("qstat")));
    call_in_background("proxied", "QSHIELD_BYPASS=0");
    call_in_background("alone", "QSHIELD_DIR=/proc/none");
    const char *both_wait = "qshield status --json | grep -q 'calls\":{\"total\":2' && test -e "
                            "/dev/shm/qshield-$(id -u)/pass-budget";
    WAIT_UNTIL(holds(both_wait));
    cr_assert(holds(both_wait));
    cr_assert_eq(world_real_commands(), 1);

    world_set_site_file("[limits]\nmax_rate = 600\n");
    WAIT_UNTIL(holds("test -e ~/answered-proxied -a -e ~/answered-alone"));
    cr_expect(holds("test -e ~/answered-proxied"));
    cr_expect(holds("test -e ~/answered-alone"));
    cr_expect(syslog_gets("event=throttled user=user1"));
    const char *both_throttled = "qshield report --json | grep -q '\"throttled\": 2,'";
    WAIT_UNTIL(holds(both_throttled));
    cr_expect(holds(both_throttled));
}

Test(admin, a_file_that_is_broken_from_the_start_gives_the_built_in_limits)
{
    world_begin();
    world_set_site_file("[limits]\nmax_rate = plenty\n");
    Ran ran = run_as("user1", 0, ARGV("qstat"));
    cr_expect(ran.status == 0 && ran_printed(&ran, "held") && !ran.err.size, "%s", buffer_text(&ran.err));
    ran_release(&ran);
    cr_expect(prints("user1", 0, ARGV("sh", "-c", "cat $QSHIELD_DIR/proxy.log"), "built-in limits hold"));
    cr_expect(
        prints("user1", 0, ARGV("QSHIELD_INTERVAL=1ms", "qshield", "config"), "interval            = 30s"));
    cr_expect(prints("user1", 0, ARGV("sh", "-c", "! qshield doctor"), SITE_FILE ":2: max_rate must be"));
    cr_expect(syslog_gets("event=site_file_broken user=user1"));
    cr_expect(prints("root", 0, METRICS, "\nqshield_site_file_ok 0\n"));
    cr_expect(prints("root", 0, ARGV("sh", "-c", "qshield report 2>&1"), "warning: " SITE_FILE ":2: "));
}

Test(admin, a_folder_that_users_cannot_enter_fails_the_check)
{
    world_begin();
    cr_expect(prints("root", 0, METRICS, "\nqshield_site_file_ok 1\n"));
    world_set_site_file("[limits]\nmax_rate = 6\n");
    cr_assert_eq(chmod("/etc/qshield", 0700), 0);
    cr_expect(prints("root", 0, ARGV("sh", "-c", "! qshield config --check 2>&1"), "/etc/qshield: proxies"));
    cr_expect(prints("root", 0, METRICS, "\nqshield_site_file_ok 0\n"));
}

Test(admin, a_shared_budget_that_is_down_shows)
{
    world_begin();
    char *site = formatted("[limits]\nshared_budget = %s\n", server_start());
    world_set_site_file(site);
    free(site);
    cr_expect(prints("root", 0, METRICS, "\nqshield_shared_budget_up 1\n"));
    server_end();
    cr_expect(prints("root", 0, METRICS, "\nqshield_shared_budget_up 0\n"));
    cr_expect(costs_a_real_command(ARGV("qstat")));
    cr_expect(syslog_gets("event=shared_budget_down user=user1"));
}

Test(admin, a_bypass_is_logged_and_can_be_forbidden)
{
    world_begin();
    world_set_site_file("[user user2]\nallow_bypass = no\n");
    cr_assert(costs_a_real_command(ARGV("qstat")));
    cr_expect(costs_a_real_command(ARGV("QSHIELD_BYPASS=1", "qstat")));

    cr_assert(prints("user2", 0, ARGV("QSHIELD_INTERVAL=1h", "qstat"), ""));
    size_t before = world_real_commands();
    cr_assert(prints("user2", 0, ARGV("QSHIELD_INTERVAL=1h", "QSHIELD_BYPASS=1", "qstat"), ""));
    cr_expect_eq(world_real_commands(), before);
    cr_expect(syslog_gets("event=bypassed user=user1"));
    cr_expect(syslog_gets("event=bypass_refused user=user2"));
}

Test(admin, the_report_counts_each_user_over_restarts_and_directories)
{
    world_begin();
    for (unsigned i = 0; i < 6; i++)
        cr_assert(prints("user1", i % 2, ARGV("sh", "-c", "echo 'qstat && qshield stop' | bash"), ""));
    cr_assert(prints("user2", 0, ARGV("timeout", "600", "sh", "-c", "qstat && qshield stop"), ""));

    WAIT_UNTIL(prints("root", 0, METRICS, "user=\"user2\"} 1\n"));
    cr_expect(prints("root", 0, METRICS, "user=\"user1\"} 6\n"));
    cr_expect(prints("root", 0, METRICS, "user=\"user1\",command=\"qstat\",program=\"bash\"} 1\n"));
    cr_expect(prints("root", 0, METRICS, "user=\"user2\",command=\"qstat\",program=\"timeout\"} 1\n"));
    cr_expect(prints("root", 0, ARGV("qshield", "report", "--json"), "\"calls\": 6,"));
    cr_expect(prints("root", 0, ARGV("qshield", "report"), "\nuser2 "));
    cr_expect_not(prints("user2", 0, ARGV("qshield", "report"), "user1"));
}

Test(admin, a_user_whose_folder_another_has_taken_is_still_limited_and_reported)
{
    world_begin();
    cr_assert(prints("user2", 0, ARGV("sh", "-c", "mkdir /dev/shm/qshield-$(id -u user1)"), ""));
    world_set_site_file("[limits]\nenforce = no\nmax_rate = 0.01\nmax_burst = 1\n");
    for (unsigned place = 0; place < 3; place++)
        cr_assert(prints("user1", place, ARGV("sh", "-c", "QSHIELD_BYPASS=1 qstat && qshield stop"), ""));
    const char *counted = "qshield report --prometheus | grep 'would_throttle_total.*user1\"} 2$'";
    WAIT_UNTIL(prints("root", 0, ARGV("sh", "-c", counted), "user1"));
    cr_expect(prints("root", 0, ARGV("sh", "-c", counted), "user1"));
}

Test(admin, a_trial_shows_in_the_report_the_metrics_and_syslog)
{
    world_begin();
    world_set_site_file("[limits]\nenforce = no\nmax_rate = 0.1\nmax_burst = 2\nallow_bypass = no\n");
    for (int i = 0; i < 5; i++)
        cr_assert(costs_a_real_command(ARGV("QSHIELD_BYPASS=1", "qstat")));
    cr_expect(syslog_gets("event=would_throttle user=user1"));
    cr_expect(syslog_gets(" limit=max_rate "));
    cr_expect(prints("root", 0, METRICS, "user=\"user1\"} 1800.000\n"));
    cr_expect(prints("root", 0, METRICS, "\nqshield_site_enforcing 0\n"));
    const char *const *report = ARGV("qshield", "report");
    WAIT_UNTIL(prints("root", 0, report, "\nmax_rate = 20\n"));
    cr_expect(prints("root", 0, report, "\nmax_rate = 20\n"));
    cr_expect(prints("root", 0, report, " 3    1800.0s          0  qstat "));
}

Test(admin, the_report_has_a_row_for_each_program_and_counts_no_version_probe)
{
    world_begin();
    const char *loops =
        "for i in 1 2 3 4 5 6; do timeout 90 qhost; done; "
        "for i in 1 2 3; do echo other$i; done | xargs -n1 env QSHIELD_BYPASS=1 qstat -u; qshield stop";
    cr_assert(prints("user1", 0, ARGV("sh", "-ec", loops), ""));
    cr_assert_eq(world_real_commands(), 4);
    const char *const *rows =
        ARGV("sh", "-c", "qshield report --by-program | awk '{print $1, $2, $3, $5, $6}'");
    const char *expected = "\nuser1 3 3 qstat xargs\nuser1 6 1 qhost timeout\n";
    WAIT_UNTIL(prints("root", 0, rows, expected));
    cr_expect(prints("root", 0, rows, expected));
    cr_expect(prints("root", 0, METRICS, "user=\"user1\",command=\"qstat\",program=\"xargs\"} 1\n"));
    cr_expect(
        prints("root", 0, ARGV("qshield", "report", "--json", "--by-program"), "\"program\": \"timeout\""));
}

Test(admin, config_shows_origins_and_checks_the_live_file)
{
    world_begin();
    world_set_site_file("[limits]\nmax_rate = 6\n[user user2]\nmax_rate = 60\n");
    cr_expect(prints("user1", 0, ARGV("QSHIELD_RATE=99", "qshield", "config"),
                     "\nrate                = 6        # QSHIELD_RATE; limited from 99\n"));
    cr_expect(prints("root", 0, ARGV("qshield", "config", "--user", "user2"),
                     "max_rate            = 60       # " SITE_FILE ":4 [user user2]\n"));
    cr_expect(prints("user1", 0, ARGV("qshield", "config", "--check"), SITE_FILE ": ok\n"));

    cr_assert_eq(chown(SITE_FILE, getpwnam("user1")->pw_uid, 0), 0);
    cr_expect(prints("user1", 0, ARGV("qshield", "config"), "max_rate            = none"));
    Ran ran = run_as("root", 0, ARGV("qshield", "config", "--check", SITE_FILE));
    cr_expect(ran.status == 1 && strstr(buffer_text(&ran.err), "only if root owns it"));
    ran_release(&ran);
}
