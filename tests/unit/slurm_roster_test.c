#include "proxy/dialects/slurm/ranges.h"
#include "tests/unit/slurm_support.h"

enum { ROSTER, OUTCOMES, NO_STATUS = -1 };

static void expect_job(const Collected *jobs, JobKey key, const char *id, JobState state, int exit_status)
{
    const JobInfo *job = collected_job(jobs, key);
    cr_assert(job, "%s is missing", id);
    expect_bytes(job->id, id);
    cr_expect_eq(job->state, state, "%s is %s", id, job_state_name(job->state));
    cr_expect_eq(job->has_exit_status ? job->exit_status : NO_STATUS, exit_status, "%s", id);
}

static void expect_recorded_command(Command *command, const Recorded *recorded)
{
    cr_expect_str_eq(command->program, recorded->argv.items[0]);
    cr_expect(words_are(&command->args, words_list(&recorded->argv) + 1));
    cr_expect(
        words_are(&command->environment, ARGV("SQUEUE_NAMES", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")));
    command_release(command);
}

Test(slurm_roster, the_commands_are_the_recorded_ones_whatever_the_caller_filters)
{
    Recording recording = slurm_recording("slurm/roster.jsonl");
    Classified call =
        classify_argv(&SLURM_DIALECT, SLURM_VERSION, ARGV("squeue"), ARGV("SQUEUE_NAMES=a", "TZ=b"));
    JobKeys keys = slurm_recorded_keys();
    Command command = {0};
    SLURM_DIALECT.job_list_command(&call.invocation, 0, &command);
    expect_recorded_command(&command, &recording.calls[ROSTER]);
    cr_expect_eq(SLURM_DIALECT.outcome_command(&call.invocation, NULL, 0, keys.items, keys.count, &command),
                 keys.count);
    expect_recorded_command(&command, &recording.calls[OUTCOMES]);
    keys_release(&keys);
    classified_release(&call);
    recording_release(&recording);
}

static Collected collect(int which, Output output)
{
    Classified call = slurm_call(ARGV("squeue"));
    Collected jobs = which == ROSTER ? collect_roster(&call, 0, output) : collect_outcomes(&call, output);
    classified_release(&call);
    return jobs;
}

static Collected collect_recorded(int which)
{
    Recording recording = slurm_recording("slurm/roster.jsonl");
    Collected jobs = collect(which, recording.calls[which].output);
    cr_assert_eq(jobs.verdict, VERDICT_DATA);
    recording_release(&recording);
    return jobs;
}

Test(slurm_roster, every_state)
{
    Collected jobs = collect_recorded(ROSTER);
    cr_expect_eq(jobs.count, 35);
    expect_job(&jobs, job_plain(1), "1", JOB_DONE, 0);
    expect_job(&jobs, job_plain(2), "2", JOB_FAILED, 3);
    expect_job(&jobs, job_plain(3), "3", JOB_FAILED, 128 + 15);
    expect_job(&jobs, job_plain(4), "4", JOB_SUSPENDED, NO_STATUS);
    expect_job(&jobs, job_plain(6), "6", JOB_QUEUED, NO_STATUS);
    expect_job(&jobs, job_task(9, 12), "9_12", JOB_HELD, NO_STATUS);
    expect_job(&jobs, job_plain(12), "11+1", JOB_HELD, NO_STATUS);
    expect_job(&jobs, job_plain(14), "14", JOB_FAILED, NO_STATUS);
    expect_bytes(collected_job(&jobs, job_plain(7))->name, "x\n\nJobId=5 ");
    const JobInfo *killed = collected_job(&jobs, job_plain(3));
    cr_expect(killed->submit_time == 1798220897 && killed->start_time == 1798220899 &&
              killed->end_time == 1798220902);
    expect_bytes(killed->hosts, "node1");
    cr_expect_eq(collected_job(&jobs, job_plain(6))->start_time, 0, "an estimate is no start");
    cr_expect_eq(collected_job(&jobs, job_plain(14))->start_time, 0);
    collected_release(&jobs);
}

Test(slurm_roster, outcomes)
{
    Collected jobs = collect_recorded(OUTCOMES);
    cr_expect_eq(jobs.count, 9);
    expect_job(&jobs, job_plain(2), "2", JOB_FAILED, 3);
    expect_job(&jobs, job_task(15, 1), "15_1", JOB_DONE, 0);
    expect_job(&jobs, job_task(13, 5), "13_5", JOB_FAILED, NO_STATUS);
    expect_bytes(collected_job(&jobs, job_plain(14))->native_state, "CANCELLED");
    expect_bytes(collected_job(&jobs, job_plain(14))->hosts, "");
    collected_release(&jobs);
}

static Verdict verdict_of(int which, Output output)
{
    Collected jobs = collect(which, output);
    Verdict verdict = jobs.verdict;
    collected_release(&jobs);
    return verdict;
}

Test(slurm_roster, failures)
{
    const char *down = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)\n";
    cr_expect_eq(verdict_of(ROSTER, output_of("", down, 1)), VERDICT_FAILED);
    cr_expect_eq(verdict_of(ROSTER, output_of("5 held\n", "", 0)), VERDICT_DOUBTFUL);
    cr_expect_eq(verdict_of(ROSTER, output_of("", "", 0)), VERDICT_DATA);
    cr_expect_eq(verdict_of(OUTCOMES, output_of("", "Slurm accounting storage is disabled\n", 1)),
                 VERDICT_DATA);
}

Test(slurm_roster, host_lists)
{
    const char *const cases[][2] = {
        {"n[08-10,7],login", "n08,n09,n10,n7,login"},
        {"r[1-2]n[1,3]", "r1n1,r1n3,r2n1,r2n3"},
        {"n[1-99999999999]", "n[1-99999999999]"},
        {"n[3-1", "n[3-1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer hosts = {0};
        slurm_expand_hosts(bytes_of(cases[i][0]), &hosts);
        expect_bytes(buffer_bytes(&hosts), cases[i][1]);
        buffer_release(&hosts);
    }
}
