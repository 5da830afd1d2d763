/* Sites' defaults and wrappers, and Open Cluster Scheduler 9.2, whose output is written from its source. */
#include "tests/unit/sge_fixture.h"

#include <stdio.h>
#include <unistd.h>

#define OCS_92 "OCS 9.2.0 (220826-0932)"

static char home[] = "/tmp/qshield-sge-XXXXXX";

static Classified call_with_defaults(const char *text)
{
    cr_assert(mkdtemp(home));
    char *path = formatted("%s/.sge_qstat", home);
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(path);
    Classified call = classify_argv(&SGE_DIALECT, SON_VERSION, ARGV("qstat"), ARGV("SGE_ROOT=/nonexistent"));
    call.invocation.home = home;
    return call;
}

static void remove_home(void)
{
    char *path = formatted("%s/.sge_qstat", home);
    unlink(path);
    rmdir(home);
    free(path);
}

static void expect_command(const Classified *call, unsigned variant, const char *expected)
{
    Command command = {0};
    SGE_DIALECT.job_list_command(&call->invocation, variant, &command);
    char *line = words_joined(&command.args);
    cr_expect_str_eq(line, expected);
    free(line);
    command_release(&command);
}

Test(sge_sites, the_job_list_undoes_default_filters, .fini = remove_home)
{
    Classified call = call_with_defaults("# -l arch=x\r\n  -q all.q -s r\r\n-g c");
    expect_command(&call, 0, "-xml -u user1 -s prsz -r -g , -q ,");
    expect_command(&call, 3, "-u user1 -s prs -g , -q ,");
    classified_release(&call);
}

Test(sge_sites, a_listing_says_whether_defaults_filter_it, .fini = remove_home)
{
    Classified plain = call_with_defaults("-u * -s r\n");
    Classified own_states = SGE_CALL("qstat", "-s", "a");
    own_states.invocation.home = home;
    Judged judged[] = {judge_output(&plain, output_of("", "", 0)),
                       judge_output(&own_states, output_of("", "", 0))};
    cr_expect(judged[0].judging.is_filtered);
    cr_expect_not(judged[1].judging.is_filtered);
    classified_release(&plain);
    classified_release(&own_states);
}

static Collected list_from(const Classified *call, const char *const *argv, const char *notice)
{
    Recording recording = recording_load("sge/outcomes.jsonl");
    char *out = formatted("%s%.*s", notice, BYTES_ARG(recorded_output(&recording, argv).out));
    Collected jobs = collect_job_list(call, 0, output_of(out, notice, 0));
    free(out);
    recording_release(&recording);
    return jobs;
}

Test(sge_sites, a_default_that_cannot_be_undone_gives_no_data, .fini = remove_home)
{
    Classified call = call_with_defaults("-qs a\n");
    Collected jobs = list_from(&call, ARGV("qstat", "-xml", "-u", "user1"), "");
    cr_expect_eq(jobs.verdict, VERDICT_DOUBTFUL);
    collected_release(&jobs);
    classified_release(&call);
}

Test(sge_sites, wrappers_may_print_notices_and_change_the_layout)
{
    const char *const *layouts[] = {ARGV("qstat", "-xml", "-u", "user1"), ARGV("qstat", "-u", "user1"),
                                    ARGV("qstat", "-xml", "-u", "*", "-s", "prs", "-r", "-f", "-t")};
    Classified call = SGE_CALL("qstat");
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Collected jobs = list_from(&call, layouts[i], "Maintenance on Monday\n");
        cr_expect_eq(jobs.count, 12, "layout %zu has %zu", i, jobs.count);
        const JobInfo *parallel = job_with_id(&jobs, "2");
        expect_bytes(parallel->queue, "all.q");
        cr_expect(parallel->state == JOB_RUNNING && parallel->start_time && parallel->resources.cpus == 2);
        expect_bytes(job_with_id(&jobs, "4.4")->queue, "");
        collected_release(&jobs);
    }
    Collected summary = list_from(&call, ARGV("qstat", "-xml", "-g", "c"), "");
    cr_expect_eq(summary.verdict, VERDICT_DOUBTFUL);
    collected_release(&summary);
    classified_release(&call);
}

Test(sge_sites, the_job_list_of_everybody)
{
    Classified call = SGE_CALL("qstat");
    call.invocation.user = NULL;
    expect_command(&call, 1, "-xml -u * -s prs -r");
    Collected jobs = list_from(&call, ARGV("qstat", "-xml", "-u", "*", "-s", "prs", "-r", "-f", "-t"), "");
    expect_bytes(job_with_id(&jobs, "20")->user, "user2");
    collected_release(&jobs);
    classified_release(&call);
}

Test(sge_sites, without_a_table)
{
    static const struct {
        const char *out;
        const char *err;
        int status;
        unsigned variant;
        Verdict verdict;
    } cases[] = {
        {"", "usage: qstat [options]\n", 1, 0, VERDICT_NEXT_VARIANT},
        {"", "usage: qstat [options]\n", 1, 2, VERDICT_NEXT_VARIANT},
        {"", "usage: qstat [options]\n", 1, 3, VERDICT_DOUBTFUL},
        {"Closed today\n", "", 0, 3, VERDICT_DOUBTFUL},
        {"", "", 0, 0, VERDICT_FAILED},
        {"", "", 0, 3, VERDICT_DATA},
        {"", "error: request limit \"qstat:get:job:*:*=10\" exceeded\n", 1, 0, VERDICT_PASSING},
    };
    Classified call = SGE_CALL("qstat");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Collected jobs =
            collect_job_list(&call, cases[i].variant, output_of(cases[i].out, cases[i].err, cases[i].status));
        cr_expect_eq(jobs.verdict, cases[i].verdict, "case %zu", i);
        collected_release(&jobs);
    }
    classified_release(&call);
}

Test(sge_sites, a_task_is_cut_from_its_whole_job)
{
    Recording recording = recording_load("sge/outcomes.jsonl");
    for (const char *const *id = ARGV("7.2", "99.2"); *id; id++) {
        Classified call = SGE_CALL("qstat", "-j", *id);
        Cut cut = cut_output(&call, 0, NULL, recorded_output(&recording, ARGV("qstat", "-j", "7")));
        Answer answer = {0};
        cr_assert_eq(assemble_from(&call, &cut, &answer), ASSEMBLED);
        expect_output(recorded_output(&recording, ARGV("qstat", "-j", *id)), answer_output(&answer), *id);
        answer_release(&answer);
        cut_release(&cut);
        classified_release(&call);
    }
    recording_release(&recording);
}

static void expect_call(Classified call, CallKind kind, Listing listing)
{
    char *line = words_joined(&call.argv);
    cr_expect(call.call.kind == kind && call.call.listing == listing, "%s", line);
    free(line);
    classified_release(&call);
}

Test(sge_ocs, options)
{
    expect_call(SGE_CALL_OF(OCS_92, "qstat", "-ectx", "server", "-fmt", "xml", "-j", "4"), CALL_SLICED,
                LISTS_NO_JOBS);
    expect_call(SGE_CALL_OF(OCS_92, "qstat", "-fmt", "json", "-j", "4"), CALL_WHOLE, LISTS_NO_JOBS);
    expect_call(SGE_CALL_OF(OCS_92, "qstat", "-fmt", "json"), CALL_WHOLE, LISTS_UNREAD_JOBS);
    expect_call(SGE_CALL_OF(OCS_92, "qstat", "-j", "4.1"), CALL_WHOLE, LISTS_SOME_JOBS);
    expect_call(SGE_CALL_OF(OCS_VERSION, "qstat", "-j", "4.1"), CALL_SLICED, LISTS_NO_JOBS);
    expect_call(SGE_CALL_OF(UNIVA_VERSION, "qstat", "-j", "4.1"), CALL_WHOLE, LISTS_NO_JOBS);
    Classified call = SGE_CALL_OF(OCS_92, "qstat");
    expect_command(&call, 0, "-xml -u user1 -s prsf -r");
    classified_release(&call);
}

static void expect_presence(Classified call, Output output, Presence presence)
{
    Judged judged = judge_output(&call, output);
    cr_expect_eq(judged.verdict, VERDICT_DATA);
    cr_expect_eq(judged_presence(&judged, job_plain(4)), presence, "%.*s", BYTES_ARG(output.out));
    judged_release(&judged);
    classified_release(&call);
}

#define TEXT_JOB(rest) SGE_SEPARATOR "job_number: 4\nowner: user1\njob_name: a\nscript_file: a\n" rest
#define XML_JOB(rest)                                                                                        \
    "<?xml version='1.0'?>\n<detailed_job_info>\n  <djob_info>\n    <element>\n"                             \
    "      <JB_job_number>4</JB_job_number>\n      <JB_ja_tasks>\n          "                                \
    "<JAT_status>65536</JAT_status>\n"                                                                       \
    "      </JB_ja_tasks>\n" rest "    </element>\n  </djob_info>\n</detailed_job_info>\n"

Test(sge_ocs, retained_jobs_have_ended)
{
    static const struct {
        const char *out;
        Presence presence;
    } cases[] = {
        {TEXT_JOB("pending_tasks:  0\njob_state    1: f\n"), SHOWN_ENDED},
        {TEXT_JOB("pending_tasks:  0\njob_state    1: r\njob_state    2: f\n"), SHOWN_LIVE},
        {TEXT_JOB("pending_tasks:  3\njob_state    1: f\n"), SHOWN_LIVE},
        {XML_JOB(""), SHOWN_ENDED},
        {XML_JOB("      <JB_ja_u_h_ids>\n          <RN_min>2</RN_min>\n      </JB_ja_u_h_ids>\n"),
         SHOWN_LIVE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_presence(SGE_CALL_OF(OCS_92, "qstat", "-j", "4"), output_of(cases[i].out, "", 0),
                        cases[i].presence);
}

Test(sge_ocs, a_miss_is_one_line_in_every_format)
{
    Output miss = output_of("", "error: Following jobs do not exist: 4, 5\n", 1);
    expect_presence(SGE_CALL_OF(OCS_92, "qstat", "-fmt", "json", "-j", "4,5"), miss, SHOWN_ABSENT);
    Output bulks[] = {miss, output_of(XML_JOB(""), "", 0)};
    Classified call = SGE_CALL_OF(OCS_92, "qstat", "-xml", "-j", "5");
    for (size_t i = 0; i < COUNT_OF(bulks); i++) {
        Cut cut = cut_output(&call, 0, NULL, bulks[i]);
        Answer answer = {0};
        cr_assert_eq(assemble_from(&call, &cut, &answer), ASSEMBLED);
        expect_output(output_of("", "error: Following jobs do not exist: 5\n", 1), answer_output(&answer),
                      "miss");
        answer_release(&answer);
        cut_release(&cut);
    }
    classified_release(&call);
}

Test(sge_tariff, follows_what_the_master_loads)
{
    Classified calls[] = {SGE_CALL("qstat", "-j", "4"), SGE_CALL("qstat"), SGE_CALL("qstat", "-u", "*"),
                          SGE_CALL("qstat", "-j", "name")};
    const Scope loads[] = {SCOPE_IDS, SCOPE_USER, SCOPE_CLUSTER, SCOPE_CLUSTER};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        cr_expect_eq(SGE_DIALECT.tariff(&calls[i].invocation, &calls[i].call, QUERY_OWN).loads, loads[i]);
        classified_release(&calls[i]);
    }
}
