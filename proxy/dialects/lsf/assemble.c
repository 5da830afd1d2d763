/* Puts an answer together from a view's pieces. */
#include "proxy/dialects/lsf/lsf.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/footer.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/request.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STATUS_NOT_FOUND = 255 };

typedef struct {
    const char *before_count;
    const char *before_records;
    const char *between_records;
    const char *after_records;
} JsonFrame;

static const JsonFrame IBM_FRAME = {
    "{\n  \"COMMAND\":\"bjobs\",\n  \"JOBS\":",
    ",\n  \"RECORDS\":[\n    {\n",
    "    },\n    {\n",
    "    }\n  ]\n}\n",
};

static const JsonFrame VOLCLAVA_FRAME = {
    "{\n\t\"COMMAND\":\t\"bjobs\",\n\t\"JOBS\":\t",
    ",\n\t\"RECORDS\":\t[{\n",
    "\t\t}, {\n",
    "\t\t}]\n}\n",
};

typedef struct {
    const Call *call;
    LsfRequest request;
    Selection *selection;
    LsfFooter footer;
    JobKeys missing; /* in the order asked, each once */
    bool several;
} Parts;

static void find_missing(Parts *parts)
{
    JobKeys asked = {0};
    JobKeys distinct = {0};
    for (size_t i = 0; i < parts->call->operand_count; i++) {
        if (!selection_has(parts->selection, i)) {
            keys_add(&asked, parts->call->operands[i].job);
            keys_add(&distinct, parts->call->operands[i].job);
        }
    }
    keys_sort(&distinct);
    bool *listed = allocate(distinct.count + 1);
    for (size_t i = 0; i < asked.count; i++) {
        size_t position = keys_position(&distinct, asked.items[i]);
        if (!listed[position])
            keys_add(&parts->missing, asked.items[i]);
        listed[position] = true;
    }
    free(listed);
    keys_release(&asked);
    keys_release(&distinct);
}

static bool asks_for_unclear_task(const Parts *parts)
{
    for (size_t i = 0; i < parts->call->operand_count; i++) {
        JobKey job = parts->call->operands[i].job;
        if (job_is_task(job) && lsf_is_unclear(&parts->footer, job))
            return true;
    }
    return false;
}

/* IBM's manual has an example in which this setting makes an ended job exit 255. */
static bool status_may_tell_ends(const Parts *parts)
{
    if (!parts->footer.has_consistent_exit_code)
        return false;
    for (size_t i = 0; i < parts->selection->count; i++)
        if (parts->selection->pieces[i].piece.ended)
            return true;
    return false;
}

static bool keeps_positions(const Selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        if (bytes_is(selection->pieces[i].piece.tag, i ? LSF_TAG_FIRST : LSF_TAG_LATER))
            return false;
    return true;
}

static bool is_exact(const Parts *parts)
{
    const LsfRequest *request = &parts->request;
    /* bhist shows plain job 27 when asked for 27[3]. */
    if (request->program == PROGRAM_BHIST)
        return !parts->missing.count && keeps_positions(parts->selection);
    /* IBM LSF is reported to drop live jobs from listings, so only a direct call may say that one is gone. */
    if (request->ibm && parts->missing.count)
        return false;
    /* A lone array comes in the order in which its indices were written, and a listing goes by state. */
    if (!parts->several && parts->selection->count > 1 &&
        !lsf_lists_in_submit_order(parts->call, parts->selection->variant))
        return false;
    /* volclava repeats its errors if the whole cluster has no job. */
    if (request->json && parts->several && !parts->footer.any_jobs)
        return false;
    return !asks_for_unclear_task(parts) && !status_may_tell_ends(parts);
}

static void print_json(const Parts *parts, Answer *answer)
{
    const JsonFrame *frame = parts->request.ibm ? &IBM_FRAME : &VOLCLAVA_FRAME;
    size_t found = parts->selection->count;
    answer_outf(answer, "%s%zu", frame->before_count, found + parts->missing.count);
    for (size_t i = 0; i < found + parts->missing.count; i++) {
        answer_out(answer, bytes_of(i ? frame->between_records : frame->before_records));
        if (i < found) {
            answer_out(answer, parts->selection->pieces[i].piece.bytes);
            continue;
        }
        JobKey job = parts->missing.items[i - found];
        Buffer id = {0};
        lsf_print_id(&id, job);
        answer_outf(answer,
                    "\t\t\t\"JOBID\":\t\"%" PRIu64 "\",\n\t\t\t\"ERROR\":\t\"Job <%s> is not found\"\n",
                    job_number(job), buffer_text(&id));
        buffer_release(&id);
    }
    answer_out(answer, bytes_of(frame->after_records));
    answer->status = found ? 0 : STATUS_NOT_FOUND;
}

static void print_rows(const Parts *parts, Answer *answer)
{
    const Selection *selection = parts->selection;
    if (!selection->count)
        return;
    if (!parts->request.no_header)
        answer_out(answer, selection->header);
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    answer_out(answer, parts->footer.text);
}

static void print_long(const Parts *parts, Answer *answer)
{
    const Selection *selection = parts->selection;
    bool rule_may_lead = parts->request.program == PROGRAM_BJOBS;
    for (size_t i = 0; i < selection->count; i++) {
        const Piece *piece = &selection->pieces[i].piece;
        if (i > 0 || (rule_may_lead && bytes_is(piece->tag, LSF_TAG_LATER)))
            answer_out(answer, bytes_of(LSF_RULE));
        answer_out(answer, piece->bytes);
    }
    if (selection->count || parts->several)
        answer_out(answer, parts->footer.text);
    answer_flush(answer);
}

static void print_text(const Parts *parts, Answer *answer)
{
    if (parts->request.layout == LAYOUT_LONG)
        print_long(parts, answer);
    else
        print_rows(parts, answer);
    for (size_t i = 0; i < parts->missing.count; i++) {
        Buffer id = {0};
        lsf_print_id(&id, parts->missing.items[i]);
        answer_errf(answer, "Job <%s> is not found\n", buffer_text(&id));
        buffer_release(&id);
        answer->status = STATUS_NOT_FOUND;
    }
}

Assembly lsf_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    Parts parts = {
        .call = call,
        .request = lsf_request(invocation, NULL),
        .selection = selection,
        .footer = lsf_read_footer(selection->footer),
        .several = call->options & LSF_SEVERAL_IDS,
    };
    find_missing(&parts);
    selection_in_bulk_order(selection);
    bool exact = is_exact(&parts);
    if (exact && parts.request.json)
        print_json(&parts, answer);
    else if (exact)
        print_text(&parts, answer);
    keys_release(&parts.missing);
    return exact ? ASSEMBLED : NOT_SLICEABLE;
}
