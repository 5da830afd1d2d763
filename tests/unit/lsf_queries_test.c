/* The proxy's own queries, against calls to a real volclava with jobs that end or wait in every way. */
#include "proxy/dialects/lsf/amounts.h"
#include "tests/unit/job_members.h"
#include "tests/unit/lsf_versions.h"

#define NOTICE "Note: poll gently\n"
#define HOME "/home/user1/ll"

static Recording recording;
static Classified caller;
static Collected jobs;

static void set_up(void)
{
    recording = recording_load("lsf/outcomes.jsonl");
    caller = classify_argv(&LSF_DIALECT, VOLCLAVA, ARGV("bjobs"), ARGV("LSF_ENVDIR=tests/recordings/lsf"));
    caller.invocation.home = "/home/user1";
}

static void tear_down(void)
{
    collected_release(&jobs);
    classified_release(&caller);
    recording_release(&recording);
}

TestSuite(lsf_queries, .init = set_up, .fini = tear_down);

static Output job_list(unsigned variant)
{
    Command command = {0};
    LSF_DIALECT.job_list_command(&caller.invocation, variant, &command);
    return recorded_output(&recording, &command);
}

static Output output_by_ids(BulkBuilder *build, const JobKey *keys, size_t count)
{
    Command command = {0};
    cr_expect_eq(build(&caller.invocation, NULL, 0, keys, count, &command), count);
    return recorded_output(&recording, &command);
}

Test(lsf_queries, the_job_list_leaves_open_what_bkill_may_have_done)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_fate(&jobs, job_plain(1), "done success 0|");
    expect_fate(&jobs, job_plain(2), "failed exit 0|");
    expect_fate(&jobs, job_plain(3), "failed timeout 12|RUNLIMIT reached");
    expect_fate(&jobs, job_plain(4), "failed - 2|");
    expect_fate(&jobs, job_plain(5), "failed - 0|");
    expect_fate(&jobs, job_plain(7), "failed out_of_memory 2|MEMLIMIT reached");
    expect_fate(&jobs, job_plain(8), "failed signal 11|");
}

Test(lsf_queries, a_memory_limit_that_is_not_enforced_ends_no_job)
{
    caller.invocation.environment = ARGV("LSF_ENVDIR=/nonexistent");
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_fate(&jobs, job_plain(7), "failed - 2|");
}

Test(lsf_queries, history_tells_who_killed_a_job_but_no_paths)
{
    const JobKey keys[] = {job_plain(2), job_plain(3), job_plain(4),
                           job_plain(5), job_plain(7), job_plain(8)};
    jobs = collect_outcomes(&caller, output_by_ids(LSF_DIALECT.outcome_command, keys, COUNT_OF(keys)));
    expect_fate(&jobs, job_plain(3), "failed timeout 12|RUNLIMIT reached");
    expect_fate(&jobs, job_plain(4),
                "failed cancelled 2|Signal <KILL> requested by user or administrator <user1>");
    expect_fate(&jobs, job_plain(5),
                "failed cancelled 0|Signal <KILL> requested by user or administrator <user1>");
    expect_fate(&jobs, job_plain(8), "failed signal 11|");
    expect_paths(&jobs, job_plain(2), "||");
}

Test(lsf_queries, history_has_the_jobs_that_ended_since_a_time)
{
    Command command = {0};
    LSF_DIALECT.history_command(&caller.invocation, 1798520040, &command);
    jobs = collect_outcomes(&caller, recorded_output(&recording, &command));
    cr_expect_eq(jobs.count, 4);
    expect_fate(&jobs, job_plain(19), "done success 0|");
}

Test(lsf_queries, why_jobs_wait)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_fate(&jobs, job_plain(10), "held awaits 0|The job was suspended by the user while pending");
    expect_fate(&jobs, job_plain(11), "queued - 0|Not enough job slot(s)");
    expect_fate(&jobs, job_plain(12), "running - 0|");
    expect_fate(&jobs, job_plain(13), "queued - 0|Job dependency condition not satisfied");
    expect_fate(&jobs, job_plain(14), "suspended awaits 0|The job was suspended by user");
}

Test(lsf_queries, a_failed_dependency_leaves_a_job_stuck)
{
    jobs = collect_job_list(
        &caller, 0,
        output_of(
            "\nJob <6>, Job Name <never>, User <user1>, Project <default>, Status <PEND>, Queue <normal>, "
            "Command <sleep 1>\nTue Dec 29 04:37:06: Submitted from host <node1>, CWD <$HOME/pl>, Dependency "
            "Condition <done(2)>;\n"
            " PENDING REASONS:\n Dependency condition invalid or never satisfied: 1 host;\n\n",
            "", 0));
    expect_fate(&jobs, job_plain(6), "queued stuck 0|Dependency condition invalid or never satisfied");
}

Test(lsf_queries, paths_are_where_the_files_were_found)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_paths(&jobs, job_plain(1), HOME "|" HOME "/ok.1.out|" HOME "/ok.1.err");
    expect_paths(&jobs, job_plain(2), HOME "|" HOME "/exit3.2.0.out|" HOME "/exit3.2.0.out");
    expect_paths(&jobs, job_task(9, 2), HOME "|" HOME "/logs/8589934601.out|" HOME "/logs/9_2.err");
    expect_paths(&jobs, job_plain(10), HOME "|" HOME "/a b/held out.10|" HOME "/a b/held out.10");
    expect_paths(&jobs, job_plain(13), HOME "/a b||");
    expect_paths(&jobs, job_plain(18), HOME "|/dev/null|" HOME "/logs/18.err");
}

Test(lsf_queries, usage_is_given_only_after_the_end)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_resources(&jobs, job_plain(7), "1 51200 0|30 500 320512");
    expect_resources(&jobs, job_plain(10), "1 102400 5400|0 0 0");
    expect_resources(&jobs, job_plain(11), "64 0 0|0 0 0");
    expect_resources(&jobs, job_plain(12), "1 0 0|0 0 0");
}

Test(lsf_queries, limits_side_by_side)
{
    JobResources limits = {0};
    lsf_read_limits(bytes_of("CPULIMIT   RUNLIMIT"), bytes_of(" 1.0 min of 4core   2.5 min of 4core\n"),
                    &limits);
    lsf_read_limits(bytes_of("CORELIMIT MEMLIMIT"), bytes_of("  0 M   1.5 G \n"), &limits);
    cr_expect(limits.time_limit_seconds == 150 && limits.memory_bytes == 3 << 29);
}

Test(lsf_queries, the_watch_shows_anybodys_jobs_and_takes_denials_as_data)
{
    const JobKey keys[] = {job_plain(9), job_plain(10), job_plain(17), job_plain(999)};
    jobs = collect_watch(&caller, 0, output_by_ids(LSF_DIALECT.watch_command, keys, COUNT_OF(keys)));
    cr_expect_eq(jobs.count, 5);
    expect_fate(&jobs, job_task(9, 1), "done success 0|");
    cr_expect(must_have(&jobs, job_plain(17))->awaits_person);
    expect_paths(&jobs, job_plain(17), "||");
    collected_release(&jobs);
    const JobKey forgotten[] = {job_plain(998), job_plain(999)};
    jobs =
        collect_watch(&caller, 0, output_by_ids(LSF_DIALECT.watch_command, forgotten, COUNT_OF(forgotten)));
    cr_expect(jobs.verdict == VERDICT_DATA && jobs.count == 0);
}

Test(lsf_queries, counts)
{
    Command command = {0};
    JobCounts counts;
    LSF_DIALECT.count_command(&caller.invocation, &command);
    cr_assert_eq(collect_counts(&caller, recorded_output(&recording, &command), &counts), VERDICT_DATA);
    cr_expect(counts.own == 69 && counts.cluster == 70, "%zu of %zu", counts.own, counts.cluster);
    cr_expect_eq(collect_counts(&caller, output_of(NOTICE, "", 0), &counts), VERDICT_DOUBTFUL);
}

static Scope loads(const char *const *argv, QueryKind kind)
{
    Classified call = on_volclava(argv);
    Scope scope = LSF_DIALECT.tariff(&call.invocation, &call.call, kind).loads;
    classified_release(&call);
    return scope;
}

Test(lsf_queries, two_ids_load_the_cluster)
{
    cr_expect_eq(loads(ARGV("bjobs", "1"), QUERY_OWN), SCOPE_IDS);
    cr_expect_eq(loads(ARGV("bjobs", "1", "2"), QUERY_OWN), SCOPE_CLUSTER);
    cr_expect_eq(loads(ARGV("bjobs", "1", "2"), QUERY_BULK), SCOPE_USER);
    cr_expect_eq(loads(ARGV("bjobs", "-l", "1", "2"), QUERY_BULK), SCOPE_CLUSTER);
    cr_expect_eq(loads(ARGV("bjobs", "-u", "all"), QUERY_OWN), SCOPE_CLUSTER);
    cr_expect_eq(LSF_DIALECT.tariff(&caller.invocation, NULL, QUERY_JOB_LIST).loads, SCOPE_USER);
    cr_expect_eq(LSF_DIALECT.tariff(&caller.invocation, NULL, QUERY_WATCH).loads, SCOPE_CLUSTER);
}

/* Array 9 was submitted as [3,1,2]. */
Test(lsf_queries, a_lone_array_is_sliced_in_the_order_of_its_submit)
{
    size_t sliced = 0;
    for (const Recorded *single = recording.calls; single < recording.calls + recording.count; single++) {
        Classified call = classify_recorded(&LSF_DIALECT, VOLCLAVA, single);
        if (call.call.operand_count == 1) {
            Words argv = bulk_argv(&call, 0, NULL);
            const Recorded *bulk = recording_find(&recording, "user1", words_list(&argv));
            cr_assert(bulk, "%s", single->label);
            Cut cut = cut_output(&call, 0, NULL, bulk->output);
            Answer answer = {0};
            sliced += assemble_from(&call, &cut, &answer) == ASSEMBLED;
            expect_output(single->output, answer_output(&answer), single->label);
            answer_release(&answer);
            cut_release(&cut);
            words_release(&argv);
        }
        classified_release(&call);
    }
    cr_expect_eq(sliced, 9);
}

Test(lsf_queries, each_variant_reads_past_a_wrappers_notice)
{
    for (unsigned variant = 0; variant < 3; variant++) {
        char *out = formatted(NOTICE "%.*s", BYTES_ARG(job_list(variant).out));
        jobs = collect_job_list(&caller, variant, output_of(out, NOTICE, 0));
        cr_expect_eq(jobs.count, 20);
        const JobInfo *job = must_have(&jobs, job_task(9, 2));
        cr_expect_eq(job->state, JOB_FAILED);
        expect_bytes(job->name, "arr[2]");
        expect_bytes(must_have(&jobs, job_plain(3))->hosts, "node1");
        collected_release(&jobs);
        free(out);
        cr_expect_eq(collect_job_list(&caller, variant, output_of(NOTICE, "No job found\n", 254)).verdict,
                     VERDICT_DATA);
        cr_expect_neq(collect_job_list(&caller, variant, output_of(NOTICE, "", 0)).verdict, VERDICT_DATA);
    }
}

Test(lsf_queries, a_wrapper_that_takes_few_options_gets_plainer_queries)
{
    Output refusal = output_of("", "bjobs: this site does not allow that\n", 1);
    cr_expect_eq(collect_job_list(&caller, 0, refusal).verdict, VERDICT_NEXT_VARIANT);
    cr_expect_eq(collect_job_list(&caller, 1, refusal).verdict, VERDICT_NEXT_VARIANT);
    cr_expect_eq(collect_job_list(&caller, 2, refusal).verdict, VERDICT_DOUBTFUL);
    cr_expect_eq(collect_outcomes(&caller, refusal).verdict, VERDICT_NEXT_VARIANT);
    jobs = collect_job_list(&caller, 2, output_of("JOBID STAT QUEUE\n4 RUN normal\n", "", 0));
    cr_expect_eq(jobs.verdict, VERDICT_DOUBTFUL);
}
