/* Reads the output of the caller's own command. */
#include "proxy/dialects/lsf/lsf.h"

#include "proxy/dialects/lsf/scan.h"

typedef struct {
    LsfScan scan;
    const Call *call;
    /* A task counts for its array too. */
    JobKeys live;
    JobKeys ended;
    bool unfinished;
    bool unread;
} Tally;

static void count_record(LsfScan *scan, const LsfRecord *record)
{
    Tally *tally = (Tally *)scan;
    const Call *call = tally->call;
    /* Only a line inside another job's record. */
    if (record->forged && !record->bytes.size)
        return;
    bool ended = lsf_record_ended(record);
    tally->unfinished |= !ended;
    /* Rows about a lone id need not show it. */
    bool lone = call->operand_count && !(call->options & LSF_SEVERAL_IDS);
    bool shows_task = record->job != JOB_NONE && job_is_task(record->job);
    JobKey job = lone && !shows_task ? call->operands[0].job : record->job;
    if (job == JOB_NONE) {
        tally->unread = true;
        return;
    }
    JobKeys *jobs = ended ? &tally->ended : &tally->live;
    keys_add(jobs, job);
    if (job_is_task(job) && call->operand_count)
        keys_add(jobs, job_family(job));
}

static Presence presence_of(const Tally *tally, JobKey job)
{
    const LsfScan *scan = &tally->scan;
    const LsfRequest *request = scan->request;
    if (keys_has(&tally->live, job))
        return SHOWN_LIVE;
    if (keys_has(&tally->ended, job))
        return SHOWN_ENDED;
    if (request->filtered || request->summary)
        return SHOWN_UNSURE;
    if (request->program != PROGRAM_BJOBS)
        return tally->unread ? SHOWN_UNSURE : SHOWN_ABSENT;
    if (keys_has(&scan->missing, job))
        return SHOWN_ABSENT;
    /* bjobs names each id that it lacks, so the others are among the rows, whether or not these say so. */
    return scan->record_count && (scan->missing.count || !scan->nothing_found) ? SHOWN_LIVE : SHOWN_UNSURE;
}

static void report_listing(const Tally *tally, Judging *judging)
{
    for (size_t i = 0; i < tally->live.count; i++)
        judging->shows(judging, tally->live.items[i], SHOWN_LIVE);
    /* Where rows show no index, an array has ended only if all of them say so. */
    for (size_t i = 0; i < tally->ended.count; i++)
        if (!keys_has(&tally->live, tally->ended.items[i]))
            judging->shows(judging, tally->ended.items[i], SHOWN_ENDED);
}

Verdict lsf_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    LsfRequest request = lsf_request(invocation, NULL);
    Tally tally = {.scan = {.request = &request, .reader = reader, .record = count_record}, .call = call};
    Verdict verdict = lsf_scan(&tally.scan);
    keys_sort(&tally.live);
    keys_sort(&tally.ended);
    bool listing_is_read = !call->operand_count && call->listing > LISTS_UNREAD_JOBS;
    /* An answer that asks to wait is true, but must not be given again. */
    if (verdict == VERDICT_DATA && (tally.scan.waited || (listing_is_read && tally.unread)))
        verdict = VERDICT_DOUBTFUL;
    if (listing_is_read)
        report_listing(&tally, judging);
    for (size_t i = 0; i < call->operand_count; i++)
        judging->shows(judging, call->operands[i].job, presence_of(&tally, call->operands[i].job));
    judging->jobs_loaded = tally.scan.record_count;
    /* Tools take equal counters in two answers to mean that a job has ended. */
    if (request.program == PROGRAM_BHIST && tally.unfinished)
        judging->lifetime = KEEP_NEVER;
    keys_release(&tally.live);
    keys_release(&tally.ended);
    lsf_scan_release(&tally.scan);
    return verdict;
}
