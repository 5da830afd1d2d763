#include "tests/unit/sge_fixture.h"

static Collected job_list_of(const char *file)
{
    Recording recording = recording_load(file);
    Classified call = SGE_CALL("qstat");
    Collected listed = collect_job_list(&call, 0, recorded_output(&recording, ARGV("qstat", "-xml")));
    classified_release(&call);
    recording_release(&recording);
    return listed;
}

static const JobInfo *expect_job(const Collected *jobs, const char *id, JobState state)
{
    const JobInfo *job = job_with_id(jobs, id);
    cr_expect_eq(job->state, state, "job %s is %s", id, job_state_name(job->state));
    return job;
}

Test(sge_job_list, states_and_fields)
{
    Collected listed = job_list_of("sge/mixed.jsonl");
    cr_assert_eq(listed.verdict, VERDICT_DATA);
    cr_expect_eq(listed.count, 9);
    const JobInfo *running = expect_job(&listed, "4", JOB_RUNNING);
    expect_bytes(running->queue, "all.q");
    expect_bytes(running->hosts, "node1");
    expect_bytes(running->user, "user1");
    cr_expect_eq(running->start_time, 1798213717);
    expect_job(&listed, "5", JOB_SUSPENDED);
    expect_job(&listed, "15", JOB_RUNNING);
    cr_expect_eq(expect_job(&listed, "6", JOB_QUEUED)->submit_time, 1798213718);
    expect_bytes(expect_job(&listed, "12", JOB_HELD)->native_state, "Eqw");
    expect_bytes(expect_job(&listed, "11", JOB_HELD)->name, "q'\"<&>=,");
    collected_release(&listed);
}

Test(sge_job_list, arrays_task_by_task)
{
    Collected listed = job_list_of("sge/arrays.jsonl");
    cr_expect_eq(listed.count, 4 + 1 + 3 + 1 + 7);
    expect_job(&listed, "1.4", JOB_SUSPENDED);
    expect_job(&listed, "1.10", JOB_HELD);
    expect_job(&listed, "1.11", JOB_QUEUED);
    expect_job(&listed, "2.20", JOB_HELD);
    cr_expect_null(collected_job(&listed, job_task(2, 3)));
    collected_release(&listed);
}

Test(sge_job_list, an_ended_job_does_not_hide_the_new_one_with_its_id)
{
    Classified call = SGE_CALL("qstat");
    Collected listed = collect_job_list(
        &call, 0,
        output_of("<?xml version='1.0'?>\n<job_info>\n"
                  " <JB_job_number>2</JB_job_number>\n <state>r</state>\n </job_list>\n"
                  " <JB_job_number>1</JB_job_number>\n <state>z</state>\n </job_list>\n"
                  " <JB_job_number>2</JB_job_number>\n <state>z</state>\n </job_list>\n</job_info>\n",
                  "", 0));
    expect_job(&listed, "1", JOB_ENDED);
    expect_job(&listed, "2", JOB_RUNNING);
    collected_release(&listed);
    classified_release(&call);
}

Test(sge_job_list, outage)
{
    Collected listed = job_list_of("sge/outage.jsonl");
    cr_expect_eq(listed.verdict, VERDICT_FAILED);
    collected_release(&listed);
}

Test(sge_outcomes, requeued_runs_do_not_count)
{
    Recording recording = recording_load("sge/mixed.jsonl");
    Classified call = SGE_CALL("qacct");
    Collected jobs = collect_outcomes(&call, recorded_output(&recording, ARGV("qacct", "-j", "*")));
    cr_assert_eq(jobs.verdict, VERDICT_DATA);
    cr_expect_eq(expect_job(&jobs, "2", JOB_FAILED)->exit_status, 3);
    cr_expect_eq(expect_job(&jobs, "3", JOB_FAILED)->exit_status, 137);
    expect_job(&jobs, "16", JOB_FAILED);
    const JobInfo *requeued = expect_job(&jobs, "14", JOB_DONE);
    expect_bytes(requeued->name, "requeued");
    cr_expect_eq(requeued->end_time, 1798213723);
    cr_expect(expect_job(&jobs, "12", JOB_FAILED)->stuck, "in error, so it counts only once it has left");
    cr_expect_null(collected_job(&jobs, job_plain(15)), "running again");
    collected_release(&jobs);
    classified_release(&call);
    recording_release(&recording);
}

Test(sge_outcomes, times_of_the_relatives)
{
    cr_expect_eq(sge_time(bytes_of("12/25/2026 15:48:43.120")), 1798213723);
    cr_expect_eq(sge_time(bytes_of("2026-12-25 15:48:43.120345")), 1798213723);
    cr_expect_eq(sge_time(bytes_of("-/-")), 0);
}

Test(sge_accounting_file, lines_of_each_product)
{
    const char *const *records =
        ARGV("all.q:node1:g:u:name:12:sge:0:1798213700:1798213710:1798213723:0:0:13\n",
             "all.q:node1:g:u:name:12:sge:0:1798213700000:1798213710000:1798213723120:0:0:13\n",
             "{\"job_name\":\"a\\\"job_number\\\":9\",\"job_number\":12,\"end_time\":1798213723120345}\n");
    uint64_t number = 0;
    int64_t end_time = 0;
    for (; *records; records++) {
        cr_expect(SGE_ACCOUNTING_FILE.read_line(bytes_of(*records), &number, &end_time), "%s", *records);
        cr_expect(number == 12 && end_time == 1798213723, "%s", *records);
    }
    for (const char *const *line = ARGV("# Version: 8.1.9\n", "\n", "all.q:node1:g:u:name:12:sge\n", "{}\n");
         *line; line++)
        cr_expect_not(SGE_ACCOUNTING_FILE.read_line(bytes_of(*line), &number, &end_time), "%s", *line);
}

Test(sge_accounting_file, paths_follow_the_cell)
{
    Classified call =
        classify_argv(&SGE_DIALECT, OCS_VERSION, ARGV("qacct"), ARGV("SGE_ROOT=/ge", "SGE_CELL=c"));
    Words paths = {0};
    SGE_ACCOUNTING_FILE.paths(&call.invocation, &paths);
    cr_expect(words_are(&paths, ARGV("/ge/c/common/accounting.jsonl", "/ge/c/common/accounting")));
    words_release(&paths);
    classified_release(&call);
}
