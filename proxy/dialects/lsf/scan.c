#include "proxy/dialects/lsf/scan.h"

#include "common/limits.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/messages.h"

/* IBM LSF may also exit 0 when it finds nothing. */
enum { STATUS_NO_JOBS = 254, STATUS_NOT_FOUND = 255 };

static bool note_message(LsfScan *scan, LsfMessage message)
{
    scan->waited |= message.says == SAYS_PLEASE_WAIT;
    scan->nothing_found |= message.says == SAYS_NOTHING_FOUND;
    if (message.missing != JOB_NONE)
        keys_add(&scan->missing, message.missing);
    return message.says != SAYS_OTHER;
}

bool lsf_scan_message(LsfScan *scan, Bytes line)
{
    return note_message(scan, lsf_message_in_output(line));
}

static bool is_notice(LsfScan *scan, Bytes line)
{
    if (!scan->skips_notice || scan->has_begun)
        return false;
    /* Also a record's start that is not understood: a job must not pass for a notice. */
    scan->has_begun =
        bytes_starts(line, "JOBID") || bytes_starts(line, "Job <") || lsf_record_opening(line) != JOB_NONE;
    return !scan->has_begun;
}

bool lsf_scan_line(LsfScan *scan, Bytes *line)
{
    while (reader_line(scan->reader, line)) {
        scan->cut_off |= !bytes_ends(*line, "\n");
        if (!lsf_scan_message(scan, *line) && !is_notice(scan, *line))
            return true;
    }
    return false;
}

void lsf_scan_append(LsfScan *scan, Buffer *record, Bytes line)
{
    if (record->size + line.size > LIMIT_RECORD_BYTES)
        scan->muddled = true;
    else
        buffer_add(record, line);
}

void lsf_scan_report(LsfScan *scan, const LsfRecord *record)
{
    scan->record_count++;
    scan->record(scan, record);
}

void lsf_identify(LsfRecord *record, Bytes id, Bytes index, Bytes name)
{
    uint64_t number = 0;
    record->job = lsf_parse_id(id);
    if (record->job == JOB_NONE || job_is_task(record->job))
        return;
    record->from_name = !bytes_take_number(&index, &number);
    if (record->from_name)
        record->job = lsf_task_in_name(record->job, name);
    else if (number)
        record->job = job_task(job_number(record->job), number);
}

bool lsf_record_ended(const LsfRecord *record)
{
    JobState state = JOB_QUEUED;
    if (lsf_read_state(record->state, &state))
        return job_state_is_final(state) && (!record->long_record || record->long_record->finished.size);
    return record->long_record && record->long_record->end != END_NONE;
}

static void scan_other(LsfScan *scan)
{
    for (Bytes line; lsf_scan_line(scan, &line);)
        if (bytes_trim(line).size)
            lsf_scan_report(scan, &(LsfRecord){.job = JOB_NONE, .bytes = line});
}

static Verdict read_errors(LsfScan *scan, Ending ending)
{
    Verdict verdict = VERDICT_DATA;
    for (Bytes line; bytes_take_line(&ending.errors, &line);) {
        LsfMessage message = lsf_message_in_errors(line);
        if (message.says == SAYS_NOT_READY)
            return VERDICT_PASSING;
        if (message.says == SAYS_OUTAGE)
            verdict = VERDICT_FAILED;
        scan->muddled |= !note_message(scan, message) && bytes_trim(line).size && !scan->skips_notice;
    }
    return verdict;
}

/* Silence is not an empty listing, whatever the status: IBM LSF is reported to exit 0 in an outage. */
static bool is_complete(const LsfScan *scan, int status)
{
    if (scan->nothing_found)
        return status == 0 || status == STATUS_NO_JOBS || status == STATUS_NOT_FOUND;
    return scan->record_count && status == 0;
}

Verdict lsf_scan(LsfScan *scan)
{
    static void (*const SCANNERS[])(LsfScan *) = {
        [LAYOUT_OTHER] = scan_other,   [LAYOUT_TABLE] = lsf_scan_table, [LAYOUT_CUSTOM] = lsf_scan_custom,
        [LAYOUT_JSON] = lsf_scan_json, [LAYOUT_LONG] = lsf_scan_long,   [LAYOUT_TIMES] = lsf_scan_times,
    };
    SCANNERS[scan->request->layout](scan);
    Ending ending = reader_finish(scan->reader);
    Verdict errors = read_errors(scan, ending);
    keys_sort(&scan->missing);
    if (ending.status < 0)
        return VERDICT_FAILED;
    if (errors != VERDICT_DATA)
        return errors;
    bool complete = is_complete(scan, ending.status);
    if (scan->cut_off || (scan->waited && !complete))
        return VERDICT_FAILED;
    return complete && !scan->muddled ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

void lsf_scan_release(LsfScan *scan)
{
    buffer_release(&scan->header);
    buffer_release(&scan->footer);
    keys_release(&scan->missing);
}
