/* Cuts a listing into jobs, and puts answers about ids together. The footer holds the ids' server name. */
#include "proxy/dialects/common.h"
#include "proxy/dialects/torque/torque.h"

/* Tables cut off longer ids without a mark. */
enum { NARROWEST_ID = 23 };

typedef struct {
    RecordSink sink;
    Cutting *cutting;
    const char *user;
    bool is_table;
    bool is_confused;
    Buffer server; /* ends in `*` if it may be cut off */
} Cutter;

size_t torque_bulk_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)variant, (void)keys;
    words_add_all(&command->args, &call->view);
    words_add(&command->args, "-t");
    /* Without wrapping, nothing tells another user's value from a whole record. */
    if (call->options == TORQUE_LONG_TABLE || call->options == TORQUE_UNWRAPPED) {
        words_add(&command->args, "-u");
        words_add(&command->args, invocation->user);
    }
    return key_count;
}

static void note_server(Cutter *cutter, const Record *record)
{
    Bytes server = record->id.server;
    Bytes noted = buffer_bytes(&cutter->server);
    bool was_cut_off = bytes_ends(noted, "*");
    noted.size -= was_cut_off;
    /* A job that came from another server keeps that name, and its number may be a local job's too. */
    cutter->is_confused |= !bytes_equal(bytes_head(server, noted.size), bytes_head(noted, server.size));
    if (noted.size && !(was_cut_off && server.size > noted.size))
        return;
    buffer_set(&cutter->server, server);
    if (cutter->is_table && row_word(record->bytes, 0).size >= NARROWEST_ID)
        buffer_add_char(&cutter->server, '*');
}

static void cut_record(RecordSink *sink, const Record *record)
{
    Cutter *cutter = (Cutter *)sink;
    Cutting *cutting = cutter->cutting;
    JobKey key = record->id.key;
    cutting->record_count++;
    note_server(cutter, record);
    if (!cutting->wants(cutting, key))
        return;
    cutter->is_confused |= !record->state || cutting->has(cutting, key);
    if (record->imitated.count)
        cutting->suspect(cutting, key);
    cutting->piece(cutting, &(Piece){
                                .key = key,
                                .job = key,
                                .ended = state_is(record->state, TORQUE_WORDING.ended_states),
                                .mine = bytes_is(record->owner, cutter->user),
                                .bytes = record->bytes,
                            });
}

Verdict torque_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting)
{
    (void)variant;
    Cutter cutter = {
        .sink = {.record = cut_record, .header = &cutting->header},
        .cutting = cutting,
        .user = invocation->user,
        .is_table = call->tabular,
    };
    bool is_understood = torque_record_reader(call)(reader, &cutter.sink) && !cutter.is_confused;
    Ending ending = reader_finish(reader);
    buffer_set(&cutting->footer, buffer_bytes(&cutter.server));
    buffer_release(&cutter.server);
    return judge_ending(&TORQUE_WORDING, ending, is_understood && ending.status == 0, NULL);
}

/* qstat also tries the long name of a short one. `printed` gets the name in its errors, if that is known. */
static bool resolve_server(Bytes server, Bytes typed, Bytes *printed)
{
    bool is_cut_off = bytes_ends(server, "*");
    Bytes known = bytes_head(server, server.size - is_cut_off);
    bool is_long_name =
        is_cut_off ? bytes_equal(bytes_head(typed, known.size), known) : bytes_equal(typed, known);
    *printed = !is_cut_off ? known : is_long_name ? typed : (Bytes){0};
    return !typed.size || is_long_name || bytes_equal(typed, short_host(known));
}

static bool is_sliceable(const Call *call, const Selection *selection)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        Bytes printed;
        if (!resolve_server(selection->footer, pbs_read_typed_id(call->operands[i].typed).server, &printed))
            return false;
        /* Another user's job may be missing from the listing and still be shown, or refused, by id. */
        if (!selection_has(selection, i) && !(printed.size && selection->was_mine && selection->was_mine[i]))
            return false;
    }
    return true;
}

static void write_jobs(const Call *call, const Selection *selection, Answer *answer)
{
    for (size_t i = 0; i < selection->count; i++) {
        const Selected *selected = &selection->pieces[i];
        /* The long table's header goes with the first request, whatever later ones find. */
        if (call->options == TORQUE_XML || (call->options == TORQUE_LONG_TABLE ? selected->operand : i) == 0)
            answer_out(answer, selection->header);
        answer_out(answer, selected->piece.bytes);
        if (call->options == TORQUE_XML)
            answer_out(answer, bytes_of("</Data>\n"));
    }
}

Assembly torque_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    (void)invocation;
    if (!is_sliceable(call, selection))
        return NOT_SLICEABLE;
    write_jobs(call, selection, answer);
    const JobMessage *unknown = TORQUE_WORDING.messages;
    for (size_t i = 0; i < call->operand_count; i++) {
        Bytes typed = call->operands[i].typed;
        Bytes server;
        if (selection_has(selection, i) ||
            !resolve_server(selection->footer, pbs_read_typed_id(typed).server, &server))
            continue;
        answer_errf(answer, "%s%.*s.%.*s%s", unknown->before, BYTES_ARG(short_host(typed)), BYTES_ARG(server),
                    unknown->after);
        answer->status = unknown->status;
    }
    return ASSEMBLED;
}
