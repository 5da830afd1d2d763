/*
 * `qstat -j LIST` as text: records with no header or footer. Unknown ids are dropped silently unless all are
 * unknown. The view's header holds the line that says so, once a bulk command has shown it.
 */
#include "proxy/dialects/sge/sge.h"

#include "common/limits.h"
#include "common/memory.h"

#define MISS_PREFIX "Following jobs do not exist"
enum { MOST_IDS_IN_A_MISS = 100 };

/* Environments and arguments are printed raw, so these fields are counted to tell a record from a fake. */
typedef enum { FIELD_OWNER, FIELD_NAME, FIELD_TYPE, FIELD_SCRIPT, FIELD_ENVIRONMENT, FIELD_OTHER } Field;
static const char *const FIELD_LABELS[] = {"owner:", "job_name:", "job_type:", "script_file:", "env_list:"};

typedef struct {
    JobKey key;
    unsigned counts[FIELD_OTHER];
    bool mine;
    /* Where ended jobs are retained, a record has a count of waiting tasks and a line for each other task. */
    bool has_none_waiting;
    bool has_live_task;
} Record;

typedef struct {
    Cutting *cutting;
    const char *user;
    bool has_type_field;
    bool retains_jobs;
    Buffer text;
    Record record;
    JobKey last_wanted;
} Cutter;

static void note_state(Record *record, Bytes line)
{
    if (bytes_take_prefix(&line, "pending_tasks:"))
        record->has_none_waiting = bytes_is(bytes_trim(line), "0");
    else if (bytes_starts(line, "job_state "))
        record->has_live_task |= !bytes_ends(line, ": f\n");
}

static void count_field(Cutter *cutter, Bytes line)
{
    if (cutter->retains_jobs)
        note_state(&cutter->record, line);
    for (size_t field = 0; field < COUNT_OF(FIELD_LABELS); field++) {
        if (line.data[0] != FIELD_LABELS[field][0] || !bytes_take_prefix(&line, FIELD_LABELS[field]))
            continue;
        cutter->record.counts[field]++;
        if (field == FIELD_OWNER)
            cutter->record.mine = bytes_is(bytes_trim(line), cutter->user);
        return;
    }
}

static bool is_intact(const Cutter *cutter)
{
    const unsigned *counts = cutter->record.counts;
    /* One of these two follows the raw fields, so a record that a fake cut short lacks it. */
    Field closing = cutter->has_type_field ? FIELD_TYPE : FIELD_SCRIPT;
    return counts[FIELD_OWNER] == 1 && counts[FIELD_NAME] == 1 && counts[closing] == 1 &&
           counts[FIELD_ENVIRONMENT] <= 1;
}

/* False if the output starts with a job that nobody asked for. */
static bool close_record(Cutter *cutter)
{
    Cutting *cutting = cutter->cutting;
    JobKey key = cutter->record.key;
    bool wanted = cutting->wants(cutting, key);
    bool repeated = wanted && cutting->has(cutting, key);
    cutting->record_count++;
    if (!wanted && cutter->last_wanted == JOB_NONE)
        return false;
    if (!wanted || repeated)
        cutting->suspect(cutting, cutter->last_wanted);
    if (!wanted)
        return true;

    if (repeated || !is_intact(cutter))
        cutting->suspect(cutting, key);
    else
        cutting->piece(cutting,
                       &(Piece){.key = key,
                                .job = key,
                                .ended = cutter->record.has_none_waiting && !cutter->record.has_live_task,
                                .mine = cutter->record.mine,
                                .bytes = buffer_bytes(&cutter->text)});
    cutter->last_wanted = key;
    return true;
}

/* Reads on from a separator line, and tells whether it starts a record. */
static JobKey peek_job_number(Reader *reader)
{
    Bytes line;
    uint64_t number = 0;
    if (!reader_line(reader, &line))
        return JOB_NONE;
    reader_unread(reader);
    bool found = bytes_take_prefix(&line, "job_number:") && sge_number(bytes_trim(line), &number);
    return found ? job_plain(number) : JOB_NONE;
}

static Verdict cut_records(Cutter *cutter, Reader *reader)
{
    for (Bytes line; reader_line(reader, &line);) {
        JobKey next = JOB_NONE;
        if (bytes_is(line, SGE_SEPARATOR)) {
            next = peek_job_number(reader);
            line = bytes_of(SGE_SEPARATOR);
        }
        if (next != JOB_NONE) {
            if (cutter->text.size && !close_record(cutter))
                return VERDICT_DOUBTFUL;
            cutter->record = (Record){.key = next};
            buffer_resize(&cutter->text, 0);
        } else if (!cutter->text.size || cutter->text.size > LIMIT_RECORD_BYTES) {
            return VERDICT_DOUBTFUL;
        }
        count_field(cutter, line);
        buffer_add(&cutter->text, line);
    }
    if (!bytes_ends(buffer_bytes(&cutter->text), "\n"))
        return VERDICT_FAILED;
    return close_record(cutter) ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

/*
 * An outage has the same exit status as a miss, so only the wording counts. The ids follow it on one line,
 * which since Cluster Scheduler 9.2 is the same line.
 */
Verdict sge_cut_miss(Ending ending, Cutting *cutting)
{
    Bytes text = ending.errors;
    bytes_take_prefix(&text, "error: ");
    Bytes ids = bytes_after(text, bytes_find(text, "\n") + 1);
    if (!ids.size)
        ids = bytes_after(text, bytes_find(text, ": ") + 2);
    if (ending.status == 1 && bytes_starts(text, MISS_PREFIX) && bytes_find(ids, "\n") + 1 == ids.size) {
        buffer_set(&cutting->header, bytes_head(ending.errors, ending.errors.size - ids.size));
        return VERDICT_DATA;
    }
    Verdict verdict = sge_verdict(ending);
    return verdict == VERDICT_DATA ? VERDICT_DOUBTFUL : verdict;
}

Verdict sge_cut_details(const Invocation *invocation, Reader *reader, Cutting *cutting)
{
    if (sge_starts_xml(reader))
        return sge_cut_xml_details(reader, sge_verdict, cutting);
    if (sge_is_silent(reader))
        return sge_cut_miss(reader_finish(reader), cutting);

    Cutter cutter = {.cutting = cutting,
                     .user = invocation->user,
                     .has_type_field = sge_product(invocation) == SGE_SON,
                     .retains_jobs = sge_retains_jobs(invocation),
                     .last_wanted = JOB_NONE};
    Verdict content = cut_records(&cutter, reader);
    buffer_release(&cutter.text);
    Verdict ending = sge_verdict(reader_finish(reader));
    return ending == VERDICT_DATA ? content : ending;
}

static void assemble_miss(const Invocation *invocation, const Call *call, Bytes wording, Answer *answer)
{
    if (wording.size)
        answer_err(answer, wording);
    else if (sge_retains_jobs(invocation))
        answer_err(answer, bytes_of("error: " MISS_PREFIX ": "));
    else if (sge_product(invocation) == SGE_UNIVA)
        answer_err(answer, bytes_of(MISS_PREFIX " or permissions are not sufficient: \n"));
    else
        answer_err(answer, bytes_of(MISS_PREFIX ": \n"));
    for (size_t i = 0; i < call->operand_count; i++) {
        answer_err(answer, call->operands[i].typed);
        answer_err(answer, bytes_of(i + 1 < call->operand_count ? ", " : "\n"));
    }
    answer->status = 1;
}

Assembly sge_assemble_details(const Invocation *invocation, const Call *call, Selection *selection,
                              Answer *answer)
{
    selection_in_bulk_order(selection);
    bool is_xml = bytes_starts(selection->header, "<?xml");
    /* 9.2 words a miss alike in every format, and cuts the line off after 2 kB. */
    if (!selection->count && sge_retains_jobs(invocation)) {
        if (call->operand_count > MOST_IDS_IN_A_MISS)
            return NOT_SLICEABLE;
        assemble_miss(invocation, call, is_xml ? (Bytes){0} : selection->header, answer);
        return ASSEMBLED;
    }
    if (is_xml)
        return sge_assemble_xml_details(call, selection, answer);
    if (call->options & SGE_XML)
        return NOT_SLICEABLE;
    if (!selection->count)
        assemble_miss(invocation, call, selection->header, answer);
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    return ASSEMBLED;
}

bool sge_line_ticks(const Call *call, Bytes line)
{
    static const char *const TEXT_LABELS[] = {"usage ", "binding ",
                                              "scheduling info:", "                            "};
    static const char *const XML_TAGS[] = {"<UA_",
                                           "scaled",
                                           "SME_",
                                           "MES_",
                                           "ulong_sublist>",
                                           "<ULNG",
                                           "<JB_nurg>",
                                           "<JAT_prio>",
                                           "        <element>",
                                           "        </element>",
                                           NULL};
    if (call->accounting)
        return false;
    for (size_t i = 0; i < COUNT_OF(TEXT_LABELS); i++)
        if (bytes_starts(line, TEXT_LABELS[i]))
            return true;
    return bytes_starts(bytes_trim(line), "<") && has_any(line, XML_TAGS);
}
