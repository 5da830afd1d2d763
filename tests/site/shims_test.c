/* What the site's file makes shims do, and what only a user other than root meets. */
#include "tests/site/world.h"

#include <criterion/criterion.h>

TestSuite(shims, .init = world_begin, .fini = world_end);

static size_t cost_of_three_listings(const char *user)
{
    size_t before = world_real_commands();
    for (int i = 0; i < 3; i++)
        cr_expect(prints(user, 0, ARGV("qstat"), ""));
    return world_real_commands() - before;
}

Test(shims, an_exemption_and_the_off_switch_take_effect_at_once)
{
    cr_expect_eq(cost_of_three_listings("user1"), 1);
    world_set_site_file("[limits]\nmax_rate = 0.01\n[user user1]\ncache = no\n");
    cr_expect_eq(cost_of_three_listings("user1"), 3);
    cr_expect(prints("user1", 0, ARGV("qsub", "-h", "-N", "meanwhile", "true"), ""));
    cr_expect_eq(cost_of_three_listings("user2"), 1);
    world_set_site_file("[limits]\ncache = no\n");
    cr_expect_eq(cost_of_three_listings("user2"), 3);
    world_set_site_file("");
    cr_expect(prints("user1", 0, ARGV("qstat"), "meanwhile"));
    cr_expect_eq(cost_of_three_listings("user1"), 0);
}

Test(shims, a_users_own_file_turns_off_a_running_proxy)
{
    cr_expect_eq(cost_of_three_listings("user1"), 1);
    cr_assert(prints(
        "user1", 0, ARGV("sh", "-c", "mkdir -p ~/.config/qshield; echo cache = no >~/.config/qshield/config"),
        ""));
    WAIT_UNTIL(cost_of_three_listings("user1") == 3);
    cr_expect_eq(cost_of_three_listings("user1"), 3);
}

Test(shims, a_paced_submit_waits_and_runs_once_and_a_kill_does_not_wait)
{
    world_set_site_file("[limits]\nmax_submit_rate = 0.01\nmax_submit_burst = 1\n");
    cr_expect(prints("user1", 0, ARGV("qsub", "-terse", "-h", "true"), "4\n"));
    cr_expect_eq(run_as("user1", 0, ARGV("timeout", "-s", "INT", "0.5", "qsub", "-h", "true")).status, 124);
    cr_expect(prints("user1", 0, ARGV("qdel", "4"), ""));
    world_set_site_file("[limits]\nmax_submit_rate = 120\nmax_submit_burst = 1\n");
    cr_expect(prints("user1", 0, ARGV("qsub", "-terse", "-h", "true"), "5\n"));
    cr_expect(prints("user1", 0, ARGV("qsub", "-terse", "-h", "true"), "6\n"));
}

/* With one process allowed, nothing can fork; the stand-in has no need to. */
Test(shims, low_limits_fail_no_call)
{
    cr_expect(prints("user1", 0, ARGV("sh", "-c", "umask 177; qstat"), "held"));
    cr_expect_eq(cost_of_three_listings("user1"), 0);
    cr_expect(prints("user1", 0, ARGV("prlimit", "--nproc=1", "qsub", "-h", "-N", "alone", "true"), "alone"));
    cr_expect(prints("user1", 0, ARGV("prlimit", "--nproc=1", "qstat"), "alone"));
    cr_expect(prints("user1", 1, ARGV("prlimit", "--nproc=1", "qstat"), "alone"));
}
