/*
 * `qstat -xml -j LIST`. The header is the first line alone, as a miss has another root element; the footer is
 * the rest of the document without its jobs and their scheduling messages.
 *
 * Those messages follow all the jobs, each with the numbers that it is about. Every such number becomes a
 * further piece of its job, tagged with the message's position, so an answer costs only its own jobs' bytes.
 */
#include "proxy/dialects/sge/sge.h"

#include "common/limits.h"

#include <inttypes.h>
#include <stdio.h>

#define JOBS_END "  </djob_info>\n"
#define MESSAGES_HOLDER "  <messages>\n    <element>\n"
#define MESSAGES_START "      <SME_message_list>\n"
#define MESSAGES_END "      </SME_message_list>\n"
#define MESSAGE_START "        <element>\n          <MES_job_number_list>\n"
#define MESSAGE_END "        </element>\n"
#define NUMBERS_END "          </MES_job_number_list>\n"

/* Adds lines up to and including `last`. False if the output ends first, or the text grows too long. */
static bool read_through(Reader *reader, const char *last, Buffer *text)
{
    for (Bytes line; text->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        buffer_add(text, line);
        if (bytes_is(line, last))
            return true;
    }
    return false;
}

static bool next_line_is(Reader *reader, const char *text)
{
    Bytes line;
    if (!reader_line(reader, &line))
        return false;
    reader_unread(reader);
    return bytes_is(line, text);
}

static JobKey take_key(Bytes *text, const char *tag)
{
    Bytes value;
    uint64_t number = 0;
    for (Bytes line; bytes_take_line(text, &line);)
        if (sge_xml_value(line, tag, &value) && sge_number(value, &number))
            return job_plain(number);
    return JOB_NONE;
}

/* Cluster Scheduler 9.2 retains ended jobs: each task has this status, and no list of waiting ones is left.
 */
static bool has_ended(Bytes record)
{
    if (!bytes_has(record, "<JAT_status>65536<"))
        return false;
    bool in_waiting_list = false;
    for (Bytes line, value; bytes_take_line(&record, &line);) {
        if (sge_starts_member(line))
            in_waiting_list = bytes_ends(line, "_h_ids>\n");
        if ((in_waiting_list && sge_xml_value(line, "RN_min", &value)) ||
            (sge_xml_value(line, "JAT_status", &value) && !bytes_is(value, "65536")))
            return false;
    }
    return true;
}

static bool cut_job(Bytes record, Cutting *cutting)
{
    Bytes rest = record;
    JobKey key = take_key(&rest, "JB_job_number");
    if (key == JOB_NONE || !cutting->wants(cutting, key))
        return false;
    cutting->record_count++;
    cutting->piece(cutting, &(Piece){.key = key, .job = key, .ended = has_ended(record), .bytes = record});
    return true;
}

static bool cut_message(Bytes message, size_t position, Cutting *cutting)
{
    Bytes numbers = bytes_head(message, bytes_find(message, NUMBERS_END));
    if (!bytes_starts(message, MESSAGE_START) || numbers.size == message.size)
        return false;
    char tag[24];
    snprintf(tag, sizeof tag, "%zu", position);
    Piece piece = {.tag = bytes_of(tag), .bytes = bytes_after(message, numbers.size)};
    while ((piece.key = piece.job = take_key(&numbers, "ULNG_value")) != JOB_NONE)
        if (cutting->has(cutting, piece.key))
            cutting->piece(cutting, &piece);
    return true;
}

static bool cut_messages(Reader *reader, Cutting *cutting, Buffer *text)
{
    for (size_t position = 0; !next_line_is(reader, MESSAGES_END); position++) {
        buffer_resize(text, 0);
        if (!read_through(reader, MESSAGE_END, text) || !cut_message(buffer_bytes(text), position, cutting))
            return false;
    }
    return read_through(reader, MESSAGES_END, text);
}

static bool cut_document(Reader *reader, Cutting *cutting, Buffer *text)
{
    Buffer *footer = &cutting->footer;
    if (!read_through(reader, "  <djob_info>\n", footer))
        return false;
    while (next_line_is(reader, "    <element>\n")) {
        buffer_resize(text, 0);
        if (!read_through(reader, "    </element>\n", text) || !cut_job(buffer_bytes(text), cutting))
            return false;
    }
    if (!cutting->record_count || !next_line_is(reader, JOBS_END))
        return false;
    for (Bytes line; footer->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        if (!bytes_is(line, MESSAGES_START))
            buffer_add(footer, line);
        else if (!bytes_ends(buffer_bytes(footer), MESSAGES_HOLDER) || !cut_messages(reader, cutting, text))
            return false;
    }
    return bytes_ends(buffer_bytes(footer), "</detailed_job_info>\n");
}

/* An outage exits 0 here, with a document of its own. */
static Verdict cut_by_root(Reader *reader, Cutting *cutting, Buffer *text)
{
    Bytes root;
    if (!reader_line(reader, &root))
        return VERDICT_FAILED;
    reader_unread(reader);
    if (bytes_has(root, "unication_error"))
        return VERDICT_FAILED;
    bool whole = false;
    if (bytes_starts(root, "<unknown_jobs"))
        whole = read_through(reader, "</unknown_jobs>\n", text);
    else if (bytes_starts(root, "<detailed_job_info"))
        whole = cut_document(reader, cutting, text);
    else
        return VERDICT_DOUBTFUL;
    Bytes more;
    if (reader_line(reader, &more))
        return VERDICT_DOUBTFUL;
    return whole ? VERDICT_DATA : VERDICT_FAILED;
}

Verdict sge_cut_xml_details(Reader *reader, Verdict (*judge_ending)(Ending), Cutting *cutting)
{
    Bytes declaration;
    if (reader_line(reader, &declaration))
        buffer_set(&cutting->header, declaration);
    Buffer text = {0};
    Verdict content = cut_by_root(reader, cutting, &text);
    buffer_release(&text);
    Verdict ending = judge_ending(reader_finish(reader));
    return ending == VERDICT_DATA || content == VERDICT_FAILED ? content : ending;
}

static void assemble_miss(const Call *call, Answer *answer)
{
    answer_out(answer, bytes_of("<unknown_jobs >\n"));
    for (size_t i = 0; i < call->operand_count; i++)
        answer_outf(answer, "    <ST_name>%.*s</ST_name>\n", BYTES_ARG(call->operands[i].typed));
    answer_out(answer, bytes_of("</unknown_jobs>\n"));
}

static void assemble_messages(const Selected *pieces, size_t count, Answer *answer)
{
    answer_out(answer, bytes_of(MESSAGES_START));
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &pieces[i].piece;
        if (i == 0 || !bytes_equal(piece->tag, pieces[i - 1].piece.tag))
            answer_out(answer, bytes_of(MESSAGE_START));
        answer_outf(answer,
                    "            <ulong_sublist>\n"
                    "              <ULNG_value>%" PRIu64 "</ULNG_value>\n"
                    "            </ulong_sublist>\n",
                    job_number(piece->key));
        if (i + 1 == count || !bytes_equal(piece->tag, pieces[i + 1].piece.tag))
            answer_out(answer, piece->bytes);
    }
    answer_out(answer, bytes_of(MESSAGES_END));
}

/* Prints the first `size` bytes of `rest`, and takes them. */
static void print_front(Bytes *rest, size_t size, Answer *answer)
{
    answer_out(answer, bytes_head(*rest, size));
    *rest = bytes_after(*rest, size);
}

Assembly sge_assemble_xml_details(const Call *call, Selection *selection, Answer *answer)
{
    Bytes frame = selection->footer;
    if (selection->count && !bytes_has(frame, JOBS_END))
        return NOT_SLICEABLE;
    answer_out(answer, selection->header);
    if (!selection->count) {
        assemble_miss(call, answer);
        return ASSEMBLED;
    }
    print_front(&frame, bytes_find(frame, JOBS_END), answer);
    size_t jobs = 0;
    for (; jobs < selection->count && !selection->pieces[jobs].piece.tag.size; jobs++)
        answer_out(answer, selection->pieces[jobs].piece.bytes);
    if (jobs < selection->count) {
        print_front(&frame, bytes_find(frame, MESSAGES_HOLDER) + sizeof MESSAGES_HOLDER - 1, answer);
        assemble_messages(selection->pieces + jobs, selection->count - jobs, answer);
    }
    answer_out(answer, frame);
    return ASSEMBLED;
}
