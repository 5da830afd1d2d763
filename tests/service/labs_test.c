/* On the other real schedulers. docs/testing.md says how to name a lab for those that Debian does not
 * package. */
#include "tests/service/checks.h"

#include <signal.h>

TestSuite(labs, .fini = cluster_end);

static void begin_in_lab(const char *dialect, const char *lab)
{
    if (!lab || !cluster_begin(dialect, lab, 3))
        cr_skip_test("it needs root and a lab for %s", dialect);
    set_site_file(SERVICE_SECTION "public_jobs = yes\n");
}

static void expect_watched(void)
{
    uint64_t first = submit_held(1, "first", NULL);
    uint64_t second = submit_held(2, "second", NULL);
    WAIT_UNTIL(has_state(states_of(2), second, JOB_HELD));
    cr_expect(has_state(states_of(2), second, JOB_HELD));
    cr_expect(has_state(states_of(1), first, JOB_HELD) && !has_state(states_of(1), second, JOB_HELD));
}

static void expect_shared_call(const char *const *argv)
{
    await_answer(1, argv);
    expect_shared(USER(1), argv);
}

Test(labs, grid_engine)
{
    char *master = find_program("qconf", NULL);
    begin_in_lab("sge", master ? CLUSTER_ROOT "/labs/gridengine-lab" : NULL);
    free(master);
    service_start(0);
    expect_watched();
    expect_shared_call(ARGV("qstat", "-u", "user1"));
    expect_shared_call(ARGV("qstat", "-u", "*"));
    expect_shared_call(ARGV("qstat"));
    cr_expect(bytes_has(await_answer(1, ARGV("qhost")).content, "node1"));
}

Test(labs, lsf)
{
    begin_in_lab("lsf", getenv("TEST_LSF_LAB"));
    service_start(0);
    expect_watched();
    expect_shared_call(ARGV("bjobs"));
    expect_shared_call(ARGV("bjobs", "-u", "all"));
    expect_shared_call(ARGV("bhosts"));
}

static void expect_private_listings(void)
{
    for (int round = 0; round < 3; round++) {
        for (unsigned user = 1; user <= 3; user++) {
            expect_same_bytes(USER(user), ARGV("qstat"));
            expect_same_bytes(USER(user), ARGV("qstat", "-u", "user1"));
        }
    }
    cr_expect(!bytes_has(answer_for(1, ARGV("qstat")).content, "second"));
    cr_expect_eq(answer_for(1, ARGV("qstat", "-u", "user2")).outcome, SITE_NOT_SHARED);
}

Test(labs, pbs_with_and_without_query_other_jobs)
{
    begin_in_lab("pbs", getenv("TEST_PBS_LAB"));
    service_start(0);
    expect_watched();
    expect_shared_call(ARGV("qstat"));
    expect_shared_call(ARGV("qstat", "-u", "user1"));
    expect_shared_call(ARGV("qstat", "-w", "-u", "user2"));
    expect_shared_call(ARGV("qstat", "-Q"));

    cluster_do("qmgr -c 'set server query_other_jobs = False'");
    service_end(0, SIGTERM);
    service_start(0);
    expect_private_listings();
    cluster_do("qmgr -c 'set server operators += qshield@*'");
    service_end(0, SIGTERM);
    service_start(0);
    expect_shared_call(ARGV("qstat"));
    answer_for(2, ARGV("qstat", "-u", "user2"));
    expect_shared_call(ARGV("qstat", "-u", "user1"));
    expect_private_listings();
}
