/*
 * For `scontrol show job 12_3` the controller sends all of array 12. So `scontrol show job 12` costs it no
 * more, and serves every task. Tasks that have not been split off share a record, from which theirs are made.
 */
#include "common/memory.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ranges.h"
#include "proxy/dialects/slurm/scontrol_records.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What %a gives in the shared record. Its last digit is what %b gives. */
#define NO_TASK "4294967294"
#define TASK_FIELD "ArrayTaskId="

enum { MOST_FOLDED_TASKS = 10000, DECIMAL = 10 };

typedef char Digits[sizeof "18446744073709551615"];

typedef struct {
    uint64_t number;
    Buffer folded;
    bool folded_has_ended;
    bool mine;
    /* The lowest task that has a record of its own, and its paths as if it had the array's number. */
    uint64_t sample_task;
    Buffer sample_paths;
} Array;

size_t scontrol_tasks_bulk(const Call *call, const JobKey *keys, Command *command)
{
    words_add_all(&command->args, &call->view);
    words_adopt(&command->args, formatted("%" PRIu64, job_number(keys[0])));
    words_add(&command->environment, "SLURM_BITSTR_LEN=0");
    return 1;
}

static void add_replacing(Buffer *result, Bytes text, const char *old, uint64_t number)
{
    while (text.size) {
        size_t kept = bytes_find(text, old);
        buffer_add(result, bytes_head(text, kept));
        text = bytes_after(text, kept);
        if (bytes_take_prefix(&text, old))
            buffer_add_number(result, number);
    }
}

static Bytes paths_of(Bytes record)
{
    Bytes rest = bytes_after(record, bytes_find(record, " WorkDir="));
    return bytes_after(rest, bytes_find(rest, " StdErr="));
}

static void note_sample(Array *array, const JobRecord *record)
{
    bool could_be_last_digit = record->id.index == 4;
    if (could_be_last_digit || (array->sample_paths.size && record->id.index >= array->sample_task))
        return;
    Digits raw;
    snprintf(raw, sizeof raw, "%" PRIu64, record->raw);
    array->sample_task = record->id.index;
    buffer_resize(&array->sample_paths, 0);
    add_replacing(&array->sample_paths, paths_of(buffer_bytes(&record->text)), raw, array->number);
}

/*
 * The lowest task whose paths are sure. The shared record looks the same for %a and %3a, so in releases that
 * expand widths only another task can show that there is none, or none wider than its own digits.
 */
static uint64_t first_sure_task(const Invocation *invocation, const Array *array)
{
    Bytes paths = paths_of(buffer_bytes(&array->folded));
    if (!slurm_has(invocation, SLURM_PADS_SHOWN_PATHS) || !bytes_has(paths, "4"))
        return 0;
    Buffer expected = {0};
    add_replacing(&expected, paths, NO_TASK, array->sample_task);
    bool matches = array->sample_paths.size && array->sample_task % DECIMAL != 4 &&
                   bytes_equal(buffer_bytes(&expected), buffer_bytes(&array->sample_paths));
    buffer_release(&expected);
    if (!matches)
        return UINT64_MAX;
    uint64_t first = 1;
    while (first * DECIMAL <= array->sample_task)
        first *= DECIMAL;
    return first == 1 ? 0 : first;
}

static void write_task(Bytes folded, uint64_t task, Buffer *text)
{
    size_t start = bytes_find(folded, TASK_FIELD) + strlen(TASK_FIELD);
    Bytes rest = bytes_after(folded, start);
    rest = bytes_after(rest, bytes_find(rest, " "));
    Bytes paths = paths_of(rest);
    buffer_add(text, bytes_head(folded, start));
    buffer_add_number(text, task);
    buffer_add(text, bytes_head(rest, rest.size - paths.size));
    add_replacing(text, paths, NO_TASK, task);
}

/* A task whose record cannot be made gets an empty one. False if the list is unknown or too long. */
static bool emit_folded(const Invocation *invocation, const Array *array, Cutting *cutting)
{
    Bytes folded = buffer_bytes(&array->folded);
    Bytes ranges = bytes_after(folded, bytes_find(folded, TASK_FIELD) + strlen(TASK_FIELD));
    uint64_t first_sure = first_sure_task(invocation, array);
    Buffer text = {0};
    size_t count = 0;
    for (NumberRange range; slurm_take_range(&ranges, &range) && range.last <= JOB_MAX_TASK;) {
        for (uint64_t task = range.first; task <= range.last && ++count <= MOST_FOLDED_TASKS;
             task += range.step) {
            buffer_resize(&text, 0);
            if (task >= first_sure)
                write_task(folded, task, &text);
            Piece piece = {
                .ended = array->folded_has_ended, .mine = array->mine, .bytes = buffer_bytes(&text)};
            slurm_emit(cutting, (SlurmId){ID_TASK, array->number, task}, array->number, &piece);
        }
    }
    buffer_release(&text);
    return count && count <= MOST_FOLDED_TASKS && (bytes_starts(ranges, " ") || bytes_starts(ranges, "%"));
}

/* False unless it is a sound record of the array. A task's raw id also takes a task after it: 18_1. */
static bool take_record(const Invocation *invocation, const JobRecord *record, Array *array, Cutting *cutting)
{
    if (!record->sound || record->id.number != array->number ||
        !cutting->wants(cutting, job_plain(array->number)))
        return false;
    array->mine = bytes_is(record->user, invocation->user);
    if (record->id.form == ID_FOLDED && !array->folded.size) {
        buffer_set(&array->folded, buffer_bytes(&record->text));
        array->folded_has_ended = record->ended;
        return true;
    }
    if (record->id.form != ID_TASK)
        return false;
    note_sample(array, record);
    Piece piece = {.ended = record->ended, .mine = array->mine, .bytes = buffer_bytes(&record->text)};
    slurm_emit(cutting, record->id, record->raw, &piece);
    return true;
}

Verdict scontrol_tasks_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting)
{
    bool one_line = call->options & SCONTROL_ONE_LINE;
    JobRecord record = {0};
    bool more = scontrol_read_record(reader, one_line, &record);
    uint64_t first_raw = record.raw;
    Array array = {.number = record.id.number};
    bool sound = true;
    bool ends_well = false;
    for (; more && first_raw; more = scontrol_read_record(reader, one_line, &record)) {
        sound = sound && take_record(invocation, &record, &array, cutting);
        ends_well = bytes_ends(buffer_bytes(&record.text), one_line ? "\n" : "\n\n");
        cutting->record_count++;
    }
    if (!sound || (array.folded.size && !emit_folded(invocation, &array, cutting))) {
        bool by_array = cutting->wants(cutting, job_plain(array.number));
        cutting->suspect(cutting, job_plain(by_array ? array.number : first_raw));
    }
    buffer_release(&record.text);
    buffer_release(&array.folded);
    buffer_release(&array.sample_paths);
    Ending ending = reader_finish(reader);
    buffer_add(&cutting->footer, ending.errors);
    return slurm_failed_with(ending, SLURM_UNKNOWN_JOB) ? VERDICT_DATA : slurm_finish(reader, ends_well);
}

Assembly scontrol_tasks_assemble(const Invocation *invocation, const Call *call, const Selection *selection,
                                 Answer *answer)
{
    if (selection->count > 1 || (selection->count && !selection->pieces[0].piece.bytes.size))
        return NOT_SLICEABLE;
    answer_err(answer, selection->footer);
    answer->status = selection->count ? 0 : 1;
    if (selection->count)
        answer_out(answer, selection->pieces[0].piece.bytes);
    else if (!bytes_ends(selection->footer, SLURM_UNKNOWN_JOB))
        (slurm_has(invocation, SLURM_DENIES_ON_STDERR) ? answer_errf : answer_outf)(
            answer, "Job %.*s not found\n", BYTES_ARG(call->operands[0].typed));
    return ASSEMBLED;
}
