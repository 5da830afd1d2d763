#include "tests/unit/sge_fixture.h"

static bool is_cached(const Classified *classified)
{
    return classified->call.kind == CALL_WHOLE || classified->call.kind == CALL_SLICED;
}

static void expect_verdicts(const char *file, Verdict from_master)
{
    Recording recording = recording_load(file);
    size_t judged_count = 0;
    for (const Recorded *real = recording.calls; real < recording.calls + recording.count; real++) {
        Classified call = classify_recorded(&SGE_DIALECT, SON_VERSION, real);
        bool summary_failed =
            call.call.accounting && !(call.call.options & SGE_DETAILS) && real->output.status;
        if (is_cached(&call) && real->output.status >= 0 && !summary_failed) {
            Judged judged = judge_output(&call, real->output);
            cr_expect_eq(judged.verdict, call.call.accounting ? VERDICT_DATA : from_master, "%s",
                         real->label);
            judged_release(&judged);
            judged_count++;
        }
        classified_release(&call);
    }
    cr_expect_gt(judged_count, 10);
    recording_release(&recording);
}

Test(sge_judge, healthy_answers_are_data)
{
    for (const char *const *file = ARGV("sge/mixed.jsonl", "sge/arrays.jsonl", "sge/empty.jsonl"); *file;
         file++)
        expect_verdicts(*file, VERDICT_DATA);
}

Test(sge_judge, an_outage_is_a_failure_whatever_the_exit_status)
{
    expect_verdicts("sge/outage.jsonl", VERDICT_FAILED);
}

static void expect_verdict(Classified call, Output output, Verdict expected)
{
    Judged judged = judge_output(&call, output);
    cr_expect_eq(judged.verdict, expected, "%d for %.*s", judged.verdict, BYTES_ARG(output.out));
    judged_release(&judged);
    classified_release(&call);
}

Test(sge_judge, silent_failures_and_strange_layouts)
{
    const char *frozen = "<?xml version='1.0'?>\n<comunication_error >\n</comunication_error>\n";
    expect_verdict(SGE_CALL("qstat", "-xml", "-j", "4"), output_of(frozen, "", 0), VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat", "-xml"), output_of(frozen, "", 0), VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat", "-xml"), output_of("", "", 0), VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat", "-xml"),
                   output_of("<?xml version='1.0'?>\n<job_info>\n  <job_info>\n  </job_info>\n", "", 0),
                   VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat"), output_of("", "", -1), VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat"), output_of("job-ID prior name user state \n   1 0.5", "", 0),
                   VERDICT_FAILED);
    expect_verdict(SGE_CALL("qstat"), output_of("The cluster is closed\n", "", 0), VERDICT_DOUBTFUL);
    expect_verdict(SGE_CALL("qstat", "-j", "4"), output_of("", "", 0), VERDICT_DOUBTFUL);
    expect_verdict(SGE_CALL("qstat", "-j", "4"), output_of("", "no job 4\n", 1), VERDICT_DOUBTFUL);
    expect_verdict(SGE_CALL("qacct", "-j", "4"), output_of("", "error: permission denied\n", 1),
                   VERDICT_DOUBTFUL);
}

static void expect_shown(const char *file, const char *const *argv, JobKey job, Presence presence,
                         Lifetime lifetime)
{
    Recording recording = recording_load(file);
    Classified call = classify_argv(&SGE_DIALECT, SON_VERSION, argv, NULL);
    Judged judged = judge_output(&call, recorded_output(&recording, argv));
    char *label = words_joined(&call.argv);
    cr_expect_eq(judged_presence(&judged, job), presence, "job %d in %s", (int)job_number(job), label);
    cr_expect_eq(judged.judging.lifetime, lifetime, "lifetime of %s", label);
    free(label);
    judged_release(&judged);
    classified_release(&call);
    recording_release(&recording);
}

Test(sge_judge, listings_report_their_jobs)
{
    const char *const *listings[] = {ARGV("qstat"),         ARGV("qstat", "-f"),   ARGV("qstat", "-r"),
                                     ARGV("qstat", "-ext"), ARGV("qstat", "-xml"), ARGV("qstat", "-j", "*")};
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        expect_shown("sge/arrays.jsonl", listings[i], job_plain(2), SHOWN_LIVE, KEEP_USUAL);
        expect_shown("sge/arrays.jsonl", listings[i], job_plain(3), SHOWN_UNSURE, KEEP_USUAL);
    }
    const char *const *with_ended = ARGV("qstat", "-s", "prsz");
    expect_shown("sge/mixed.jsonl", with_ended, job_plain(2), SHOWN_ENDED, KEEP_USUAL);
    expect_shown("sge/arrays.jsonl", with_ended, job_plain(1), SHOWN_LIVE, KEEP_USUAL);
    expect_shown("sge/arrays.jsonl", with_ended, job_task(1, 12), SHOWN_ENDED, KEEP_USUAL);
}

Test(sge_judge, per_job_calls_report_their_operands)
{
    const char *mixed = "sge/mixed.jsonl";
    expect_shown(mixed, ARGV("qstat", "-j", "1,7"), job_plain(1), SHOWN_ABSENT, KEEP_USUAL);
    expect_shown(mixed, ARGV("qstat", "-xml", "-j", "1,7"), job_plain(7), SHOWN_LIVE, KEEP_USUAL);
    expect_shown(mixed, ARGV("qstat", "-j", "4abc"), job_plain(4), SHOWN_LIVE, KEEP_USUAL);
    expect_shown(mixed, ARGV("qacct", "-j", "2"), job_plain(2), SHOWN_ENDED, KEEP_USUAL);
    expect_shown(mixed, ARGV("qacct", "-j", "4"), job_plain(4), SHOWN_ABSENT, KEEP_BRIEFLY);
}

Test(sge_judge, accounting_of_a_job_that_may_go_on_is_not_final)
{
    expect_shown("sge/mixed.jsonl", ARGV("qacct", "-j", "12"), job_plain(12), SHOWN_LIVE, KEEP_BRIEFLY);
    expect_shown("sge/mixed.jsonl", ARGV("qacct", "-j", "15"), job_plain(15), SHOWN_LIVE, KEEP_BRIEFLY);
    expect_shown("sge/arrays.jsonl", ARGV("qacct", "-j", "1"), job_plain(1), SHOWN_LIVE, KEEP_BRIEFLY);
    expect_shown("sge/arrays.jsonl", ARGV("qacct", "-j", "1", "-t", "2"), job_task(1, 2), SHOWN_ENDED,
                 KEEP_BRIEFLY);
}
