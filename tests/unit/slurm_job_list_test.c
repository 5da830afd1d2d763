/*
 * Our own queries. jobs-22.05.jsonl and jobs-26.05.jsonl are of the same jobs, submitted in /tmp/run:
 *
 *   1 completed, 2 exited with 3, 3 timed out, 4 was cancelled, 5 had no folder for its log, 6 depends on 2,
 *   7 was killed by OverMemoryKill, 8 by its own signal, 9 is held, 10 is too long for its partition,
 *   11 failed, was requeued and completed, 12 is an array that was cancelled while held, 13 is oddly named,
 *   14 and 15 are heterogeneous, 16 is a held array, 17 a busy one (18 is 17_1), and 20 is of srun.
 */
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/ranges.h"
#include "proxy/dialects/slurm/states.h"
#include "tests/unit/slurm_support.h"

/* The lines of a recording. */
typedef enum {
    LIST,
    LIST_BY_VARIABLES,
    LIST_IN_LETTERS,
    LIST_OF_CLUSTER,
    OUTCOMES,
    DETAILS,
    HISTORY,
    WATCH,
    WATCH_UNKNOWN,
    COUNTS,
} Query;

enum { NO_STATUS = -1, MEGABYTE = 1 << 20 };

typedef struct {
    const char *version;
    const char *recording;
} Release;

static const Release OLD = {SLURM_VERSION, "slurm/jobs-22.05.jsonl"};
static const Release NEW = {SLURM_NEW_VERSION, "slurm/jobs-26.05.jsonl"};
static const Release *const RELEASES[] = {&OLD, &NEW, NULL};

static Collected collect(const Release *release, Query query, Output output)
{
    Classified call = classify_argv(&SLURM_DIALECT, release->version, ARGV("squeue"), NULL);
    Collected jobs;
    if (query <= LIST_OF_CLUSTER)
        jobs = collect_job_list(&call, query == LIST_OF_CLUSTER ? 0 : query, output);
    else if (query == DETAILS)
        jobs = collect_details(&call, output);
    else
        jobs = query < WATCH ? collect_outcomes(&call, output) : collect_watch(&call, 0, output);
    classified_release(&call);
    return jobs;
}

static Collected collect_recorded(const Release *release, Query query)
{
    Recording recording = slurm_recording(release->recording);
    Collected jobs = collect(release, query, recording.calls[query].output);
    cr_assert_eq(jobs.verdict, VERDICT_DATA, "%s", recording.calls[query].label);
    recording_release(&recording);
    return jobs;
}

static const JobInfo *job_of(const Collected *jobs, const char *id)
{
    const JobInfo *job = collected_job(jobs, SLURM_DIALECT.parse_id(bytes_of(id)));
    cr_assert(job, "%s is missing", id);
    return job;
}

static void expect_job(const Collected *jobs, const char *id, JobState state, int exit_status)
{
    const JobInfo *job = job_of(jobs, id);
    expect_bytes(job->id, id);
    cr_expect_eq(job->state, state, "%s is %s", id, job_state_name(job->state));
    cr_expect_eq(job->has_exit_status ? job->exit_status : NO_STATUS, exit_status, "%s", id);
}

static JobKeys keys_of(const char *ids)
{
    JobKeys keys = {0};
    for (Bytes id, rest = bytes_of(ids); bytes_take_field(&rest, ',', &id);)
        keys_add(&keys, SLURM_DIALECT.parse_id(id));
    return keys;
}

static Command command_for(const Invocation *invocation, Query query, const Recorded *recorded)
{
    enum { SINCE = 1798500000 };
    const Dialect *slurm = &SLURM_DIALECT;
    Command command = {0};
    JobKeys keys = keys_of(recorded->argv.items[recorded->argv.count - 1]);
    BulkBuilder *builder = query == OUTCOMES  ? slurm->outcome_command
                           : query == DETAILS ? slurm->details_command
                                              : slurm->watch_command;
    if (query <= LIST_OF_CLUSTER)
        slurm->job_list_command(invocation, query == LIST_OF_CLUSTER ? 0 : query, &command);
    else if (query == HISTORY)
        slurm->history_command(invocation, SINCE, &command);
    else if (query == COUNTS)
        slurm->count_command(invocation, &command);
    else
        cr_expect_eq(builder(invocation, NULL, 0, keys.items, keys.count, &command), keys.count);
    keys_release(&keys);
    return command;
}

Test(slurm_job_list, the_commands_are_the_recorded_ones_whatever_the_caller_filters)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Recording recording = slurm_recording((*release)->recording);
        Classified call = classify_argv(&SLURM_DIALECT, (*release)->version, ARGV("squeue"),
                                        ARGV("SQUEUE_NAMES=a", "SACCT_FORMAT=b", "TZ=c"));
        for (Query query = LIST; query <= COUNTS; query++) {
            const Recorded *recorded = &recording.calls[query];
            Command command = command_for(&call.invocation, query, recorded);
            const char *const *variables = words_list(&command.environment);
            cr_expect_str_eq(command.program, recorded->argv.items[0]);
            cr_expect(words_are(&command.args, words_list(&recorded->argv) + 1), "%s", recorded->label);
            cr_expect(query == COUNTS ||
                      (list_has(variables, "SQUEUE_NAMES") && list_has(variables, "SACCT_FORMAT")));
            for (size_t i = query == LIST_OF_CLUSTER; i < recorded->environment.count; i++)
                cr_expect(list_has(variables, recorded->environment.items[i]), "%s", recorded->label);
            command_release(&command);
        }
        classified_release(&call);
        recording_release(&recording);
    }
}

Test(slurm_job_list, every_state_in_every_variant)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        for (Query query = LIST; query <= LIST_OF_CLUSTER; query++) {
            Collected jobs = collect_recorded(*release, query);
            bool has_status = query != LIST_IN_LETTERS;
            cr_expect_eq(jobs.count, 26);
            expect_job(&jobs, "1", JOB_DONE, has_status ? 0 : NO_STATUS);
            expect_job(&jobs, "2", JOB_FAILED, has_status ? 3 : NO_STATUS);
            expect_job(&jobs, "4", JOB_FAILED, has_status ? 128 + 15 : NO_STATUS);
            expect_job(&jobs, "12_2", JOB_FAILED, NO_STATUS);
            expect_job(&jobs, "13", JOB_QUEUED, NO_STATUS);
            expect_job(&jobs, "14+1", JOB_HELD, NO_STATUS);
            expect_job(&jobs, "16_5", JOB_HELD, NO_STATUS);
            expect_job(&jobs, "17_1", JOB_RUNNING, NO_STATUS);
            expect_job(&jobs, "17_2", JOB_SUSPENDED, NO_STATUS);
            expect_bytes(job_of(&jobs, "13")->name, "x\n\nJobId=5 ");
            expect_bytes(job_of(&jobs, "1")->cluster, has_status ? "lab" : "");
            expect_bytes(job_of(&jobs, "4")->hosts, "node1");
            cr_expect_eq(job_of(&jobs, "13")->start_time, 0, "an estimate is no start");
            cr_expect_eq(job_of(&jobs, "12_2")->start_time, 0);
            collected_release(&jobs);
        }
    }
}

static void expect_end(const Collected *jobs, const char *id, JobOutcome outcome, int signal)
{
    const JobInfo *job = job_of(jobs, id);
    cr_expect_eq(job->outcome, outcome, "%s: outcome %d", id, job->outcome);
    cr_expect_eq(job->signal, signal, "%s: signal %d", id, job->signal);
}

Test(slurm_job_list, outcomes_are_the_same_from_every_source)
{
    const Query queries[] = {LIST, OUTCOMES, DETAILS, HISTORY};
    for (const Release *const *release = RELEASES; *release; release++) {
        for (size_t i = 0; i < COUNT_OF(queries); i++) {
            Collected jobs = collect_recorded(*release, queries[i]);
            expect_end(&jobs, "1", OUTCOME_SUCCESS, 0);
            expect_end(&jobs, "2", OUTCOME_EXIT, 0);
            expect_end(&jobs, "5", OUTCOME_NOT_STARTED, 0);
            expect_end(&jobs, "7", OUTCOME_SIGNAL, 9);
            expect_end(&jobs, "8", OUTCOME_SIGNAL, 10);
            expect_job(&jobs, "5", JOB_FAILED, NO_STATUS);
            expect_job(&jobs, "11", JOB_DONE, 0);
            cr_expect_eq(job_of(&jobs, "3")->outcome, OUTCOME_TIMEOUT);
            cr_expect_eq(job_of(&jobs, "4")->outcome, OUTCOME_CANCELLED);
            expect_bytes(job_of(&jobs, "3")->reason, "TimeLimit");
            expect_bytes(job_of(&jobs, "4")->reason, queries[i] == LIST ? "" : "CANCELLED by 1001");
            expect_bytes(job_of(&jobs, "4")->native_state, "CANCELLED");
            cr_expect(bytes_has(job_of(&jobs, "5")->reason, "log"));
            cr_expect_not(bytes_has(job_of(&jobs, "8")->reason, "Launch"));
            collected_release(&jobs);
        }
    }
}

Test(slurm_job_list, accounting_gives_only_ended_jobs_with_the_times_of_their_latest_run)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Collected listed = collect_recorded(*release, LIST);
        Collected ended = collect_recorded(*release, OUTCOMES);
        cr_expect_eq(ended.count, 11);
        expect_job(&ended, "12_3", JOB_FAILED, NO_STATUS);
        for (const JobInfo *job = ended.jobs; job < ended.jobs + ended.count; job++) {
            const JobInfo *same = collected_job(&listed, job->key);
            cr_expect(job->submit_time && job->submit_time == same->submit_time &&
                          job->start_time == same->start_time && job->end_time == same->end_time,
                      "%.*s", BYTES_ARG(job->id));
        }
        cr_expect_gt(job_of(&ended, "11")->submit_time, job_of(&ended, "1")->submit_time);
        collected_release(&listed);
        collected_release(&ended);
    }
}

static void expect_waiting(const Collected *jobs, const char *id, const char *reason, bool stuck, bool held)
{
    const JobInfo *job = job_of(jobs, id);
    expect_bytes(job->reason, reason);
    cr_expect(job->stuck == stuck && job->awaits_person == (stuck || held), "%s", id);
}

Test(slurm_job_list, why_jobs_wait)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Collected jobs = collect_recorded(*release, LIST);
        expect_waiting(&jobs, "6", "DependencyNeverSatisfied", true, false);
        expect_waiting(&jobs, "10", "PartitionTimeLimit", true, false);
        expect_waiting(&jobs, "9", "JobHeldUser", false, true);
        expect_waiting(&jobs, "13", "BeginTime", false, false);
        expect_waiting(&jobs, "17_4", "JobArrayTaskLimit", false, false);
        expect_waiting(&jobs, "17_1", "", false, false);
        expect_waiting(&jobs, "12_1", "", false, false);
        collected_release(&jobs);
    }
}

static void expect_logs(const Collected *jobs, const char *id, const char *out, const char *err)
{
    expect_bytes(job_of(jobs, id)->stdout_path, out);
    expect_bytes(job_of(jobs, id)->stderr_path, err ? err : out);
    expect_bytes(job_of(jobs, id)->work_dir, "/tmp/run");
}

/* The expected names are those of the files that the jobs made. */
Test(slurm_job_list, logs)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Collected jobs = collect_recorded(*release, LIST);
        expect_logs(&jobs, "1", "/tmp/run/slurm-1.out", NULL);
        expect_logs(&jobs, "2", "/tmp/run/logs/three-2.out", "/tmp/run/user1.0002.node1.batch%.err");
        expect_logs(&jobs, "5", "/nonexistent/5.out", NULL);
        expect_logs(&jobs, "9", "/tmp/run/a%j", NULL);
        expect_logs(&jobs, "13", "", NULL);
        expect_logs(&jobs, "16_3", "/tmp/run/slurm-16_3.out", NULL);
        expect_logs(&jobs, "17_1", "/tmp/run/logs/17_001.out", "/tmp/run/logs/18.err");
        expect_logs(&jobs, "17_4", "/tmp/run/logs/17_004.out", "");
        expect_logs(&jobs, "20", "", NULL);
        collected_release(&jobs);
    }
    Collected old = collect_recorded(&OLD, OUTCOMES);
    Collected new = collect_recorded(&NEW, OUTCOMES);
    expect_logs(&old, "2", "", NULL);
    expect_logs(&new, "2", "/tmp/run/logs/three-2.out", "/tmp/run/user1.0002.node1.batch%.err");
    collected_release(&old);
    collected_release(&new);
}

Test(slurm_job_list, resources)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Collected listed = collect_recorded(*release, LIST);
        Collected details = collect_recorded(*release, DETAILS);
        JobResources asked = job_of(&listed, "1")->resources;
        JobResources used = job_of(&details, "1")->resources;
        cr_expect(asked.cpus == 2 && asked.memory_bytes == 200 * (int64_t)MEGABYTE);
        cr_expect(asked.time_limit_seconds == 300 && asked.elapsed_seconds == 6);
        cr_expect(used.cpus == 2 && used.time_limit_seconds == 300 && used.elapsed_seconds == 6);
        cr_expect(used.cpu_milliseconds >= 1000 && used.cpu_milliseconds < 3000);
        cr_expect(used.peak_memory_bytes > 30000000 && used.peak_memory_bytes < used.memory_bytes);
        cr_expect_eq(job_of(&listed, "10")->resources.time_limit_seconds, 26 * 3600);
        cr_expect_eq(job_of(&listed, "17_1")->resources.elapsed_seconds, 0, "a live job ticks");
        cr_expect_eq(job_of(&listed, "17_1")->resources.time_limit_seconds, 0);
        collected_release(&listed);
        collected_release(&details);
    }
}

/* The lab has no cgroups, and so cannot give these states. */
Test(slurm_job_list, ends_that_were_not_staged)
{
    const char *const states[] = {"OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "DEADLINE"};
    const JobOutcome outcomes[] = {OUTCOME_OUT_OF_MEMORY, OUTCOME_NODE_FAILURE, OUTCOME_CANCELLED,
                                   OUTCOME_TIMEOUT};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        char *row = formatted("5|5|%s|a|user1|main|n1|1|2|3|00:00:01|00:05:00|/|0:125|lab|||\n", states[i]);
        char *delimited = slurm_delimited(row);
        Collected jobs = collect(&OLD, OUTCOMES, output_of(delimited, "", 0));
        expect_end(&jobs, "5", outcomes[i], 0);
        expect_job(&jobs, "5", JOB_FAILED, NO_STATUS);
        collected_release(&jobs);
        free(delimited);
        free(row);
    }
}

Test(slurm_job_list, an_expediting_job_waits)
{
    char *row = slurm_delimited("5|5|EXPEDITING|\n");
    Collected jobs = collect(&NEW, WATCH, output_of(row, "", 0));
    expect_job(&jobs, "5", JOB_QUEUED, NO_STATUS);
    cr_expect_not_null(slurm_state_shown(job_of(&jobs, "5")->native_state));
    collected_release(&jobs);
    free(row);
}

Test(slurm_job_list, the_watch_reports_every_number_that_selects_a_job)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Collected jobs = collect_recorded(*release, WATCH);
        expect_job(&jobs, "1", JOB_DONE, NO_STATUS);
        expect_job(&jobs, "2", JOB_FAILED, NO_STATUS);
        expect_job(&jobs, "9", *release == &OLD ? JOB_HELD : JOB_QUEUED, NO_STATUS);
        expect_job(&jobs, "17_2", JOB_SUSPENDED, NO_STATUS);
        expect_job(&jobs, "17_5", JOB_QUEUED, NO_STATUS);
        cr_expect_eq(job_of(&jobs, "18")->state, JOB_RUNNING);
        cr_expect(job_of(&jobs, "15") && !collected_job(&jobs, job_plain(999)));
        cr_expect_eq(job_of(&jobs, "6")->awaits_person, *release == &OLD);
        collected_release(&jobs);
        jobs = collect_recorded(*release, WATCH_UNKNOWN);
        cr_expect_eq(jobs.count, 0);
        collected_release(&jobs);
    }
}

static Verdict verdict_of(const Release *release, Query query, Output output)
{
    Collected jobs = collect(release, query, output);
    Verdict verdict = jobs.verdict;
    collected_release(&jobs);
    return verdict;
}

Test(slurm_job_list, failures)
{
    Output down = output_of("", "slurm_load_jobs error: Unable to contact slurm controller\n", 1);
    Output limited = output_of("", "slurm_load_jobs error: Rate limit exceeded, please retry later\n", 1);
    Output refused = output_of("", "squeue: unrecognized option\n", 1);
    cr_expect_eq(verdict_of(&OLD, LIST, down), VERDICT_FAILED);
    cr_expect_eq(verdict_of(&NEW, LIST, limited), VERDICT_FAILED);
    cr_expect_eq(verdict_of(&OLD, WATCH, down), VERDICT_FAILED);
    cr_expect_eq(verdict_of(&NEW, WATCH, output_of("", "", 1)), VERDICT_FAILED);
    cr_expect_eq(verdict_of(&NEW, WATCH, refused), VERDICT_NEXT_VARIANT);
    cr_expect_eq(verdict_of(&OLD, WATCH, refused), VERDICT_DOUBTFUL);
    cr_expect_eq(verdict_of(&OLD, OUTCOMES, output_of("", "", 0)), VERDICT_DOUBTFUL);
    cr_expect_eq(verdict_of(&OLD, OUTCOMES, output_of("", "Slurm accounting storage is disabled\n", 1)),
                 VERDICT_DATA);
}

Test(slurm_job_list, a_wrapper_that_refuses_or_replaces_the_format_gets_a_plainer_query)
{
    const Output outputs[] = {output_of("", "usage: squeue [-u USER]\n", 2), output_of("", "", 0),
                              output_of("JOBID ST\n5 PD\n", "", 0)};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        cr_expect_eq(verdict_of(&OLD, LIST, outputs[i]), VERDICT_NEXT_VARIANT);
        cr_expect_eq(verdict_of(&OLD, LIST_BY_VARIABLES, outputs[i]), VERDICT_NEXT_VARIANT);
        cr_expect_eq(verdict_of(&OLD, LIST_IN_LETTERS, outputs[i]), VERDICT_DOUBTFUL);
    }
}

Test(slurm_job_list, notices_are_skipped_but_a_torn_row_is_not)
{
    Recording recording = slurm_recording(OLD.recording);
    Bytes rows = recording.calls[LIST].output.out;
    char *text = formatted("NOTICE: 2 days to go\n\n%.*sGoodbye\n", BYTES_ARG(rows));
    Collected jobs = collect(&OLD, LIST, output_of(text, "", 0));
    cr_expect(jobs.verdict == VERDICT_DATA && jobs.count == 26);
    cr_expect_eq(verdict_of(&OLD, LIST, (Output){.out = bytes_head(rows, rows.size - 3)}), VERDICT_DOUBTFUL);
    collected_release(&jobs);
    free(text);
    recording_release(&recording);
}

/* Any user can read a command's arguments, and could then name a job so that it imitates rows. */
Test(slurm_job_list, queries_for_all_users_give_nobody_the_means_to_imitate_a_row)
{
    Invocation invocation = {.command = "squeue", .version = SLURM_NEW_VERSION};
    Command command = {0};
    for (unsigned variant = LIST; variant <= LIST_IN_LETTERS; variant++) {
        SLURM_DIALECT.job_list_command(&invocation, variant, &command);
        const char *format = command.environment.items[command.environment.count - 1];
        cr_expect_eq(command.args.count, 0);
        cr_expect(strstr(format, slurm_secret_delimiter()) && !strstr(format, slurm_delimiter()));
        command_release(&command);
    }
    SLURM_DIALECT.history_command(&invocation, 0, &command);
    char *args = words_joined(&command.args);
    cr_expect(strstr(args, " -a ") && !strstr(args, "Name") && !strstr(args, "Dir") && !strstr(args, "Std"));
    cr_expect_eq(SLURM_DIALECT.tariff(&invocation, NULL, QUERY_JOB_LIST).loads, SCOPE_CLUSTER);
    command_release(&command);
    free(args);
}

Test(slurm_job_list, the_count_covers_live_and_ended_jobs)
{
    for (const Release *const *release = RELEASES; *release; release++) {
        Recording recording = slurm_recording((*release)->recording);
        Classified call = slurm_call(ARGV("squeue"));
        JobCounts counts;
        cr_expect_eq(collect_counts(&call, recording.calls[COUNTS].output, &counts), VERDICT_DATA);
        cr_expect(counts.cluster >= 26 && counts.cluster <= 2 * 26 && counts.own == counts.cluster, "%zu",
                  counts.cluster);
        cr_expect_eq(collect_counts(&call, output_of("Jobs submitted: 1\n", "", 0), &counts),
                     VERDICT_DOUBTFUL);
        classified_release(&call);
        recording_release(&recording);
    }
}

Test(slurm_job_list, a_burst_of_submits_is_counted_at_once_and_only_once)
{
    Classified call = slurm_call(ARGV("squeue"));
    for (int pending = 0; pending <= 1000; pending += 1000) {
        char *text =
            formatted("Jobs submitted: 1000\nJobs completed: 0\nJobs canceled:  0\nJobs failed:    0\n"
                      "Jobs pending:   %d\nJobs running:   0\n",
                      pending);
        JobCounts counts;
        cr_expect_eq(collect_counts(&call, output_of(text, "", 0), &counts), VERDICT_DATA);
        cr_expect_eq(counts.cluster, 1000);
        free(text);
    }
    classified_release(&call);
}

Test(slurm_job_list, amounts)
{
    cr_expect_eq(slurm_milliseconds(bytes_of("01:02.345")), 62345);
    cr_expect_eq(slurm_milliseconds(bytes_of("2-01:00:07")), (49 * 3600 + 7) * 1000);
    cr_expect_eq(slurm_milliseconds(bytes_of("Partition_Limit")), 0);
    cr_expect_eq(slurm_resource(bytes_of("cpu=2,vmem=9G,mem=1.50G"), "mem="), 1536 * MEGABYTE);
    cr_expect_eq(slurm_resource(bytes_of("mem=999999999999999999P"), "mem="), 0);
}

Test(slurm_job_list, host_lists)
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
