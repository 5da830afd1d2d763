/* `scontrol show job` takes one id or none, so its only bulk form has everybody's jobs. */
#include "common/memory.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/scontrol_records.h"
#include "proxy/dialects/slurm/verdict.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char NO_JOBS[] = "No jobs in the system\n";

/* What the records that have been read so far say of the next. */
typedef struct {
    uint64_t last_raw;
    uint64_t last_number;
    bool after_forgery;
} Neighbour;

static bool says_not_found(Bytes text)
{
    return bytes_starts(text, "Job ") && bytes_ends(text, " not found\n");
}

/* Each record of a listing, or all of them as one for the job that was named. */
static Presence report_records(const Call *call, Reader *reader, Judging *judging)
{
    JobRecord record = {0};
    Presence together = SHOWN_UNSURE;
    while (scontrol_read_record(reader, call->options & SCONTROL_ONE_LINE, &record)) {
        if (together == SHOWN_UNSURE && says_not_found(buffer_bytes(&record.text)))
            together = SHOWN_ABSENT;
        if (!record.raw)
            continue;
        together = record.ended && together != SHOWN_LIVE ? SHOWN_ENDED : SHOWN_LIVE;
        bool ended = record.ended && record.id.form != ID_FOLDED;
        if (!call->operand_count)
            judging->shows(judging, slurm_id_key(record.id), ended ? SHOWN_ENDED : SHOWN_LIVE);
    }
    buffer_release(&record.text);
    return together;
}

/* An unknown job gives an empty list, with status 0. */
static Verdict judge_json(const Call *call, Reader *reader, Judging *judging)
{
    Sightings seen = {0};
    Verdict verdict = slurm_json_judge(reader, &seen);
    sightings_report(&seen, call, SHOWN_ABSENT, judging);
    return verdict;
}

Verdict scontrol_judge(const Call *call, Reader *reader, Judging *judging)
{
    if (call->options & SLURM_IN_JSON)
        return judge_json(call, reader, judging);
    Presence presence =
        call->options & SCONTROL_SHOWS_JOBS ? report_records(call, reader, judging) : SHOWN_UNSURE;
    Verdict verdict = slurm_judge_unread(reader);
    Ending ending = reader_finish(reader);
    if (slurm_failed_with(ending, SLURM_UNKNOWN_JOB) ||
        ((presence == SHOWN_ABSENT || says_not_found(ending.errors)) && slurm_failed_with(ending, ""))) {
        verdict = VERDICT_DATA;
        presence = SHOWN_ABSENT;
    }
    if (call->operand_count)
        judging->shows(judging, call->operands[0].job, presence);
    return verdict;
}

size_t scontrol_bulk(const Call *call, const JobKey *keys, size_t key_count, Command *command)
{
    if (call->scope == SCOPE_IDS)
        return scontrol_tasks_bulk(call, keys, command);
    words_add_all(&command->args, &call->view);
    return key_count;
}

static void suspect_numbers(Cutting *cutting, uint64_t raw, uint64_t number)
{
    if (raw)
        cutting->suspect(cutting, job_plain(raw));
    if (number != raw)
        cutting->suspect(cutting, job_plain(number));
}

/* A false record has cut short the one before it, and may have left its own end to the one after it. */
static void cut_record(const JobRecord *record, const char *user, Neighbour *neighbour, Cutting *cutting)
{
    JobKey own = job_plain(record->raw);
    /* An array's own number is also the key of its tasks, and a leader's that of its components. */
    bool alone_in_key = record->id.form == ID_PLAIN || record->id.number != record->raw;
    bool forged =
        !record->sound || (alone_in_key && cutting->wants(cutting, own) && cutting->has(cutting, own));
    if (forged)
        suspect_numbers(cutting, neighbour->last_raw, neighbour->last_number);
    if (forged || neighbour->after_forgery) {
        suspect_numbers(cutting, record->raw, record->id.number);
    } else {
        char tag[sizeof "4294967295+"] = "";
        if (record->id.form == ID_COMPONENT)
            snprintf(tag, sizeof tag, "+%" PRIu32, (uint32_t)record->id.index);
        Piece piece = {.ended = record->ended,
                       .mine = bytes_is(record->user, user),
                       .tag = bytes_of(tag),
                       .bytes = buffer_bytes(&record->text)};
        slurm_emit(cutting, record->id, record->raw, &piece);
    }
    *neighbour = (Neighbour){record->raw, record->id.number, forged};
}

Verdict scontrol_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting)
{
    if (call->scope == SCOPE_IDS)
        return scontrol_tasks_cut(invocation, call, reader, cutting);
    JobRecord record = {0};
    Neighbour neighbour = {0};
    bool one_line = call->options & SCONTROL_ONE_LINE;
    bool more = scontrol_read_record(reader, one_line, &record);
    bool empty = bytes_is(buffer_bytes(&record.text), NO_JOBS);
    bool begins_well = record.raw != 0;
    bool ends_well = false;
    for (; more && begins_well; more = scontrol_read_record(reader, one_line, &record)) {
        cut_record(&record, invocation->user, &neighbour, cutting);
        ends_well = bytes_ends(buffer_bytes(&record.text), one_line ? "\n" : "\n\n");
        cutting->record_count++;
    }
    buffer_release(&record.text);
    buffer_add(&cutting->footer, reader_finish(reader).errors);
    return slurm_finish(reader, empty || ends_well);
}

/* Unlike these, the tasks of an array come in another order when the array is named. */
static bool are_components_in_order(const Selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        Bytes tag = selection->pieces[i].piece.tag;
        uint64_t offset;
        if (!bytes_take_prefix(&tag, "+") || !bytes_take_number(&tag, &offset) || offset != i)
            return false;
    }
    return true;
}

/* For a job that is named, scontrol gives 0 as the time of the last update. */
static Assembly assemble_json(const Invocation *invocation, Selection selection, Answer *answer)
{
    static const char NUMBER[] = "\"number\": ";
    Bytes rest = bytes_after(selection.footer, bytes_find(selection.footer, "\n  \"last_update\": {"));
    rest = bytes_after(rest, bytes_find(rest, NUMBER));
    if (selection.count != 1 || !bytes_take_prefix(&rest, NUMBER))
        return NOT_SLICEABLE;
    Bytes head = bytes_head(selection.footer, selection.footer.size - rest.size);
    char *footer =
        formatted("%.*s0%.*s", BYTES_ARG(head), BYTES_ARG(bytes_after(rest, bytes_find(rest, "\n"))));
    selection.footer = bytes_of(footer);
    Assembly assembly = slurm_json_print(invocation, invocation->args, &selection, answer);
    free(footer);
    return assembly;
}

Assembly scontrol_assemble(const Invocation *invocation, const Call *call, Selection *selection,
                           Answer *answer)
{
    if (call->options & SLURM_IN_JSON)
        return assemble_json(invocation, *selection, answer);
    if (call->scope == SCOPE_IDS)
        return scontrol_tasks_assemble(invocation, call, selection, answer);
    if (selection->count > 1 && !are_components_in_order(selection))
        return NOT_SLICEABLE;
    answer_err(answer, selection->footer);
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    if (!selection->count) {
        answer_err(answer, bytes_of(SLURM_UNKNOWN_JOB));
        answer->status = 1;
    }
    return ASSEMBLED;
}
