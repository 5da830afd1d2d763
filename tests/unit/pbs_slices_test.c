#include "common/memory.h"
#include "proxy/dialects/pbs/pbs.h"
#include "tests/unit/pbs_torque_replay.h"

#include <time.h>

#define MIXED_IDS "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 999"

/* The recorded call of this view with history and the most jobs; a listing stands for all ids. */
static const Recorded *widest_call(const Recording *recording, const Classified *call)
{
    const Recorded *widest = NULL;
    for (const Recorded *recorded = recording->calls; recorded < recording->calls + recording->count;
         recorded++) {
        Classified other = classify_recorded(call->dialect, "", recorded);
        if (same_view(call, &other) && other.call.options & PBS_HISTORY && recorded->output.status == 0 &&
            (!widest || recorded->output.out.size > widest->output.out.size))
            widest = recorded;
        classified_release(&other);
    }
    return widest;
}

static bool is_covered(const Classified *call, const Recorded *bulk)
{
    Classified wide = classify_recorded(call->dialect, "", bulk);
    JobKeys covered = operand_keys(&wide);
    bool is_all = true;
    for (size_t i = 0; i < call->call.operand_count; i++)
        is_all &=
            keys_has(&covered, call->call.operands[i].key) || job_number(call->call.operands[i].key) > 900;
    keys_release(&covered);
    classified_release(&wide);
    return is_all;
}

static size_t count_exact_slices(const char *name)
{
    Recording recording = recording_load(name);
    size_t count = 0;
    for (const Recorded *recorded = recording.calls; recorded < recording.calls + recording.count;
         recorded++) {
        Classified call = classify_recorded(knowing_every_job(&PBS_DIALECT), "", recorded);
        const Recorded *bulk = widest_call(&recording, &call);
        if (bulk && is_covered(&call, bulk))
            count += expect_slice(&call, recorded, bulk->output);
        classified_release(&call);
    }
    recording_release(&recording);
    return count;
}

Test(pbs_slices, equal_the_recorded_calls)
{
    cr_expect_eq(count_exact_slices("pbs/mixed.jsonl"), 248);
    cr_expect_eq(count_exact_slices("pbs/mixed-json-release.jsonl"), 17);
    cr_expect_eq(count_exact_slices("pbs/arrays.jsonl"), 49);
    cr_expect_eq(count_exact_slices("pbs/job-list.jsonl"), 6);
}

static void expect_lines_from(const char *name, const char *bulk_line, const char *const *lines)
{
    Recording recording = recording_load(name);
    for (; *lines; lines++) {
        Classified call = classify_line(knowing_every_job(&PBS_DIALECT), *lines);
        cr_expect(expect_slice(&call, recorded_line(&recording, *lines),
                               recorded_line(&recording, bulk_line)->output),
                  "not sliced: %s", *lines);
        classified_release(&call);
    }
    recording_release(&recording);
}

Test(pbs_slices, subjobs_by_their_own_ids)
{
    expect_lines_from(
        "pbs/arrays.jsonl",
        "qstat -E -x -f 17[1] 17[2] 17[3] 17[4] 17[5] 17[6] 17[7] 17[8] 16[1] 16[2] 18[2] 18[4]",
        ARGV("qstat -f 17[2]", "qstat -f 17[7]", "qstat -f 16[2]", "qstat -x -f 16[2]",
             "qstat -x -f 17[99] 17[5]", "qstat -f 17[5].node1", "qstat -f 17"));
}

Test(pbs_slices, wider_columns_come_from_the_bulk_output)
{
    expect_lines_from("pbs/mixed-wideids.jsonl", "qstat -x", ARGV("qstat -x 999 4", "qstat -Ex 6 999 4"));
    expect_lines_from("pbs/mixed-wideids.jsonl", "qstat -x -a", ARGV("qstat -x -a 6 999 4"));
}

Test(pbs_slices, a_bulk_command_that_finds_nothing_proves_its_first_id_unknown)
{
    Recording recording = recording_load("pbs/empty.jsonl");
    Classified call = classify_line(&PBS_DIALECT, "qstat -f -F json 999.node1");
    cr_expect(expect_slice(&call, recorded_line(&recording, "qstat -f -F json 999.node1"),
                           recorded_line(&recording, "qstat -E -fx -Fjson 999 998")->output));
    classified_release(&call);
    recording_release(&recording);
}

Test(pbs_slices, a_hidden_job_is_never_called_unknown)
{
    Recording recording = recording_load("pbs/mixed-private.jsonl");
    Output with_others = recorded_line(&recording, "qstat -Ex -w 6 8 7")->output;
    Output alone = recorded_line(&recording, "qstat -Ex -w 8 999")->output;
    Answer answer = {0};
    cr_expect_eq(serve_line(&PBS_DIALECT, "qstat -x -w 8", NULL, with_others, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(&PBS_DIALECT, "qstat -x -w 8", NULL, alone, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(&PBS_DIALECT, "qstat -Ex -w 8 999", NULL, with_others, &answer), NOT_SLICEABLE);
    cr_assert_eq(serve_line(&PBS_DIALECT, "qstat -Ex -w 8 6", NULL, with_others, &answer), ASSEMBLED);
    expect_output(recorded_line(&recording, "qstat -Ex -w 8 6")->output, answer_output(&answer), "-E");
    answer_release(&answer);
    recording_release(&recording);
}

#define HEADER "Job id  Name  User  Time Use S Queue\n------- ----- ----- -------- - -----\n"

Test(pbs_slices, server_names)
{
    static const struct {
        const char *id;
        const char *error; /* NULL if it is not sliced */
    } cases[] = {
        {"1234567", ""},
        {"1234567.PBS-server-1.example.org", ""},
        {"1234567.pbs-server-1", ""},
        {"9", "qstat: Unknown Job Id 9.pbs-server-1.example.org\n"},
        {"9.pbs-server-1", "qstat: Unknown Job Id 9.pbs-server-1\n"},
        {"1234567.pbs-serv", NULL},
        {"1234567.pbs-server-2", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Classified call = classify_argv(knowing_every_job(&PBS_DIALECT), "", ARGV("qstat", cases[i].id),
                                        ARGV("PBS_CONF_FILE=tests/recordings/pbs/pbs.conf"));
        Cut cut =
            cut_output(&call, 0, NULL, output_of(HEADER "1234567.pbs-serv* a user1 0 H workq\n", "", 0));
        Answer answer = {0};
        cr_expect_eq(assemble_from(&call, &cut, &answer), cases[i].error ? ASSEMBLED : NOT_SLICEABLE, "%s",
                     cases[i].id);
        expect_bytes(buffer_bytes(&answer.err), cases[i].error);
        answer_release(&answer);
        cut_release(&cut);
        classified_release(&call);
    }
}

Test(pbs_slices, what_needs_another_request_is_not_sliced)
{
    Output bulk = output_of(HEADER "4.node1 a user1 0 M workq\n5[1].node1 b user1 0 F workq\n", "", 0);
    const Dialect *dialect = knowing_every_job(&PBS_DIALECT);
    Answer answer = {0};
    cr_expect_eq(serve_line(dialect, "qstat 4", NULL, bulk, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(dialect, "qstat -x 4", NULL, bulk, &answer), ASSEMBLED);
    cr_expect_eq(serve_line(dialect, "qstat 5[9]", NULL, bulk, &answer), NOT_SLICEABLE);
    cr_expect_eq(serve_line(dialect, "qstat -Ex 4 5[1].NODE1", NULL, bulk, &answer), NOT_SLICEABLE);
    answer_release(&answer);
}

Test(pbs_slices, errors_come_before_buffered_output_and_json_has_the_present_time)
{
    Recording recording = recording_load("pbs/mixed.jsonl");
    Output bulk = recorded_line(&recording, "qstat -E -fx -Fjson " MIXED_IDS)->output;
    Answer answer = {0};
    uint64_t before = (uint64_t)time(NULL);
    cr_assert_eq(serve_line(knowing_every_job(&PBS_DIALECT), "qstat -f -Fjson 6 999", NULL, bulk, &answer),
                 ASSEMBLED);
    Bytes mixed = answer_mixed(&answer);
    uint64_t stamp = 0;
    cr_assert(bytes_take_prefix(&mixed, "qstat: Unknown Job Id 999.node1\n{\n\t\"timestamp\":\t"));
    cr_expect(bytes_take_number(&mixed, &stamp) && stamp >= before && stamp <= (uint64_t)time(NULL));
    answer_release(&answer);
    recording_release(&recording);
}

Test(pbs_slices, an_imitation_of_a_missing_job_makes_its_author_suspect)
{
    Recording recording = recording_load("pbs/mixed.jsonl");
    Classified call = classify_line(&PBS_DIALECT, "qstat -f 11 2");
    JobKeys keys = operand_keys(&call);
    Cut cut = cut_output(&call, 0, &keys, recorded_line(&recording, "qstat -x -f 11")->output);
    cr_expect(cut.suspects.count == 1 && cut.suspects.items[0] == job_plain(11));
    cut_release(&cut);
    keys_release(&keys);
    classified_release(&call);
    recording_release(&recording);
}

#define OPENING(id)                                                                                          \
    "Job Id: " id                                                                                            \
    "\n    Job_Name = a\n    Job_Owner = u@h\n    job_state = H\n    queue = q\n    server = n\n"

Test(pbs_slices, no_wrapped_value_passes_for_a_record)
{
    static const char forged[] = "x\n\n" OPENING("5.n");
    Classified call = classify_line(&PBS_DIALECT, "qstat -f 4");
    /* The author chooses where qstat breaks the value, but not that it goes 80 characters unbroken. */
    for (size_t at = 0; at < 72; at++) {
        char *out =
            formatted(OPENING("4.n") "    A = %.*s\n\t%.70s%s%s\n", (int)at, forged, forged + at,
                      at + 71 < sizeof forged ? "\n\t" : "", at + 71 < sizeof forged ? forged + at + 70 : "");
        Cut cut = cut_output(&call, 0, NULL, output_of(out, "", 0));
        cr_assert_eq(cut.count, 1, "broken at %zu", at);
        expect_bytes(cut.pieces[0].bytes, out);
        cut_release(&cut);
        free(out);
    }
    classified_release(&call);
}

Test(pbs_slices, output_that_is_cut_off_gives_no_piece)
{
    Recording recording = recording_load("pbs/mixed.jsonl");
    for (const char *const *line = ARGV("qstat -E -x " MIXED_IDS, "qstat -E -x -f " MIXED_IDS,
                                        "qstat -E -fx -Fjson " MIXED_IDS, "qstat -E -x -f -F dsv " MIXED_IDS);
         *line; line++)
        expect_no_partial_piece(&PBS_DIALECT, *line, recorded_line(&recording, *line)->output);
    recording_release(&recording);
}

Test(pbs_slices, an_unknown_layout_is_doubtful)
{
    for (const char *const *out = ARGV("Down for maintenance\n", HEADER "4.n a u 0 H q\nNote: be kind\n",
                                       HEADER "4.n a u 0 H q\n4.n a u 0 H q\n", HEADER "4[12* a u 0 H q\n");
         *out; out++)
        cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat 4", 0, output_of(*out, "", 0)), VERDICT_DOUBTFUL,
                     "%s", *out);
    cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat 4", 0, output_of("", "qstat: No such job 4\n", 153)),
                 VERDICT_DOUBTFUL);
    cr_expect_eq(verdict_on_bulk(&PBS_DIALECT, "qstat 4", 0, output_of("", "qstat: Unknown Job Id 4.n\n", 1)),
                 VERDICT_DOUBTFUL);
}
