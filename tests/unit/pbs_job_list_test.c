#include "common/memory.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/jobs.h"
#include "tests/unit/pbs_torque_replay.h"

static Recording recording;
static Classified caller;
static Collected collected;

static void set_up(void)
{
    recording = recording_load("pbs/job-list.jsonl");
    caller = classify_line(&PBS_DIALECT, "qstat");
}

static void tear_down(void)
{
    collected_release(&collected);
    classified_release(&caller);
    recording_release(&recording);
}

TestSuite(pbs_job_list, .init = set_up, .fini = tear_down);

static void collect(void)
{
    Command command = {0};
    pbs_job_list_command(&caller.invocation, PBS_WITH_HISTORY, &command);
    cr_assert(words_are(&command.args, ARGV("-x", "-f", "-w", "-t", "-u", "user1")));
    cr_assert(words_are(&command.environment, ARGV("TZ=UTC0")));
    command_release(&command);
    collected = collect_job_list(&caller, 0, recorded_line(&recording, "qstat -x -f -w -t -u user1")->output);
    cr_assert_eq(collected.verdict, VERDICT_DATA);
}

Test(pbs_job_list, states_and_exit_statuses)
{
    enum { NONE = -1 };
    const struct {
        JobKey key;
        JobState state;
        int exit_status;
    } cases[] = {
        {job_plain(0), JOB_DONE, 0},        {job_plain(1), JOB_FAILED, 3},
        {job_plain(2), JOB_FAILED, 271},    {job_plain(3), JOB_RUNNING, NONE},
        {job_plain(4), JOB_FAILED, NONE},   {job_task(5, 1), JOB_DONE, 0},
        {job_task(5, 2), JOB_FAILED, 1},    {job_task(5, 3), JOB_RUNNING, NONE},
        {job_task(5, 4), JOB_QUEUED, NONE}, {job_task(5, 5), JOB_ENDED, NONE},
        {job_task(6, 1), JOB_QUEUED, NONE}, {job_task(6, 2), JOB_QUEUED, NONE},
    };
    collect();
    cr_assert_eq(collected.count, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const JobInfo *job = &collected.jobs[i];
        cr_expect_eq(job->key, cases[i].key, "case %zu", i);
        cr_expect_eq(job->state, cases[i].state, "case %zu", i);
        cr_expect_eq(job->has_exit_status ? job->exit_status : NONE, cases[i].exit_status, "case %zu", i);
    }
}

Test(pbs_job_list, fields)
{
    collect();
    const JobInfo *job = collected_job(&collected, job_plain(2));
    expect_bytes(job->id, "2.node1");
    expect_bytes(job->name, "killed");
    expect_bytes(job->user, "user1");
    expect_bytes(job->queue, "workq");
    expect_bytes(job->native_state, "F");
    expect_bytes(collected_job(&collected, job_plain(3))->hosts, "node1");
    cr_expect_eq(job->start_time, 1798220832);
    cr_expect_eq(job->end_time, 1798220842);
    cr_expect(job->submit_time && job->submit_time <= job->start_time);
    cr_expect_eq(collected_job(&collected, job_task(5, 4))->start_time, 0);
}

Test(pbs_job_list, outcomes_are_of_ended_jobs_and_subjobs)
{
    const JobKey keys[] = {job_plain(1), job_plain(3), job_array(5), job_plain(999)};
    Command command = {0};
    cr_expect_eq(pbs_outcome_command(&caller.invocation, NULL, 0, keys, COUNT_OF(keys), &command),
                 COUNT_OF(keys));
    cr_expect(words_are(&command.args, ARGV("-E", "-x", "-f", "-w", "-t", "1", "3", "5[]", "999")));
    command_release(&command);
    collected =
        collect_outcomes(&caller, recorded_line(&recording, "qstat -E -x -f -w -t 1 3 5[] 999")->output);
    cr_assert_eq(collected.verdict, VERDICT_DATA);
    cr_assert_eq(collected.count, 4);
    cr_expect_eq(collected.jobs[0].exit_status, 3);
    cr_expect_eq(collected.jobs[2].key, job_task(5, 2));
}

Test(pbs_job_list, without_history)
{
    Output refusal = output_of("", "qstat: PBS is not configured to maintain job history\n", 0);
    cr_expect_eq(collect_job_list(&caller, PBS_WITH_HISTORY, refusal).verdict, VERDICT_NEXT_VARIANT);
    cr_expect_eq(collect_outcomes(&caller, refusal).verdict, VERDICT_DATA);
}

static Verdict verdict_on_history_of(size_t count)
{
    Buffer history = {0};
    for (size_t number = 1; number <= count; number++)
        buffer_printf(&history,
                      "Job Id: %zu.node1\n    Job_Name = a\n    Job_Owner = user1@node1\n    job_state = F\n"
                      "    queue = workq\n    server = node1\n\n",
                      number);
    Collected list = collect_job_list(&caller, PBS_WITH_HISTORY, (Output){.out = buffer_bytes(&history)});
    Verdict verdict = list.verdict;
    collected_release(&list);
    buffer_release(&history);
    return verdict;
}

Test(pbs_job_list, a_long_history_is_not_asked_for_again)
{
    cr_expect_eq(verdict_on_history_of(PBS_MOST_FINISHED_IN_JOB_LIST), VERDICT_DATA);
    cr_expect_eq(verdict_on_history_of(PBS_MOST_FINISHED_IN_JOB_LIST + 1), VERDICT_NEXT_VARIANT);
    Command command = {0};
    pbs_job_list_command(&caller.invocation, PBS_WITHOUT_HISTORY, &command);
    cr_expect(words_are(&command.args, ARGV("-f", "-w", "-t", "-u", "user1")));
    command_release(&command);
}

Test(pbs_job_list, hosts_are_listed_once)
{
    Buffer hosts = {0};
    pbs_list_hosts(bytes_of("a/0*2+a/1+b.example.org/0-3,6+a/2"), &hosts);
    cr_expect_str_eq(buffer_text(&hosts), "a,b.example.org");
    buffer_release(&hosts);
}
