/* What whole answers are worth, and which jobs they show. */
#include "tests/unit/slurm_support.h"

static void expect_judged_in(const char *version, const char *const *argv, Output output, Verdict verdict,
                             const Showing *shown, size_t count)
{
    Classified call = classify_argv(&SLURM_DIALECT, version, argv, NULL);
    Judged judged = judge_output(&call, output);
    char *label = words_joined(&call.argv);
    cr_expect_eq(judged.verdict, verdict, "%s: verdict %d", label, judged.verdict);
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(judged_presence(&judged, shown[i].job), shown[i].presence, "%s: job %d is %d", label,
                     (int)job_number(shown[i].job), judged_presence(&judged, shown[i].job));
    free(label);
    judged_release(&judged);
    classified_release(&call);
}

#define expect_judged(...) expect_judged_in(SLURM_VERSION, __VA_ARGS__)

static void expect_recorded(const char *file, const char *const *argv, const Showing *shown, size_t count)
{
    char *name = formatted("slurm/%s.jsonl", file ? file : argv[0]);
    Recording recording = slurm_recording(name);
    const Recorded *recorded = recording_find(&recording, NULL, argv);
    cr_assert(recorded);
    expect_judged_in(slurm_version_of(name), argv, recorded->output, VERDICT_DATA, shown, count);
    recording_release(&recording);
    free(name);
}

#define expect_shown_in(file, argv, ...)                                                                     \
    expect_recorded(file, argv, (const Showing[]){__VA_ARGS__}, COUNT_OF(((const Showing[]){__VA_ARGS__})))
#define expect_shown(...) expect_shown_in(NULL, __VA_ARGS__)

Test(slurm_judge, jobs_that_are_named)
{
    expect_shown(ARGV("squeue", "-j", "5"), {job_plain(5), SHOWN_LIVE});
    expect_shown(ARGV("squeue", "-j", "1"), {job_plain(1), SHOWN_ENDED});
    expect_shown(ARGV("squeue", "-j", "999"), {job_plain(999), SHOWN_ABSENT});
    expect_shown(ARGV("squeue", "-j", "16"), {job_plain(16), SHOWN_LIVE});
    expect_shown(ARGV("squeue", "-j", "8,4,1,999,6,7,10"), {job_plain(7), SHOWN_LIVE},
                 {job_plain(1), SHOWN_OMITTED});
    expect_shown(ARGV("squeue", "-j", "11,12,19,16"), {job_plain(12), SHOWN_LIVE},
                 {job_plain(19), SHOWN_UNSURE});
    expect_shown(ARGV("squeue", "-j", "5,1,999", "-p", "main"), {job_plain(5), SHOWN_LIVE},
                 {job_plain(999), SHOWN_UNSURE});
    expect_shown(ARGV("sacct", "-j", "3"), {job_plain(3), SHOWN_ENDED});
    expect_shown(ARGV("sacct", "-j", "8,4,1,999,6,7,10"), {job_plain(1), SHOWN_ENDED},
                 {job_plain(4), SHOWN_LIVE}, {job_plain(999), SHOWN_ABSENT});
    expect_shown(ARGV("scontrol", "show", "job", "15"), {job_plain(15), SHOWN_ENDED});
    expect_shown(ARGV("scontrol", "show", "job", "7"), {job_plain(7), SHOWN_LIVE});
    expect_shown(ARGV("scontrol", "show", "job", "999"), {job_plain(999), SHOWN_ABSENT});
    expect_shown_in("tasks", ARGV("scontrol", "show", "job", "9_99"), {job_task(9, 99), SHOWN_ABSENT});
    expect_shown_in("26.05/tasks", ARGV("scontrol", "show", "job", "9_99"), {job_task(9, 99), SHOWN_ABSENT});
}

/* The cache answers "no such job" on the strength of a denial, so a job that a filter hid is none. */
Test(slurm_judge, a_list_denies_an_id_only_if_nothing_could_hide_it)
{
    expect_shown(ARGV("squeue", "-h", "-t", "all", "-o", "%i|%T|%j", "--jobs=8,4,1,999,6,7,10"),
                 {job_plain(999), SHOWN_ABSENT}, {job_plain(1), SHOWN_ENDED});
    expect_shown(ARGV("squeue", "-j", "8,4,1,999,6,7,10"), {job_plain(999), SHOWN_OMITTED});
    expect_shown(ARGV("squeue", "--noh", "--me", "--job=999"), {job_plain(999), SHOWN_ABSENT});
    expect_judged(ARGV("squeue", "-h", "--me", "-tall", "-j20"), output_of("", "", 0), VERDICT_DATA,
                  (const Showing[]){{job_plain(20), SHOWN_OMITTED}}, 1);
}

Test(slurm_judge, a_named_cluster)
{
    expect_shown_in("clusters", ARGV("squeue", "-M", "lab", "-j", "1"), {job_plain(1), SHOWN_ENDED});
    expect_shown_in("clusters", ARGV("squeue", "-M", "lab", "--me"), {job_plain(5), SHOWN_LIVE});
    expect_shown_in("clusters", ARGV("sacct", "-M", "lab", "-j", "999"), {job_plain(999), SHOWN_ABSENT});
}

Test(slurm_judge, the_state_query)
{
    const char *file = "26.05/squeue";
    expect_shown_in(file, ARGV("squeue", "--only-job-state", "-j", "5"), {job_plain(5), SHOWN_LIVE});
    expect_shown_in(file, ARGV("squeue", "--only-job-state", "-j", "999"), {job_plain(999), SHOWN_OMITTED});
    expect_shown_in(file, ARGV("squeue", "--only-job-state", "-h", "-t", "all", "-o", "%T", "--jobs=999"),
                    {job_plain(999), SHOWN_ABSENT});
    expect_judged(ARGV("squeue", "--only-job-state", "-j5"), output_of("", "", 1), VERDICT_FAILED, NULL, 0);
}

Test(slurm_judge, jobs_in_json)
{
    const char *file = "26.05/json";
    expect_shown_in(file, ARGV("squeue", "--json", "-j", "3"), {job_plain(3), SHOWN_LIVE});
    expect_shown_in(file, ARGV("squeue", "--json", "-j", "999"), {job_plain(999), SHOWN_ABSENT});
    expect_shown_in(file, ARGV("squeue", "-j", "1,999,5", "--json", "-t", "all"), {job_plain(1), SHOWN_ENDED},
                    {job_plain(999), SHOWN_ABSENT}, {job_plain(5), SHOWN_LIVE});
    expect_shown_in(file, ARGV("sacct", "--json", "-j", "4_1,1"), {job_task(4, 1), SHOWN_LIVE},
                    {job_plain(1), SHOWN_ENDED});
    expect_shown_in(file, ARGV("scontrol", "show", "job", "999", "--json"), {job_plain(999), SHOWN_ABSENT});
}

Test(slurm_judge, listings)
{
    expect_shown(ARGV("squeue", "--me"), {job_plain(5), SHOWN_LIVE}, {job_plain(9), SHOWN_LIVE},
                 {job_task(16, 2), SHOWN_LIVE}, {job_plain(12), SHOWN_LIVE}, {job_plain(1), SHOWN_UNSURE});
    expect_shown(ARGV("squeue", "--noheader", "-o", "%i %t", "-t", "all", "-u", "user1"),
                 {job_plain(2), SHOWN_ENDED}, {job_task(15, 1), SHOWN_ENDED}, {job_plain(4), SHOWN_LIVE});
    expect_shown(ARGV("scontrol", "-a", "show", "job"), {job_plain(3), SHOWN_ENDED},
                 {job_plain(6), SHOWN_LIVE}, {job_plain(21), SHOWN_LIVE});
}

Test(slurm_judge, a_name_does_not_pass_for_a_row_or_a_state)
{
    const char *rows = "                 5      main      x\n7 CD    user1 PD       0:00      1 (None)\n"
                       "                 6      main        F    user1  R       0:01      1 node1\n";
    expect_judged(ARGV("squeue", "-h"), output_of(rows, "", 0), VERDICT_DATA,
                  (const Showing[]){{job_plain(7), SHOWN_UNSURE}, {job_plain(6), SHOWN_LIVE}}, 2);
}

Test(slurm_judge, an_outage_is_never_data)
{
    Recording recording = slurm_recording("slurm/outage.jsonl");
    size_t failed = 0;
    for (size_t i = 0; i < recording.count; i++) {
        Classified call = classify_recorded(&SLURM_DIALECT, SLURM_VERSION, &recording.calls[i]);
        if (call.call.kind == CALL_WHOLE || call.call.kind == CALL_SLICED) {
            expect_judged(words_list(&call.argv), recording.calls[i].output, VERDICT_FAILED, NULL, 0);
            failed++;
        }
        classified_release(&call);
    }
    cr_expect_eq(failed, 24, "%zu", failed);
    recording_release(&recording);
}

Test(slurm_judge, errors_within_json_and_yaml)
{
    const char *const *json = ARGV("sacct", "--json", "-j", "5");
    const char *const *yaml = ARGV("squeue", "--yaml");
    expect_judged(json, output_of("{\n \"errors\": [{\n \"error_number\": 9003,\n", "", 0), VERDICT_DATA,
                  NULL, 0);
    expect_judged(json, output_of("{\"name\":\"\\\"error_number\\\": 1\"}", "", 0), VERDICT_DATA, NULL, 0);
    expect_judged(json, output_of("{\"errors\":[{\"error_number\":7000}]}", "", 0), VERDICT_FAILED, NULL, 0);
    expect_judged(yaml, output_of("%YAML 1.1\n!!str errors: !!seq []\n", "", 0), VERDICT_DATA, NULL, 0);
    expect_judged(yaml, output_of("%YAML 1.1\n  !!str error_number: !!int -1\n", "", 0), VERDICT_FAILED, NULL,
                  0);
}

Test(slurm_judge, other_wording_is_doubtful)
{
    expect_judged(ARGV("squeue", "-j", "5"), output_of("", "no job 5\n", 1), VERDICT_DOUBTFUL, NULL, 0);
    expect_judged(ARGV("squeue", "--only-job-state"), output_of("", "squeue: unrecognized option\n", 1),
                  VERDICT_DOUBTFUL, NULL, 0);
}
