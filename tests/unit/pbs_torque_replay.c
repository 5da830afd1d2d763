#include "tests/unit/pbs_torque_replay.h"

#include "common/memory.h"

#include <string.h>

static const Dialect *wrapped;

static Assembly assemble_as_mine(const Invocation *invocation, const Call *call, Selection *selection,
                                 Answer *answer)
{
    bool *was_mine = memset(allocate(call->operand_count), true, call->operand_count);
    selection->was_mine = was_mine;
    Assembly assembly = wrapped->assemble(invocation, call, selection, answer);
    free(was_mine);
    return assembly;
}

const Dialect *knowing_every_job(const Dialect *dialect)
{
    static Dialect knowing;
    wrapped = dialect;
    knowing = *dialect;
    knowing.assemble = assemble_as_mine;
    return &knowing;
}

static Words split(const char *line)
{
    Words words = {0};
    for (Bytes rest = bytes_of(line), word; bytes_take_field(&rest, ' ', &word);)
        words_add_bytes(&words, word);
    return words;
}

Classified classify_line(const Dialect *dialect, const char *line)
{
    Words argv = split(line);
    Classified call = classify_argv(dialect, "", words_list(&argv), ARGV("PBS_CONF_FILE=/nonexistent"));
    words_release(&argv);
    return call;
}

const Recorded *recorded_line(const Recording *recording, const char *line)
{
    Words argv = split(line);
    const Recorded *recorded = recording_find(recording, "user1", words_list(&argv));
    cr_assert(recorded, "not recorded: %s", line);
    words_release(&argv);
    return recorded;
}

Assembly serve_line(const Dialect *dialect, const char *line, const JobKeys *keys, Output bulk,
                    Answer *answer)
{
    Classified call = classify_line(dialect, line);
    Cut cut = cut_output(&call, 0, keys, bulk);
    answer_release(answer);
    answer->streams = STREAMS_ONE_FILE;
    Assembly assembly = assemble_from(&call, &cut, answer);
    cut_release(&cut);
    classified_release(&call);
    return assembly;
}

Verdict verdict_on_bulk(const Dialect *dialect, const char *line, unsigned variant, Output bulk)
{
    Classified call = classify_line(dialect, line);
    Cut cut = cut_output(&call, variant, NULL, bulk);
    Verdict verdict = cut.verdict;
    cut_release(&cut);
    classified_release(&call);
    return verdict;
}

void expect_bulk_line(const Dialect *dialect, const char *line, unsigned variant, const char *expected)
{
    Classified call = classify_line(dialect, line);
    cr_assert_eq(call.call.kind, CALL_SLICED, "%s", line);
    JobKeys keys = operand_keys(&call);
    Words argv = bulk_argv(&call, variant, &keys);
    char *joined = words_joined(&argv);
    cr_expect_str_eq(joined, expected, "%s gives %s", line, joined);
    free(joined);
    words_release(&argv);
    keys_release(&keys);
    classified_release(&call);
}

void expect_judged(const Dialect *dialect, const Recorded *recorded, const char *shown)
{
    Classified call = classify_recorded(dialect, "", recorded);
    Judged judged = judge_output(&call, recorded->output);
    cr_expect_eq(judged.verdict, VERDICT_DATA, "%s", recorded->label);
    for (size_t i = 0; shown[i]; i++)
        cr_expect_eq("leaou"[judged_presence(&judged, job_plain(i))], shown[i], "%s: job %zu",
                     recorded->label, i);
    judged_release(&judged);
    classified_release(&call);
}

/* The timestamp in JSON is the time of the call. */
static Buffer without_timestamp(Bytes out)
{
    Buffer copy = {0};
    buffer_set(&copy, out);
    for (size_t i = bytes_find(out, "\"timestamp\":"); i < out.size && out.data[i] != ','; i++)
        if (out.data[i] >= '0' && out.data[i] <= '9')
            copy.data[i] = '#';
    return copy;
}

bool expect_slice(const Classified *call, const Recorded *recorded, Output bulk)
{
    Cut cut = cut_output(call, 0, NULL, bulk);
    cr_expect_eq(cut.verdict, VERDICT_DATA, "the bulk output for %s", recorded->label);
    Answer answer = {0};
    bool is_sliced = assemble_from(call, &cut, &answer) == ASSEMBLED;
    Buffer expected = without_timestamp(recorded->output.out);
    Buffer actual = without_timestamp(buffer_bytes(&answer.out));
    if (is_sliced)
        expect_output(((Output){buffer_bytes(&expected), recorded->output.err, recorded->output.status}),
                      ((Output){buffer_bytes(&actual), buffer_bytes(&answer.err), answer.status}),
                      recorded->label);
    buffer_release(&expected);
    buffer_release(&actual);
    answer_release(&answer);
    cut_release(&cut);
    return is_sliced;
}

void expect_no_partial_piece(const Dialect *dialect, const char *line, Output bulk)
{
    Classified call = classify_line(dialect, line);
    Cut whole = cut_output(&call, 0, NULL, bulk);
    cr_assert_gt(whole.count, 1);
    for (size_t size = 1; size < bulk.out.size && size < 3000; size += 7) {
        Cut cut = cut_output(&call, 0, NULL, (Output){.out = bytes_head(bulk.out, size)});
        for (size_t i = 0; cut.verdict == VERDICT_DATA && i < cut.count; i++)
            cr_expect(bytes_equal(cut.pieces[i].bytes, whole.pieces[i].bytes), "%s, cut at %zu", line, size);
        cut_release(&cut);
    }
    cr_expect_eq(verdict_on_bulk(dialect, line, 0, (Output){.out = bulk.out, .status = -1}), VERDICT_FAILED);
    cut_release(&whole);
    classified_release(&call);
}
