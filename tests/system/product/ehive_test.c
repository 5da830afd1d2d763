/*
 * eHive's calls, on a stand-in that plays answers written here in IBM LSF's layout. eHive ignores the exit
 * status of its listing and declares each worker lost that is not in it; it dies when bacct fails.
 */
#include "common/memory.h"
#include "proxy/dialects/lsf/lsf.h"
#include "tests/system/product/product.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define HEADER "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
#define ROW(number, index)                                                                                   \
#number "     hive    RUN   normal     login1      node7       demo-Hive-default-1[" #index              \
            "] Mar  9 08:15\n"
#define WORKERS HEADER ROW(501, 1) ROW(501, 2)
#define NOT_READY "ls_getclustername(): Slave LIM configuration is not ready yet. Please give file name.\n"
#define BATCH ARGV("bacct", "-f", "-", "-l", "500[1]")

static const char ACCOUNTS[] =
    "\nAccounting information about jobs that are: \n"
    "  - submitted by all users.\n" LSF_RULE
    "\nJob <500[1]>, User <hive>, Project <default>, Status <EXIT>, Queue <normal>\n"
    "Tue Mar  9 08:20:00: Completed <exit>; TERM_MEMLIMIT: job killed.\n" LSF_RULE
    "\nSUMMARY:      ( time unit: second ) \n";

static const char *user(void)
{
    return getpwuid(geteuid())->pw_name;
}

static void add_answer(FILE *file, const char *const *argv, Output output)
{
    json_t *words = json_array();
    for (; *argv; argv++)
        json_array_append_new(words, json_string(*argv));
    json_t *line =
        json_pack("{so ss s{} ss% ss% si}", "argv", words, "user", "user1", "env", "stdout", output.out.data,
                  output.out.size, "stderr", output.err.data, output.err.size, "exit", output.status);
    cr_assert(line && json_dumpf(line, file, 0) == 0 && fputc('\n', file) != EOF);
    json_decref(line);
}

/* From now on the listing is `jobs`, and bacct gives `accounts`. */
static void answer_with(Output jobs, Output accounts)
{
    FILE *file = fopen(session_path("next"), "we");
    cr_assert(file);
    add_answer(file, ARGV("bjobs", "-V"),
               output_of("", "IBM Spectrum LSF 10.1.0.0 build 1, Jul 08 2016\n", 0));
    add_answer(file, ARGV("bsub", "runWorker.pl"),
               output_of("Job <502> is submitted to queue <normal>.\n", "", 0));
    add_answer(file, ARGV("bjobs", "-w", "-u", user()), jobs);
    add_answer(file, BATCH, accounts);
    cr_assert(fclose(file) == 0 && rename(session_path("next"), session_path("cluster/recording")) == 0);
}

static void list_with(Output jobs)
{
    answer_with(jobs, output_of(ACCOUNTS, "", 0));
}

static void on_lsf(void)
{
    standin_session_begin("lsf", "tests/recordings/lsf/empty.jsonl");
    cr_assert_eq(link(session_path("cluster/bin/bjobs"), session_path("cluster/bin/bacct")), 0);
    cr_assert_eq(link(session_path("cluster/bin/bjobs"), session_path("cluster/bin/bsub")), 0);
    list_with(output_of(WORKERS, "", 0));
}

TestSuite(ehive, .init = on_lsf, .fini = session_end);

static void expect_workers(const char *workers, const char *when)
{
    expect_output(output_of(workers, "", 0), ran_output(shimmed(ARGV("bjobs", "-w", "-u", user()))), when);
}

static void check_outage(Output outage)
{
    session_set("QSHIELD_INTERVAL=1s");
    lift_budget();
    expect_workers(WORKERS, "before the outage");
    list_with(outage);
    size_t before = real_commands_like("bjobs -w");
    WAIT_UNTIL((expect_workers(WORKERS, "in the outage"), real_commands_like("bjobs -w") >= before + 2));
    cr_assert_geq(real_commands_like("bjobs -w"), before + 2, "the outage was never met");

    list_with(output_of(HEADER ROW(501, 2), "", 0));
    WAIT_UNTIL(!ran_printed(shimmed(ARGV("bjobs", "-w", "-u", user())), "[1]"));
    expect_workers(HEADER ROW(501, 2), "after the outage");
}

Test(ehive, no_worker_is_lost_while_lsf_is_down)
{
    check_outage(output_of("", "LSF is down. Please wait ...\nConnection refused by server\n", 255));
}

Test(ehive, no_worker_is_lost_to_a_notice_on_stdout)
{
    check_outage(output_of("LSF is processing your request. Please wait ...\n", "", 0));
}

Test(ehive, no_worker_is_lost_to_an_outage_in_the_sites_own_words)
{
    check_outage(output_of("", "The cluster is being serviced.\n", 255));
}

Test(ehive, no_worker_is_lost_to_silence_with_status_0)
{
    check_outage(output_of("", "", 0));
}

/* The last listing lacks the new worker, so the call must wait, as the real bjobs does. */
Test(ehive, a_worker_submitted_just_before_an_outage_is_waited_for)
{
    session_set("QSHIELD_QUERY_TIMEOUT=1s");
    expect_workers(WORKERS, "before the submit");
    cr_assert_eq(shimmed(ARGV("bsub", "runWorker.pl"))->status, 0);
    standin(ARGV("set", "hang=1"));
    list_with(output_of(WORKERS ROW(502, 1), "", 0));
    size_t before = real_commands_like("bjobs -w");
    Process listing = process_start(launch_by(THROUGH_SHIMS, ARGV("bjobs", "-w", "-u", user())));
    /* The proxy's query times out, and the caller's own command follows. */
    WAIT_UNTIL(real_commands_like("bjobs -w") >= before + 2);
    standin(ARGV("set", "hang=0"));
    Ran ran = process_finish(&listing, PATIENCE);
    expect_output(output_of(WORKERS ROW(502, 1), "", 0), ran_output(&ran), "after the outage");
    ran_release(&ran);
}

Test(ehive, a_bacct_batch_survives_a_lim_that_is_not_ready)
{
    answer_with(output_of(WORKERS, "", 0), output_of("", NOT_READY, 255));
    Process batch = process_start(launch_by(THROUGH_SHIMS, BATCH));
    /* A second try proves that the first one failed. */
    WAIT_UNTIL(real_commands_like("bacct") >= 2 || !process_is_alive(batch.pid));
    list_with(output_of(WORKERS, "", 0));
    Ran ran = process_finish(&batch, PATIENCE);
    expect_output(output_of(ACCOUNTS, "", 0), ran_output(&ran), "bacct");
    ran_release(&ran);

    size_t tries = real_commands_like("bacct");
    cr_expect_geq(tries, 2);
    expect_output(output_of(ACCOUNTS, "", 0), ran_output(shimmed(BATCH)), "bacct again");
    cr_expect_eq(real_commands_like("bacct"), tries, "the batch was not cached");
}

Test(ehive, a_lim_that_stays_unready_is_reported_after_a_few_tries)
{
    answer_with(output_of(WORKERS, "", 0), output_of("", NOT_READY, 255));
    expect_output(output_of("", NOT_READY, 255), ran_output(shimmed(BATCH)), "bacct");
    size_t tries = real_commands_like("bacct");
    cr_expect(tries >= 2 && tries <= 10, "%zu tries", tries);
}
