/* A slice of the recorded bulk command equals the recorded real call. */
#include "tests/unit/slurm_support.h"

/* The cache believes an absence only of a job that it knows to be the user's, which these are not. */
static bool needs_unproven_absence(const Call *call)
{
    for (size_t i = 0; call->scope == SCOPE_USER && i < call->operand_count; i++)
        if (call->operands[i].key == job_plain(20))
            return true;
    return false;
}

static bool is_bulk(const Recorded *recorded)
{
    char *line = words_joined(&recorded->argv);
    bool ours =
        strstr(line, slurm_delimiter()) || strstr(line, "TRESUsageInTot") || strstr(line, "29,30,999");
    free(line);
    return ours || list_has(words_list(&recorded->environment), "SLURM_BITSTR_LEN=0");
}

static bool is_plainest_form(const Recorded *recorded)
{
    return !recorded->environment.count &&
           list_has(ARGV("-j", "show", "--json", "--only-job-state"), recorded->argv.items[1]);
}

/* Adds the ids of a call without options to `unsliced` if it has to be cached whole. */
static bool check_slice(const Recording *recording, const char *version, const Recorded *recorded,
                        Buffer *unsliced)
{
    Classified call = classify_recorded(&SLURM_DIALECT, version, recorded);
    bool sliced = call.call.kind == CALL_SLICED && !is_bulk(recorded) && !needs_unproven_absence(&call.call);
    if (sliced) {
        JobKeys keys = operand_keys(&call);
        bool is_scontrol_task =
            call.call.scope == SCOPE_IDS && strcmp(call.invocation.command, "scontrol") == 0;
        Cut cut = cut_output(&call, 0, is_scontrol_task ? &keys : NULL, slurm_bulk_output(recording, &call));
        keys_release(&keys);
        Answer answer = {0};
        sliced = assemble_from(&call, &cut, &answer) == ASSEMBLED;
        if (sliced)
            expect_output(recorded->output, answer_output(&answer), recorded->label);
        else if (is_plainest_form(recorded))
            buffer_printf(unsliced, " %s", recorded->argv.items[recorded->argv.count - 1]);
        answer_release(&answer);
        cut_release(&cut);
    }
    classified_release(&call);
    return sliced;
}

/* Sets the number after each `key` to zeros, as it changed while the calls were recorded. */
static void stop_clock(Bytes text, const char *key)
{
    while ((text = bytes_after(text, bytes_find(text, key))).size) {
        text = bytes_after(text, strlen(key));
        memset((char *)text.data, '0', strspn(text.data, "0123456789"));
    }
}

static void check_recording(const char *name, size_t slices, const char *expected_unsliced)
{
    Recording recording = slurm_recording(name);
    Buffer unsliced = {0};
    size_t sliced = 0;
    for (size_t i = 0; i < recording.count; i++) {
        stop_clock(recording.calls[i].output.out, "\"suspended\": ");
        stop_clock(recording.calls[i].output.out,
                   "\"last_update\": {\n    \"set\": true,\n    \"infinite\": false,\n    \"number\": ");
    }
    for (size_t i = 0; i < recording.count; i++)
        sliced += check_slice(&recording, slurm_version_of(name), &recording.calls[i], &unsliced);
    cr_expect_eq(sliced, slices, "%zu calls were sliced", sliced);
    expect_bytes(buffer_bytes(&unsliced), expected_unsliced);
    buffer_release(&unsliced);
    recording_release(&recording);
}

Test(slurm_slice, squeue)
{
    check_recording("slurm/squeue.jsonl", 125, " 16 9_99 999_1 9_3,9_5 9_3,9");
    check_recording("slurm/26.05/squeue.jsonl", 144, " 16 9_99 999_1 9_3,9_5 9_3,9 9 11 16");
}

Test(slurm_slice, sacct)
{
    check_recording("slurm/sacct.jsonl", 99, "");
    check_recording("slurm/26.05/sacct.jsonl", 99, "");
}

Test(slurm_slice, scontrol)
{
    check_recording("slurm/scontrol.jsonl", 11, " 5 6 7 8 15");
    check_recording("slurm/26.05/scontrol.jsonl", 11, " 5 6 7 8 15");
}

Test(slurm_slice, scontrol_gives_every_task_from_one_call_for_its_array)
{
    check_recording("slurm/tasks.jsonl", 10, " 5_1 19_2");
    check_recording("slurm/26.05/tasks.jsonl", 9, " 13_3 5_1 19_2");
}

Test(slurm_slice, a_named_cluster)
{
    check_recording("slurm/clusters.jsonl", 11, "");
    check_recording("slurm/26.05/clusters.jsonl", 11, "");
}

Test(slurm_slice, json)
{
    check_recording("slurm/26.05/json.jsonl", 9, " 4_3 --json");
}

typedef struct {
    Recording recording;
    Classified call;
    Output bulk;
    Cut cut;
} Scene;

static Scene scene_of(const char *name, const char *const *argv)
{
    Scene scene = {.recording = slurm_recording(name), .call = slurm_call(argv)};
    scene.bulk = slurm_bulk_output(&scene.recording, &scene.call);
    scene.cut = cut_output(&scene.call, 0, NULL, scene.bulk);
    cr_assert_eq(scene.cut.verdict, VERDICT_DATA);
    return scene;
}

static void scene_release(Scene *scene)
{
    cut_release(&scene->cut);
    classified_release(&scene->call);
    recording_release(&scene->recording);
}

static const Piece *piece_about(const Cut *cut, JobKey job)
{
    for (size_t i = 0; i < cut->count; i++)
        if (cut->pieces[i].job == job)
            return &cut->pieces[i];
    return NULL;
}

static Verdict verdict_of_cut(const Classified *call, Output output)
{
    Cut cut = cut_output(call, 0, NULL, output);
    Verdict verdict = cut.verdict;
    cut_release(&cut);
    return verdict;
}

Test(slurm_slice, a_task_is_filed_under_both_of_its_numbers)
{
    Scene scene = scene_of("slurm/squeue.jsonl", ARGV("squeue", "-j", "5"));
    const Piece *by_array = piece_about(&scene.cut, job_task(15, 1));
    const Piece *by_raw_id = piece_about(&scene.cut, job_plain(17));
    cr_assert(by_array && by_raw_id);
    cr_expect(by_array->key == job_plain(15) && by_array->alias == job_plain(17) && by_array->ended);
    cr_expect(by_raw_id->key == job_plain(17) && by_raw_id->alias == job_plain(15) && by_raw_id->ended);
    /* Task 16_1 is waiting, yet this output lacks its raw id. So none may count as the user's. */
    cr_expect_null(piece_about(&scene.cut, job_plain(18)));
    cr_expect(by_array->mine && !by_raw_id->mine);
    cr_expect_not(piece_about(&scene.cut, job_plain(13))->ended, "a folded row is not the whole array");
    scene_release(&scene);
}

Test(slurm_slice, the_date_of_a_long_list_comes_after_the_error_in_a_pipe)
{
    Classified call = slurm_call(ARGV("squeue", "-l", "-j", "999"));
    char *bulk = formatted("Fri Dec 25 17:49:01 2026\nJOBID JOBID ST%s   JOBID\n", slurm_delimiter());
    Cut cut = cut_output(&call, 0, NULL, output_of(bulk, "", 0));
    Answer answer = {.streams = STREAMS_ONE_FILE};
    cr_assert_eq(assemble_from(&call, &cut, &answer), ASSEMBLED);
    expect_bytes(answer_mixed(&answer),
                 "slurm_load_jobs error: Invalid job id specified\nFri Dec 25 17:49:01 2026\n");
    answer_release(&answer);
    cut_release(&cut);
    free(bulk);
    classified_release(&call);
}

static void expect_row(const char *state, const char *filter, const char *expected)
{
    Classified call = slurm_call(ARGV("squeue", "-h", "-o", "%i", "-j", "5", filter));
    char *bulk = formatted("JOBID JOBID ST%sJOBID\n5 5 %s%s5\n", slurm_delimiter(), state, slurm_delimiter());
    Cut cut = cut_output(&call, 0, NULL, output_of(bulk, "", 0));
    Answer answer = {0};
    cr_expect_eq(assemble_from(&call, &cut, &answer), expected ? ASSEMBLED : NOT_SLICEABLE, "%s", state);
    expect_output(output_of(expected ? expected : "", "", 0), answer_output(&answer), state);
    answer_release(&answer);
    cut_release(&cut);
    free(bulk);
    classified_release(&call);
}

Test(slurm_slice, states_that_hide_another)
{
    expect_row("CG", NULL, "5\n");
    expect_row("CG", "-tR", "");
    expect_row("CG", "-tcompleting", "5\n");
    expect_row("CG", "-tRQ", NULL);
    expect_row("RV", NULL, NULL);
    expect_row("NEW", NULL, NULL);
    expect_row("NEW", "-tall", "5\n");
}

Test(slurm_slice, imitated_records_and_their_authors_are_suspect)
{
    const char *const *const calls[] = {ARGV("scontrol", "show", "job", "1"),
                                        ARGV("scontrol", "-o", "show", "job", "1")};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        Scene scene = scene_of("slurm/scontrol.jsonl", calls[i]);
        const uint64_t touched[] = {5, 6, 7, 20};
        for (size_t j = 0; j < COUNT_OF(touched); j++)
            cr_expect(keys_has(&scene.cut.suspects, job_plain(touched[j])), "job %d", (int)touched[j]);
        cr_expect_not(keys_has(&scene.cut.suspects, job_plain(1)));
        cr_expect(piece_about(&scene.cut, job_plain(1))->mine &&
                  piece_about(&scene.cut, job_plain(1))->ended);
        scene_release(&scene);
    }
}

#define RECORD(id, user)                                                                                     \
    "JobId=" id " JobName=a\n   UserId=" user "(1) \n   JobState=RUNNING \n   Command=b\n   WorkDir=/\n\n"

Test(slurm_slice, a_flawless_imitation_is_caught_as_a_duplicate)
{
    Classified call = slurm_call(ARGV("scontrol", "show", "job", "5"));
    const char *dump = RECORD("4", "user2") RECORD("5", "user1") RECORD("6", "user2") RECORD("5", "user1");
    Cut cut = cut_output(&call, 0, NULL, output_of(dump, "", 0));
    cr_expect(keys_has(&cut.suspects, job_plain(5)));
    cr_expect_not(keys_has(&cut.suspects, job_plain(4)));
    cr_expect_not(piece_about(&cut, job_plain(4))->mine);
    cr_expect_eq(cut.cutting.record_count, 4);
    cut_release(&cut);
    cr_expect_eq(verdict_of_cut(&call, output_of("No jobs in the system\n", "", 0)), VERDICT_DATA);
    classified_release(&call);
}

Test(slurm_slice, a_killed_job_is_kept_briefly_until_its_steps_are_stored)
{
    Recording recording = slurm_recording("slurm/killed.jsonl");
    Classified call = slurm_call(ARGV("sacct", "-Pnbj", "23"));
    for (size_t i = 0; i < recording.count; i++) {
        Cut cut = cut_output(&call, 0, NULL, recording.calls[i].output);
        cr_expect_eq(piece_about(&cut, job_plain(23))->lifetime, i == 0 ? KEEP_BRIEFLY : KEEP_USUAL);
        cr_expect_eq(piece_about(&cut, job_plain(1))->lifetime, KEEP_USUAL);
        cut_release(&cut);
    }
    classified_release(&call);
    recording_release(&recording);
}

Test(slurm_slice, a_task_whose_id_is_cut_makes_its_array_suspect)
{
    Classified call = slurm_call(ARGV("sacct", "-o", "jobid", "-j", "12345678"));
    Cut cut = cut_output(&call, 0, NULL,
                         output_of("JobIDRaw     JobID        State Ex TR JobID        \n"
                                   "------------ ------------ ----- -- -- ------------ \n"
                                   "12345699     12345678_10+ RUNN+ 0+    12345678_10+ \n",
                                   "", 0));
    cr_expect_eq(cut.verdict, VERDICT_DATA);
    cr_expect(keys_has(&cut.suspects, job_plain(12345678)) && keys_has(&cut.suspects, job_plain(12345699)));
    cut_release(&cut);
    classified_release(&call);
}

Test(slurm_slice, a_site_without_accounting_gets_one_answer_for_every_id)
{
    Output refusal = output_of("", "Slurm accounting storage is disabled\n", 1);
    Classified call = slurm_call(ARGV("sacct", "-j", "5"));
    Cut cut = cut_output(&call, 0, NULL, refusal);
    Answer answer = {0};
    cr_assert_eq(assemble_from(&call, &cut, &answer), ASSEMBLED);
    expect_output(refusal, answer_output(&answer), "sacct");
    answer_release(&answer);
    cut_release(&cut);
    classified_release(&call);
}

Test(slurm_slice, output_that_is_empty_or_cut_off_is_never_data)
{
    const char *const *const calls[] = {ARGV("squeue", "-j", "5"), ARGV("sacct", "-j", "5"),
                                        ARGV("sacct", "-Pbj", "5"), ARGV("scontrol", "show", "job", "5")};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        char *name = formatted("slurm/%s.jsonl", calls[i][0]);
        Scene scene = scene_of(name, calls[i]);
        Output torn = {.out = bytes_head(scene.bulk.out, scene.bulk.out.size - 3)};
        cr_expect_eq(verdict_of_cut(&scene.call, torn), VERDICT_DOUBTFUL, "%s", name);
        cr_expect_eq(verdict_of_cut(&scene.call, (Output){0}), VERDICT_DOUBTFUL, "%s", name);
        cr_expect_eq(verdict_of_cut(&scene.call, (Output){.out = scene.bulk.out, .status = -1}),
                     VERDICT_FAILED);
        Output hung = output_of("", "slurm_load_jobs error: Socket timed out on send/recv operation\n", 1);
        cr_expect_eq(verdict_of_cut(&scene.call, hung), VERDICT_FAILED, "%s", name);
        scene_release(&scene);
        free(name);
    }
}
