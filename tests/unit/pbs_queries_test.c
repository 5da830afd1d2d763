/* The proxy's own queries, against calls to a real OpenPBS with jobs that end or wait in every way. */
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/values.h"
#include "tests/unit/job_members.h"
#include "tests/unit/pbs_torque_replay.h"

#define NOTICE "Note: poll gently\n"
#define HOME "/home/user1/pl"

static Recording recording;
static Classified caller;
static Collected jobs;

static void set_up(void)
{
    recording = recording_load("pbs/outcomes.jsonl");
    caller = classify_line(&PBS_DIALECT, "qstat");
}

static void tear_down(void)
{
    collected_release(&jobs);
    classified_release(&caller);
    recording_release(&recording);
}

TestSuite(pbs_queries, .init = set_up, .fini = tear_down);

static Output job_list(unsigned variant)
{
    Command command = {0};
    PBS_DIALECT.job_list_command(&caller.invocation, variant, &command);
    return recorded_output(&recording, &command);
}

static Output output_by_ids(BulkBuilder *build, unsigned variant, const JobKey *keys, size_t count)
{
    Command command = {0};
    cr_expect_eq(build(&caller.invocation, NULL, variant, keys, count, &command), count);
    return recorded_output(&recording, &command);
}

static Verdict verdict_on_list(unsigned variant, Output output)
{
    collected_release(&jobs);
    jobs = collect_job_list(&caller, variant, output);
    return jobs.verdict;
}

Test(pbs_queries, how_jobs_ended)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_fate(&jobs, job_plain(0), "done success 0|");
    expect_fate(&jobs, job_plain(1), "failed exit 0|");
    expect_fate(&jobs, job_plain(2), "failed timeout 0|exceeded resource walltime");
    expect_fate(&jobs, job_plain(3), "failed cancelled 15|terminated by user1@node1");
    expect_fate(&jobs, job_plain(4), "failed cancelled 0|");
    expect_fate(&jobs, job_plain(5), "failed not_started 0|depend = afterok:2.node1@node1");
    expect_fate(&jobs, job_plain(6), "failed out_of_memory 0|exceeded resource mem");
    expect_fate(&jobs, job_task(8, 3), "failed exit 0|");
    expect_fate(&jobs, job_plain(9), "failed signal 11|");
    expect_fate(&jobs, job_plain(19), "failed not_started 0|JOB_EXEC_FAIL2");
}

Test(pbs_queries, the_subjobs_of_an_array_that_was_deleted_before_it_began_are_cancelled)
{
    verdict_on_list(0, output_of("Job Id: 0[1].node1\n    Job_Name = STDIN\n    Job_Owner = user1@node1\n"
                                 "    job_state = F\n    queue = workq\n    substate = 91\n\n",
                                 "", 0));
    expect_fate(&jobs, job_task(0, 1), "failed cancelled 0|");
}

Test(pbs_queries, why_jobs_wait)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_fate(&jobs, job_plain(10), "held awaits 0|Hold_Types = u");
    expect_fate(&jobs, job_plain(11), "queued stuck 0|Can Never Run: Insufficient amount of resource: ncpus");
    expect_fate(&jobs, job_plain(12), "queued - 0|Not Running: Insufficient amount of resource: ncpus");
    expect_fate(&jobs, job_plain(13), "running - 0|");
    expect_fate(&jobs, job_plain(14), "held - 0|depend = afterok:13.node1@node1");
    expect_fate(&jobs, job_task(16, 2), "queued awaits 0|Hold_Types = u");
    expect_fate(&jobs, job_plain(20), "held stuck 0|job held, too many failed attempts to run");
}

Test(pbs_queries, paths_are_where_the_files_were_found)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_paths(&jobs, job_plain(0), HOME "|" HOME "/ok.o0|" HOME "/ok.e0");
    expect_paths(&jobs, job_plain(1), HOME "|" HOME "/logs/1.node1.OU|" HOME "/logs/1.node1.OU");
    expect_paths(&jobs, job_plain(3), HOME "|" HOME "/a b/cancel.err|" HOME "/a b/cancel.err");
    expect_paths(&jobs, job_task(8, 2), HOME "|" HOME "/logs/arr.2.out|" HOME "/logs/8[2].node1.ER");
    expect_paths(&jobs, job_plain(9), HOME "|/home/user1/segv.o9|/home/user1/segv.e9");
    expect_paths(&jobs, job_plain(10), HOME "|" HOME "/held.o10|" HOME "/held.e10");
    expect_paths(&jobs, job_plain(13), HOME "|" HOME "/running.o13|" HOME "/running.e13");
    expect_paths(&jobs, job_task(16, 2), HOME "|" HOME "/arrheld.o16.2|" HOME "/arrheld.e16.2");
    expect_bytes(must_have(&jobs, job_plain(21))->work_dir, HOME "/x,y");
}

Test(pbs_queries, usage_is_given_only_after_the_end)
{
    jobs = collect_job_list(&caller, 0, job_list(0));
    expect_resources(&jobs, job_plain(2), "2 204800 3|4 0 10592");
    expect_resources(&jobs, job_plain(10), "1 1048576 5400|0 0 0");
    expect_resources(&jobs, job_plain(13), "1 0 0|0 0 0");
}

Test(pbs_queries, sizes_and_durations)
{
    cr_expect_eq(pbs_read_size(bytes_of("3GB")), INT64_C(3) << 30);
    cr_expect_eq(pbs_read_size(bytes_of("2kw")), 16384);
    cr_expect_eq(pbs_read_size(bytes_of("512")), 512);
    cr_expect_eq(pbs_read_size(bytes_of("999999999999pb")), 0);
    cr_expect_eq(pbs_read_size(bytes_of("2xb")), 0);
    cr_expect_eq(pbs_read_duration(bytes_of("100:00:01")), 360001);
    cr_expect_eq(pbs_read_duration(bytes_of("1:00:00:00")), 0);
}

Test(pbs_queries, the_watch_shows_anybodys_jobs_and_subjobs)
{
    const JobKey keys[] = {job_plain(1),  job_array(8),  job_plain(10), job_plain(13),
                           job_array(16), job_plain(22), job_plain(999)};
    jobs = collect_watch(&caller, 0, output_by_ids(PBS_DIALECT.watch_command, 0, keys, COUNT_OF(keys)));
    cr_expect_eq(jobs.count, 11);
    expect_fate(&jobs, job_plain(1), "ended - 0|");
    expect_fate(&jobs, job_task(8, 2), "ended - 0|");
    expect_fate(&jobs, job_plain(13), "running - 0|");
    expect_fate(&jobs, job_array(16), "held - 0|");
    expect_fate(&jobs, job_plain(22), "held - 0|");
}

Test(pbs_queries, a_watch_of_forgotten_ids_is_data_and_an_outage_is_not)
{
    const JobKey keys[] = {job_plain(998), job_plain(999)};
    jobs = collect_watch(&caller, 0, output_by_ids(PBS_DIALECT.watch_command, 0, keys, COUNT_OF(keys)));
    cr_expect(jobs.verdict == VERDICT_DATA && jobs.count == 0);
    Output outage =
        output_of("", "Connection refused\nqstat: cannot connect to server node1 (errno=15010)\n", 255);
    cr_expect_eq(collect_watch(&caller, 0, outage).verdict, VERDICT_FAILED);
    Output refusal = output_of("", "qstat: PBS is not configured to maintain job history\n", 0);
    cr_expect_eq(collect_watch(&caller, 0, refusal).verdict, VERDICT_NEXT_VARIANT);
}

Test(pbs_queries, one_request_that_finds_nothing_denies_each_id)
{
    Classified call = classify_line(&PBS_DIALECT, "qstat -E -x -t 998 999");
    Judged judged = judge_output(&call, recorded_line(&recording, "qstat -E -x -t 998 999")->output);
    cr_expect_eq(judged_presence(&judged, job_plain(998)), SHOWN_ABSENT);
    judged_release(&judged);
    classified_release(&call);
}

Test(pbs_queries, counts)
{
    Command command = {0};
    JobCounts counts;
    PBS_DIALECT.count_command(&caller.invocation, &command);
    cr_assert_eq(collect_counts(&caller, recorded_output(&recording, &command), &counts), VERDICT_DATA);
    cr_expect(counts.cluster == 26 && counts.own == COUNT_UNKNOWN);
    cr_expect_eq(collect_counts(&caller, output_of("Server: a\n", "", 0), &counts), VERDICT_DOUBTFUL);
}

static Tariff own_tariff(const char *line)
{
    Classified call = classify_line(&PBS_DIALECT, line);
    Tariff tariff = PBS_DIALECT.tariff(&call.invocation, &call.call, QUERY_OWN);
    classified_release(&call);
    return tariff;
}

Test(pbs_queries, tariffs_follow_what_the_server_sends)
{
    cr_expect_gt(own_tariff("qstat 1 2").per_job, 10 * own_tariff("qstat -E 1 2").per_job);
    cr_expect_eq(own_tariff("qstat -u user1").per_job, own_tariff("qstat -E -f 1").per_job);
    cr_expect_eq(own_tariff("qstat -u user1").loads, SCOPE_USER);
    cr_expect_eq(own_tariff("qstat").loads, SCOPE_CLUSTER);
    cr_expect_eq(own_tariff("qstat -Q").per_job, 0);
    cr_expect_eq(PBS_DIALECT.tariff(&caller.invocation, NULL, QUERY_WATCH).loads, SCOPE_IDS);
}

Test(pbs_queries, json_of_several_ids_has_only_the_first_job_as_the_real_one_has)
{
    Output bulk = recorded_line(&recording, "qstat -E -x -f -F json 1 10 22 999")->output;
    for (const char *const *line = ARGV("qstat -f 10 -f 1 -F json -x", "qstat -f 999 -f 22 -f 10 -F json -x",
                                        "qstat -f 1 -f 10 -f 22 -F json");
         *line; line++) {
        Classified call = classify_line(knowing_every_job(&PBS_DIALECT), *line);
        call.invocation.version = "PBS 2025.2.0";
        cr_expect_not(expect_slice(&call, recorded_line(&recording, *line), bulk));
        call.invocation.version = "PBS 23.06.06";
        cr_expect(expect_slice(&call, recorded_line(&recording, *line), bulk), "%s", *line);
        classified_release(&call);
    }
}

Test(pbs_queries, an_option_may_come_before_each_of_many_ids)
{
    Buffer line = {0};
    buffer_add_text(&line, "qstat");
    for (int id = 1; id <= 200; id++)
        buffer_printf(&line, " -f %d", id);
    buffer_add_text(&line, " -F json -x");
    Classified call = classify_line(&PBS_DIALECT, buffer_text(&line));
    cr_expect(call.call.kind == CALL_SLICED && call.call.operand_count == 200);
    classified_release(&call);
    buffer_release(&line);
}

Test(pbs_queries, a_wrappers_notice_hides_no_job)
{
    Output output = job_list(0);
    char *out = formatted(NOTICE "%.*s", BYTES_ARG(output.out));
    cr_expect_eq(verdict_on_list(0, output_of(out, NOTICE, 0)), VERDICT_DATA);
    cr_expect_eq(jobs.count, 25);
    free(out);
}

Test(pbs_queries, a_lone_notice_is_an_empty_list_only_if_it_came_with_the_version)
{
    cr_expect_neq(verdict_on_list(0, output_of(NOTICE, "", 0)), VERDICT_DATA);
    Buffer version = {0};
    cr_assert(PBS_DIALECT.recognise(bytes_of(NOTICE "pbs_version = 23.06.06\n"), (Bytes){0}, 0, &version));
    caller.invocation.version = buffer_text(&version);
    cr_expect_str_eq(version.data,
                     "PBS 23.06.06, behind a wrapper that prints \"Note: poll gently\" (18 bytes)");
    for (unsigned variant = 0; variant <= PBS_PLAIN_TABLE; variant++) {
        cr_expect_eq(verdict_on_list(variant, output_of(NOTICE, "", 0)), VERDICT_DATA);
        cr_expect_neq(verdict_on_list(variant, output_of("Down for maintenance\n", "", 0)), VERDICT_DATA);
        cr_expect_neq(verdict_on_list(variant, output_of(NOTICE "4 H\n", "", 0)), VERDICT_DATA);
    }
    buffer_release(&version);
}

Test(pbs_queries, a_wrapper_that_takes_few_options_gets_plainer_queries)
{
    Output refusal = output_of("", "qstat: this site does not allow -w\n", 1);
    for (unsigned variant = 0; variant < PBS_PLAIN_TABLE; variant++)
        cr_expect_eq(verdict_on_list(variant, refusal), VERDICT_NEXT_VARIANT);
    cr_expect_eq(verdict_on_list(PBS_PLAIN_TABLE, refusal), VERDICT_DOUBTFUL);
    verdict_on_list(PBS_TABLE_OF_SUBJOBS, job_list(PBS_TABLE_OF_SUBJOBS));
    expect_fate(&jobs, job_plain(13), "running - 0|");
    expect_bytes(must_have(&jobs, job_task(16, 1))->name, "arrheld");
    collected_release(&jobs);
    cr_expect_eq(collect_outcomes(&caller, refusal).verdict, VERDICT_NEXT_VARIANT);
    const JobKey keys[] = {job_plain(2), job_plain(21), job_plain(3), job_plain(999)};
    jobs = collect_outcomes(&caller, output_by_ids(PBS_DIALECT.outcome_command, 1, keys, COUNT_OF(keys)));
    expect_fate(&jobs, job_plain(2), "failed timeout 0|exceeded resource walltime");
    expect_paths(&jobs, job_plain(3), HOME "|" HOME "/a b/cancel.err|" HOME "/a b/cancel.err");
}
