/*
 * `qacct -j`. It takes no id list and reads the whole accounting file, so the bulk command is given only the
 * wanted jobs' lines to format. An answer is every record of a number, in file order.
 */
#include "proxy/dialects/sge/accounting.h"

#include "common/limits.h"

#include <inttypes.h>

void sge_accounting_command(const Invocation *invocation, Command *command)
{
    words_add(&command->args, "-f");
    words_add(&command->args, sge_product(invocation) == SGE_SON ? "-" : "/dev/stdin");
    words_add(&command->args, "-j");
    words_add(&command->args, "*");
    command->reads_files = true;
    command->fed_by_accounting_file = true;
}

Bytes sge_record_field(Bytes record, const char *label)
{
    Bytes rest = bytes_after(record, bytes_find(record, label));
    Bytes line = {0};
    if (bytes_take_prefix(&rest, label))
        bytes_take_line(&rest, &line);
    return bytes_trim(line);
}

/* Cluster Scheduler prints the submit command raw, before this field. A fake record there cuts it off. */
static bool has_one_outcome(Bytes record)
{
    static const char LABEL[] = "\nexit_status ";
    Bytes rest = bytes_after(record, bytes_find(record, LABEL));
    return bytes_take_prefix(&rest, LABEL) && !bytes_has(rest, LABEL);
}

static bool read_record(Bytes text, SgeRecord *record)
{
    uint64_t number = 0;
    uint64_t task = 0;
    uint64_t failed = 0;
    uint64_t status = 0;
    Bytes failed_text = sge_record_field(text, "\nfailed ");
    Bytes status_text = sge_record_field(text, "\nexit_status ");
    if (!sge_number(sge_record_field(text, "\njobnumber "), &number) || !bytes_ends(text, "\n"))
        return false;
    bool intact = bytes_take_number(&failed_text, &failed) && bytes_take_number(&status_text, &status) &&
                  has_one_outcome(text);
    *record = (SgeRecord){
        .text = text,
        .key = sge_number(sge_record_field(text, "\ntaskid "), &task) ? job_task(number, task)
                                                                      : job_plain(number),
        .owner = sge_record_field(text, "\nowner "),
        .failed = failed,
        .exit_status = (int)status,
        .intact = intact,
        .final = failed == FAILED_NOT || failed == FAILED_OVER_LIMIT || failed >= FAILED_FIRST_KILLED ||
                 (failed >= FAILED_FIRST_AFTER_RUN && failed <= FAILED_LAST_AFTER_RUN),
        .partial = !bytes_is(sge_record_field(text, "\ngranted_pe "), "NONE") &&
                   !bytes_is(sge_record_field(text, "\npe_taskid "), "NONE"),
    };
    return record->key != JOB_NONE;
}

static bool visit_text(Bytes text, SgeRecordVisitor *visit, void *context)
{
    SgeRecord record;
    return read_record(text, &record) && visit(&record, context);
}

static bool visit_records(Reader *reader, SgeRecordVisitor *visit, void *context)
{
    Buffer text = {0};
    bool understood = true;
    for (Bytes line; understood && reader_line(reader, &line);) {
        if (bytes_is(line, SGE_SEPARATOR) && text.size) {
            understood = visit_text(buffer_bytes(&text), visit, context);
            buffer_resize(&text, 0);
        }
        understood &= text.size ? text.size <= LIMIT_RECORD_BYTES : bytes_is(line, SGE_SEPARATOR);
        buffer_add(&text, line);
    }
    understood = understood && text.size && visit_text(buffer_bytes(&text), visit, context);
    buffer_release(&text);
    return understood;
}

static bool is_miss(Ending ending)
{
    Bytes text = ending.errors;
    return ending.status == 1 && bytes_find(text, "\n") + 1 == text.size &&
           bytes_ends(text, " not found\n") &&
           (bytes_starts(text, "error: job ") || bytes_starts(text, "error: Job-array tasks "));
}

/* The file is made when the cell's first job ends. */
static bool has_no_file(Ending ending)
{
    return ending.status == 1 && bytes_ends(ending.errors, ": No such file or directory\n");
}

Verdict sge_read_records(Reader *reader, Verdict (*judge_ending)(Ending), SgeRecordVisitor *visit,
                         void *context)
{
    Bytes first;
    if (!reader_line(reader, &first)) {
        Ending ending = reader_finish(reader);
        return is_miss(ending) ? VERDICT_DATA : ending.status < 0 ? VERDICT_FAILED : VERDICT_DOUBTFUL;
    }
    if (bytes_is(first, SGE_NO_RECORDS_YET) && has_no_file(reader_finish(reader)))
        return VERDICT_DATA;
    reader_unread(reader);
    bool understood = visit_records(reader, visit, context);
    Verdict ending = judge_ending(reader_finish(reader));
    return ending == VERDICT_DATA && !understood ? VERDICT_DOUBTFUL : ending;
}

typedef struct {
    Cutting *cutting;
    const char *user;
    bool has_suspect;
} Cutter;

static bool cut_record(const SgeRecord *record, void *context)
{
    Cutter *cutter = context;
    JobKey job = record->key;
    bool ended = record->final && !record->partial;
    cutter->cutting->record_count++;
    if (!cutter->cutting->wants(cutter->cutting, job_family(job)))
        return false;
    if (!record->intact) {
        cutter->cutting->suspect(cutter->cutting, job_family(job));
        cutter->has_suspect = true;
        return false;
    }
    /* Other tasks of an array may add their records at any time. */
    cutter->cutting->piece(cutter->cutting,
                           &(Piece){.key = job_family(job),
                                    .job = job,
                                    .ended = ended,
                                    .mine = bytes_is(record->owner, cutter->user),
                                    .lifetime = ended && !job_is_task(job) ? KEEP_USUAL : KEEP_BRIEFLY,
                                    .bytes = record->text});
    return true;
}

Verdict sge_cut_accounting(const Invocation *invocation, Reader *reader, Cutting *cutting)
{
    Cutter cutter = {.cutting = cutting, .user = invocation->user};
    Verdict verdict = sge_read_records(reader, sge_verdict, cut_record, &cutter);
    return cutter.has_suspect ? sge_verdict(reader_finish(reader)) : verdict;
}

Assembly sge_assemble_accounting(const Call *call, const Selection *selection, Answer *answer)
{
    for (size_t i = 0; i < selection->count; i++)
        answer_out(answer, selection->pieces[i].piece.bytes);
    if (selection->count)
        return ASSEMBLED;
    JobKey job = call->operands[0].job;
    if (job_is_task(job))
        answer_errf(answer, "error: Job-array tasks %" PRIu64 ".%" PRIu64 "-%" PRIu64 ":1 not found\n",
                    job_number(job), job_task_index(job), job_task_index(job));
    else
        answer_errf(answer, "error: job id %" PRIu64 " not found\n", job_number(job));
    answer->status = 1;
    return ASSEMBLED;
}
