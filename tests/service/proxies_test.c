/* Users' calls through the shims, on a host with a service. */
#include "tests/service/checks.h"

/* So long that only the service can explain a change that shows. */
#define PATIENT "QSHIELD_INTERVAL=1h"

TestSuite(proxies, .init = begin_on_stand_in, .fini = cluster_end);

static bool lists(unsigned user, const char *name)
{
    clock_sleep(100 * MILLISECOND);
    return prints_at(USER(user), ARGV(PATIENT, "qstat", "-u", user == 1 ? "user1" : "user2", "-s", "pr"),
                     name);
}

Test(proxies, changes_from_anywhere_arrive_without_a_watch_of_ones_own)
{
    submit_held(3, "other", NULL);
    service_start(0);
    WAIT_UNTIL(states_of(1).outcome == SITE_GIVEN);
    cr_assert_eq(states_of(1).outcome, SITE_GIVEN);
    cr_assert(!lists(1, "drmaa") && !lists(2, "drmaa"));
    submit_held(1, "drmaa", NULL);
    WAIT_UNTIL(lists(1, "drmaa") && !lists(2, "drmaa"));
    cr_expect(lists(1, "drmaa"));
    cluster_do("qdel 2");
    WAIT_UNTIL(!lists(1, "drmaa"));
    cr_expect(!lists(1, "drmaa"));
    cr_expect_leq(commands_run_by("user2", 0, "-s pr\n"), 2, "another user's change expires nothing");
    cr_expect_eq(commands_run_by("user1", 0, "qstat"), commands_run_by("user1", 0, "-s pr\n"),
                 "it ran a watch");
    cr_expect(prints_at(USER(1), ARGV("qshield", "status"), "site service"));
}

Test(proxies, listings_are_shared_once_they_have_matched)
{
    submit_held(1, "first", NULL);
    submit_held(2, "second", NULL);
    service_start(0);
    await_answer(1, ARGV("qstat"));
    cr_expect(expect_same_bytes(USER(1), ARGV("qstat", "-u", "user1")), "the first is checked");
    expect_shared(USER(1), ARGV("qstat", "-u", "user1"));
    expect_shared(USER(3), ARGV("qstat", "-u", "user3"));

    cr_assert(prints_at(USER(1), ARGV("qsub", "-h", "-b", "y", "-N", "newest", "true"), "newest"));
    cr_expect(prints_at(USER(1), ARGV("qstat", "-u", "user1"), "newest"));
}

/* The stand-in lists everybody's jobs by default, as at a site with `-u *` in sge_qstat. */
Test(proxies, an_answer_that_differs_is_never_taken)
{
    submit_held(1, "first", NULL);
    submit_held(2, "second", NULL);
    service_start(0);
    for (int i = 0; i < 3; i++) {
        await_answer(1, ARGV("qstat"));
        cr_expect(expect_same_bytes(USER(1), ARGV("qstat")));
    }
}

static void expect_finding(const char *const *argv, const char *text)
{
    Ran ran = run_at(USER(1), argv);
    expect_text(buffer_text(&ran.out), text);
    ran_release(&ran);
}

Test(proxies, doctor_says_whether_it_is_used)
{
    expect_finding(ARGV("qshield", "doctor"), "the site service is not used: it is not running");
    service_start(0);
    expect_finding(ARGV("qshield", "doctor"), "the site service watches the cluster, with a gap of 2.0 s");
    expect_finding(ARGV("TZ=UTC7", "qshield", "doctor"), "you get no shared answers");
    expect_finding(ARGV("SGE_CELL=other", "qshield", "doctor"), "it watches another cluster");
    set_site_file("[service]\nuser = user3\n");
    expect_finding(ARGV("qshield", "doctor"), "its socket belongs to another account");
    set_site_file("");
    cr_expect(!prints_at(USER(1), ARGV("qshield", "doctor"), "service"));
}
