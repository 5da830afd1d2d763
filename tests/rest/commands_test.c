/* `qshield jobs` and `qshield wait`. */
#include "common/memory.h"
#include "tests/rest/rest.h"

#include <unistd.h>

#define QSHIELD(...) shimmed(ARGV("qshield", __VA_ARGS__))

#define expect_ran(ran, expected_status, expected_out)                                                       \
    do {                                                                                                     \
        const Ran *done = (ran);                                                                             \
        cr_expect_eq(done->status, expected_status, "exit %d: %s", done->status, buffer_text(&done->err));   \
        expect_same(buffer_text(&done->out), expected_out);                                                  \
    } while (0)

static const json_t *printed_json(const Ran *ran)
{
    const json_t *page = json_loads(buffer_text(&ran->out), 0, NULL);
    cr_assert(ran->status == 0 && page, "%.500s%s", buffer_text(&ran->out), buffer_text(&ran->err));
    expect_same(faults_by_schema("JobPage", page), "");
    return page;
}

TestSuite(jobs, .init = with_five_jobs, .fini = session_end);

Test(jobs, the_table_shows_names_as_text)
{
    submit(ODD_NAME, "sleep 3600");
    session_set("LC_ALL=C.UTF-8");
    const char *table = buffer_text(&QSHIELD("jobs")->out);
    expect_text(table, "ID  STATE    EXIT  QUEUE  HOST   SUBMITTED       STARTED         ENDED  NAME");
    expect_text(table, "  OUTCOME  REASON\n"
                       "1   held     -     -      -      ");
    expect_text(table, "\n6   running  -     all.q  node1  ");
    expect_text(table, "  <script>window.ran=1</script>\\x1b[31m\\xc2\\x9b\xef\xbf\xbd\xc3\xa9\n");
    session_set("LC_ALL=C");
    expect_text(buffer_text(&QSHIELD("jobs")->out), "\\xef\\xbf\\xbd\\xc3\\xa9\n");
    expect_text(buffer_text(&QSHIELD("jobs", "--json")->out), "\\u001b[31m\\u009b");
}

Test(jobs, filters_are_those_of_rest)
{
    submit("a b&c=%41", "sleep 3600");
    expect_same(ids_in(printed_json(QSHIELD("jobs", "--json", "--name", "a b&c=%41"))), "6 ");
    expect_same(ids_in(printed_json(QSHIELD("jobs", "--json", "--state=held", "--limit=2"))), "1 2 ");
    expect_same(ids_in(printed_json(QSHIELD("jobs", "--json", "--queue", "none"))), "");
    const Ran *ran = QSHIELD("jobs", "--state", "runing");
    expect_ran(ran, 2, "");
    expect_text(buffer_text(&ran->err), "--state must be queued, held");
    ran = QSHIELD("jobs", "6", "--state=held");
    expect_ran(ran, 2, "");
    expect_text(buffer_text(&ran->err), "an id goes with no filter");
}

Test(jobs, pages_are_joined)
{
    standin(ARGV("generate", "10000", "held"));
    const json_t *page = printed_json(QSHIELD("jobs", "--json"));
    cr_expect_eq(json_array_size(json_object_get(page, "jobs")), 10005);
    expect_same(member(page, "next"), "null");
    expect_ran(shimmed(ARGV("sh", "-c", "qshield jobs | head -1 | head -c 2")), 0, "ID");
    cr_expect_eq(roster_refreshes(), 1);
}

Test(jobs, trouble_is_told)
{
    QSHIELD("jobs");
    standin(ARGV("set", "outage=1"));
    QSHIELD("refresh");
    const Ran *ran = QSHIELD("jobs");
    cr_expect(ran->status == 0 && ran_printed(ran, "g5"));
    expect_text(buffer_text(&ran->err), " s old. Grid Engine");
    ran = shimmed(ARGV("sh", "-c", "qshield jobs >/dev/full"));
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), "No space left");
    ran = shimmed(ARGV("env", "PATH=/nonexistent", formatted("%s/bin/qshield", product_tree()), "jobs"));
    expect_ran(ran, 1, "");
    expect_text(buffer_text(&ran->err), "No scheduler");
}

Test(jobs, it_outlasts_the_proxy)
{
    standin(ARGV("set", "hang=1"));
    Process listing = process_start(launch_by(THROUGH_SHIMS, ARGV("qshield", "jobs", "--json")));
    WAIT_UNTIL(roster_refreshes());
    proxy_kill();
    standin(ARGV("set", "hang=0"));
    Ran ran = process_finish(&listing, PATIENCE);
    expect_same(ids_in(printed_json(&ran)), "1 2 3 4 5 ");
}

static void with_short_interval(void)
{
    with_five_jobs();
    session_set("QSHIELD_INTERVAL=0.3");
}

TestSuite(wait, .init = with_short_interval, .fini = session_end);

/* Returns once the command has seen the jobs alive. */
static Process start_waiting(const char *const *argv)
{
    Process process = process_start(launch_by(THROUGH_SHIMS, argv));
    WAIT_UNTIL(roster_refreshes() >= 2);
    return process;
}

static const Ran *finish(Process *process)
{
    Ran *ran = allocate(sizeof *ran);
    *ran = process_finish(process, PATIENCE);
    return ran;
}

Test(wait, the_exit_status_tells_the_outcome)
{
    submit("works", "sleep 0.5");
    submit("fails", "sleep 0.5; exit 3");
    expect_ran(QSHIELD("wait", "6"), 0, "6 done\n");
    expect_ran(QSHIELD("wait", "7", "6"), 1, "7 failed\n6 done\n");
    expect_ran(QSHIELD("wait", "6,6\r\n6.1-9:1\n"), 0, "6 done\n6 done\n6.1-9:1 done\n");
    expect_ran(QSHIELD("wait", "--timeout", "0", "1", "7"), 124, "7 failed\n");
    expect_ran(QSHIELD("wait", "--timeout=0.5", "1"), 124, "");
    expect_ran(QSHIELD("wait", "--any", "1", "6"), 0, "6 done\n");
}

Test(wait, a_job_that_ended_before_anybody_asked)
{
    real(ARGV("qsub", "-b", "y", "exit 3"));
    expect_ran(QSHIELD("wait", "6"), 1, "6 failed\n");
}

Test(wait, a_job_that_the_scheduler_is_slow_to_list)
{
    standin(ARGV("set", "lag=1"));
    real(ARGV("qsub", "-b", "y", "sleep 2"));
    expect_ran(QSHIELD("wait", "6"), 0, "6 done\n");
}

/* Both take as long as accounting may lag, so they share a test. */
Test(wait, unknown_outcomes)
{
    submit("unaccounted", "sleep 3600");
    Process waiting = start_waiting(ARGV("qshield", "wait", "6", "999"));
    const char *qacct = session_path("cluster/bin/qacct");
    cr_assert_eq(unlink(qacct), 0);
    write_text(qacct, "#!/bin/sh\necho 'error: job id 6 not found' >&2; exit 1\n");
    must_run(ARGV("chmod", "+x", qacct));
    real(ARGV("qdel", "6"));
    const Ran *ran = finish(&waiting);
    expect_ran(ran, 3, "6 unknown\n999 unknown\n");
    /* On a busy machine it may also say that it is still waiting. */
    expect_text(buffer_text(&ran->err),
                "qshield wait: you have no job 999, and accounting has no record of it\n");
    cr_expect_null(strstr(buffer_text(&ran->err), "no job 6"), "%s", buffer_text(&ran->err));
}

Test(wait, it_outlasts_an_outage_and_the_proxy)
{
    Process waiting = start_waiting(ARGV("qshield", "wait", "1"));
    standin(ARGV("set", "outage=1"));
    WAIT_UNTIL(proxy_counter("real_commands", "failed") > 0);
    proxy_kill();
    WAIT_UNTIL(proxy_counter("real_commands", "failed") > 0);
    cr_assert(process_is_alive(waiting.pid));
    standin(ARGV("set", "outage=0"));
    real(ARGV("qrls", "1"));
    expect_ran(finish(&waiting), 0, "1 done\n");
}

Test(wait, a_frozen_scheduler_does_not_defeat_the_timeout)
{
    standin(ARGV("set", "hang=1"));
    expect_ran(QSHIELD("wait", "--timeout", "1", "1"), 124, "");
}

Test(wait, many_share_the_job_list)
{
    enum { CROWD = 30 };
    session_set("QSHIELD_INTERVAL=10m");
    Process crowd[CROWD];
    QSHIELD("jobs");
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = process_start(launch_by(THROUGH_SHIMS, ARGV("qshield", "wait", "1")));
    real(ARGV("qrls", "1"));
    QSHIELD("refresh");
    for (size_t i = 0; i < CROWD; i++)
        expect_ran(finish(&crowd[i]), 0, "1 done\n");
    cr_expect_eq(roster_refreshes(), 2, "%s", real_commands_text());
}

Test(wait, progress_shows_on_a_terminal_alone)
{
    need_program("script");
    const char *script = find_program("script", NULL);
    expect_text(buffer_text(&shimmed(ARGV(script, "-qec", "qshield wait --timeout 0 1 2", "/dev/null"))->out),
                "2 held, 0 queued, 0 running, 0 done, 0 failed\r\033[K");
    expect_same(buffer_text(&QSHIELD("wait", "--timeout", "0", "1", "2")->err),
                "qshield wait: timed out; 2 of 2 not seen to end\n");
}

Test(wait, bad_arguments_are_refused_at_once)
{
    static const char *const CASES[][3] = {
        {"--any", NULL, "usage:"},
        {"1", "", "an id is empty"},
        {"1", "abc", "\"abc\" is not a job id"},
        {"--timeout=soon", "1", "--timeout must be"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const Ran *ran = QSHIELD("wait", CASES[i][0], CASES[i][1]);
        expect_ran(ran, 2, "");
        expect_text(buffer_text(&ran->err), CASES[i][2]);
    }
}
