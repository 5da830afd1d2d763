/*
 * One squeue for all of the user's jobs in every state serves every list of ids and of states. Each row gets
 * a key in front of the caller's format: its raw id, its id and its state. The key becomes the piece's tag.
 */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/delimiter.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/squeue.h"
#include "proxy/dialects/slurm/verdict.h"

#include <string.h>

size_t squeue_bulk(const Invocation *invocation, const Call *call, const JobKey *keys, size_t key_count,
                   Command *command)
{
    const char *option = call->view.items[SQUEUE_VIEW_OPTION];
    const char *format = call->view.items[SQUEUE_VIEW_FORMAT];
    /* -j shows jobs in hidden partitions, which -u does only with -a. */
    const char *const by_user[] = {"-a", "-t", "all", "-u", invocation->user, option, NULL};
    const char *const by_id[] = {"-t", "all", option, NULL};
    for (const char *const *word = call->scope == SCOPE_IDS ? by_id : by_user; *word; word++)
        words_add(&command->args, *word);
    if (strcmp(option, "-O") == 0)
        words_adopt(&command->args,
                    formatted("jobid:0 ,jobarrayid:0 ,statecompact:0%s,%s", slurm_delimiter(), format));
    else
        words_adopt(&command->args, formatted("%%A %%i %%t%s%s", slurm_delimiter(), format));
    for (size_t i = SQUEUE_VIEW_REST; i < call->view.count; i++)
        words_add(&command->args, call->view.items[i]);
    if (call->scope != SCOPE_IDS)
        return key_count;
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, squeue_state_query_size(key_count));
}

bool squeue_read_key(Bytes text, RowKey *key)
{
    Bytes id;
    Bytes state;
    if (!take_job_number(&text, &key->raw) || !bytes_take_word(&text, &id) || !bytes_take_word(&text, &state))
        return false;
    key->state = slurm_state_shown(state);
    return slurm_take_id(&id, &key->id) && (!id.size || key->id.form == ID_FOLDED);
}

/* Reads up to the next line with a key. False at the end, and for a row that is cut off or endless. */
static bool read_row(Reader *reader, Buffer *row)
{
    buffer_resize(row, 0);
    for (Bytes line; row->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        if (row->size && bytes_has(line, slurm_delimiter())) {
            reader_unread(reader);
            break;
        }
        buffer_add(row, line);
    }
    return row->size <= LIMIT_RECORD_BYTES && bytes_ends(buffer_bytes(row), "\n");
}

static bool cut_header(const Invocation *invocation, Reader *reader, Buffer *row, Buffer *header)
{
    SqueueRequest request = squeue_request_of(invocation);
    Bytes text;
    for (size_t left = squeue_lines_above_header(&request); left > 0 && reader_line(reader, &text); left--)
        buffer_add(header, text);
    if (!read_row(reader, row))
        return false;
    Bytes key;
    text = buffer_bytes(row);
    if (!slurm_take_field(&text, slurm_delimiter(), &key) || !bytes_starts(key, "JOBID "))
        return false;
    buffer_add(header, text);
    return true;
}

static bool cut_row(const Call *call, Bytes row, Cutting *cutting)
{
    Piece piece = {.mine = call->scope == SCOPE_USER, .bytes = row};
    RowKey key;
    if (!slurm_take_field(&piece.bytes, slurm_delimiter(), &piece.tag) || !squeue_read_key(piece.tag, &key))
        return false;
    piece.ended = slurm_state_is_final(key.state);
    slurm_emit(cutting, key.id, key.raw, &piece);
    cutting->record_count++;
    return true;
}

Verdict squeue_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting)
{
    Buffer row = {0};
    bool understood = cut_header(invocation, reader, &row, &cutting->header);
    while (understood && read_row(reader, &row))
        understood = cut_row(call, buffer_bytes(&row), cutting);
    understood &= row.size == 0;
    buffer_release(&row);
    /* Warnings, such as one about the format, come before the header of every answer. */
    Ending ending = reader_finish(reader);
    buffer_add(&cutting->footer, ending.errors);
    if (call->scope == SCOPE_IDS && slurm_failed_silently(ending))
        return VERDICT_FAILED;
    return slurm_finish(reader, understood);
}
