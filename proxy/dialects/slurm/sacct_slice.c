/*
 * sacct is asked by id: without -j it leaves out jobs that were never eligible to run. A piece is one job's
 * row with the rows of its steps.
 */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/sacct.h"
#include "proxy/dialects/slurm/sacct_rows.h"
#include "proxy/dialects/slurm/states.h"
#include "proxy/dialects/slurm/verdict.h"

#include <string.h>

typedef struct {
    uint64_t raw;
    SlurmId id;
    bool id_is_cut;
    const SlurmState *state;
    bool has_live_step;
    bool has_measured_step;
    bool has_unreported_step;
    Buffer text;
} Record;

size_t sacct_bulk(const Call *call, const JobKey *keys, size_t key_count, Command *command)
{
    /* -o adds to the fields, so ours come first. */
    words_add(&command->args, "-o");
    words_add(&command->args, SACCT_KEY_FIELDS);
    for (size_t i = SACCT_VIEW_REST; i < call->view.count; i++)
        words_add(&command->args, call->view.items[i]);
    if (call->view.items[SACCT_VIEW_STYLE][0]) {
        words_add(&command->args, "-p");
        words_adopt(&command->args, formatted("--delimiter=%s", slurm_delimiter()));
    }
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

/* Reads "CANCELLED by 1001" and "CANCELLED+" too. */
static const SlurmState *state_in(Bytes field)
{
    field = bytes_head(field, bytes_find(field, " "));
    field = bytes_head(field, bytes_find(field, "+"));
    /* sacct prints no codes, so what is this short was cut. */
    return field.size > strlen("OOM") ? slurm_state_shown(field) : NULL;
}

static bool state_is(const SlurmState *state, const char *name)
{
    return state && strcmp(state->name, name) == 0;
}

/*
 * The end of a killed job is stored seconds before that of its steps. Until then they borrow its state and
 * show no usage. At a site that measures nothing, only a completed job looks like that for good.
 */
static bool is_half_filled(const Record *record)
{
    if (!slurm_state_is_final(record->state) || state_is(record->state, "NODE_FAIL"))
        return false;
    bool may_be_unmeasured = state_is(record->state, "COMPLETED") && !record->has_measured_step;
    return record->has_live_step || (record->has_unreported_step && !may_be_unmeasured);
}

static void emit_record(const Record *record, Cutting *cutting)
{
    if (!record->text.size)
        return;
    cutting->record_count++;
    if (record->id_is_cut) {
        cutting->suspect(cutting, job_plain(record->id.number));
        cutting->suspect(cutting, job_plain(record->raw));
        return;
    }
    Piece piece = {
        .ended = slurm_state_is_final(record->state) && !slurm_state_may_run_again(record->state),
        .lifetime = is_half_filled(record) ? KEEP_BRIEFLY : KEEP_USUAL,
        .bytes = buffer_bytes(&record->text),
    };
    slurm_emit(cutting, record->id, record->raw, &piece);
}

static bool begin_record(Record *record, const SacctRows *rows)
{
    *record = (Record){.state = state_in(rows->keys[SACCT_STATE]), .text = record->text};
    buffer_set(&record->text, buffer_bytes(&rows->text));
    Bytes raw = rows->keys[SACCT_RAW];
    Bytes id = rows->keys[SACCT_ID];
    if (!take_job_number(&raw, &record->raw) || raw.size || !slurm_take_id(&id, &record->id))
        return false;
    if (!id.size || record->id.form == ID_FOLDED)
        return true;
    /* A narrow column ends in a plus. Unless the number before it is whole, no job can be named. */
    record->id_is_cut = true;
    return bytes_is(id, record->id.form == ID_PLAIN ? "_+" : "+");
}

static bool add_step(Record *record, const SacctRows *rows)
{
    Bytes raw = rows->keys[SACCT_RAW];
    uint64_t number;
    if (!record->text.size || !take_job_number(&raw, &number) || number != record->raw)
        return false;
    const SlurmState *state = state_in(rows->keys[SACCT_STATE]);
    bool measured = rows->keys[SACCT_USAGE].size > 0;
    record->has_live_step |= state && !slurm_state_is_final(state);
    record->has_measured_step |= measured;
    record->has_unreported_step |=
        !measured && state == record->state && bytes_is(rows->keys[SACCT_EXIT], "0:0");
    buffer_add(&record->text, buffer_bytes(&rows->text));
    return record->text.size <= LIMIT_RECORD_BYTES;
}

static bool cut_records(SacctRows *rows, Cutting *cutting)
{
    Record record = {0};
    bool understood = true;
    for (RowOutcome outcome; understood && (outcome = sacct_read_row(rows)) != ROW_NONE_LEFT;) {
        if (outcome == ROW_MALFORMED) {
            understood = false;
        } else if (bytes_has(rows->keys[SACCT_RAW], ".")) {
            understood = add_step(&record, rows);
        } else {
            emit_record(&record, cutting);
            understood = begin_record(&record, rows);
        }
    }
    if (understood)
        emit_record(&record, cutting);
    buffer_release(&record.text);
    return understood;
}

Verdict sacct_cut(const Call *call, Reader *reader, Cutting *cutting)
{
    SacctRows rows = sacct_rows_of(call, reader);
    bool understood = sacct_read_header(&rows, &cutting->header) && cut_records(&rows, cutting);
    sacct_rows_release(&rows);
    Ending ending = reader_finish(reader);
    buffer_add(&cutting->footer, ending.errors);
    /* The same for every id, and tools that try sacct before scontrol ask it of each job. */
    if (slurm_failed_with(ending, SLURM_NO_ACCOUNTING))
        return VERDICT_DATA;
    return slurm_finish(reader, understood);
}

static Assembly assemble_json(const Invocation *invocation, const Call *call, Selection *selection,
                              Answer *answer)
{
    if (slurm_json_lacks_task(call, selection))
        return NOT_SLICEABLE;
    slurm_order_records(call, selection);
    return slurm_json_print(invocation, invocation->args, selection, answer);
}

Assembly sacct_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    if (call->options & SLURM_IN_JSON)
        return assemble_json(invocation, call, selection, answer);
    answer_err(answer, selection->footer);
    if (bytes_ends(selection->footer, SLURM_NO_ACCOUNTING)) {
        answer->status = 1;
        return ASSEMBLED;
    }
    slurm_order_records(call, selection);
    if (!(call->options & SACCT_NO_HEADER))
        answer_out(answer, selection->header);
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    return ASSEMBLED;
}
