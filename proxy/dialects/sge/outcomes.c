/* How a job ended, from its accounting record. */
#include "proxy/dialects/sge/accounting.h"

#include <signal.h>

enum { KILLED_BY = 128 }; /* plus the signal is the exit status */

/* The category repeats the options that matter to the scheduler: `-l h_rt=60,h_vmem=1G -pe smp 2`. */
static SgeRequests requests_in(Bytes category)
{
    SgeRequests requests = {0};
    for (Bytes word, list; bytes_take_word(&category, &word) && !bytes_is(word, "-soft");) {
        if (!bytes_is(word, "-l") || !bytes_take_word(&category, &list))
            continue;
        for (Bytes request, name; bytes_take_field(&list, ',', &request);)
            if (bytes_take_field(&request, '=', &name))
                sge_add_request(&requests, name, request);
    }
    return requests;
}

/* `maxvmem` is sampled, and misses short jobs. `ru_maxrss` is in kilobytes, whatever unit 8.1.9 adds. */
static int64_t peak_memory(Bytes text)
{
    int64_t sampled = sge_bytes(sge_record_field(text, "\nmaxvmem "));
    int64_t resident = sge_bytes(sge_record_field(text, "\nru_maxrss ")) * 1024;
    return sampled > resident ? sampled : resident;
}

static JobResources resources_of(Bytes text, const SgeRequests *requests)
{
    JobResources resources = sge_resources(requests, sge_record_field(text, "\nslots "));
    resources.elapsed_seconds = sge_milliseconds(sge_record_field(text, "\nru_wallclock ")) / 1000;
    resources.cpu_milliseconds = sge_milliseconds(sge_record_field(text, "\ncpu "));
    resources.peak_memory_bytes = peak_memory(text);
    return resources;
}

/* Univa names the one limit that it enforced. The others list them all, so the figures must tell. */
static JobOutcome limit_reached(Bytes words, const SgeRequests *requests, const JobResources *used)
{
    bool names_time = bytes_has(words, "_rt") || bytes_has(words, "_cpu");
    bool names_memory = bytes_has(words, "mem") || bytes_has(words, "_rss");
    if (names_time != names_memory)
        return names_time ? OUTCOME_TIMEOUT : OUTCOME_OUT_OF_MEMORY;
    if ((used->time_limit_seconds && used->elapsed_seconds >= used->time_limit_seconds) ||
        (requests->cpu_milliseconds && used->cpu_milliseconds >= requests->cpu_milliseconds * used->cpus))
        return OUTCOME_TIMEOUT;
    if (requests->memory_limit && used->peak_memory_bytes >= used->memory_bytes)
        return OUTCOME_OUT_OF_MEMORY;
    /* Then it met a limit of its queue, which the record does not give. */
    return names_time && requests->memory_limit ? OUTCOME_TIMEOUT : OUTCOME_SIGNAL;
}

/* qdel sends SIGKILL. Only Univa records who deleted a job; elsewhere any other SIGKILL reads the same. */
static bool was_deleted(const SgeRecord *record, int signal)
{
    Bytes deleter = sge_record_field(record->text, "\ndeleted_by ");
    return deleter.size ? !bytes_is(deleter, "NONE") : record->failed == FAILED_SIGNAL && signal == SIGKILL;
}

static void explain_kill(const SgeRecord *record, const SgeRequests *requests, JobInfo *job)
{
    job->signal = job->exit_status > KILLED_BY ? job->exit_status - KILLED_BY : 0;
    job->outcome = limit_reached(job->reason, requests, &job->resources);
    if (job->outcome == OUTCOME_SIGNAL && was_deleted(record, job->signal))
        job->outcome = OUTCOME_CANCELLED;
    /* The signal's name, as in `137 (Killed)`, says more than "assumedly after job". */
    Bytes name = sge_record_field(record->text, "\nexit_status ");
    Bytes number;
    if (record->failed == FAILED_SIGNAL && bytes_take_field(&name, '(', &number))
        bytes_take_field(&name, ')', &job->reason);
}

static void explain(const SgeRecord *record, const SgeRequests *requests, JobInfo *job)
{
    Bytes code;
    job->reason = sge_record_field(record->text, "\nfailed ");
    bytes_take_field(&job->reason, ':', &code);
    job->reason = bytes_trim(job->reason);
    if (record->failed == FAILED_NOT) {
        job->outcome = job->exit_status ? OUTCOME_EXIT : OUTCOME_SUCCESS;
    } else if (record->failed == FAILED_OVER_LIMIT || record->failed >= FAILED_FIRST_KILLED) {
        explain_kill(record, requests, job);
    } else if (record->failed == FAILED_SHEPHERD_LOST || record->failed == FAILED_JOB_LOST) {
        job->outcome = OUTCOME_NODE_FAILURE;
    } else if (!job->start_time) {
        job->outcome = OUTCOME_NOT_STARTED;
        job->has_exit_status = false;
    } else if (job->exit_status) {
        job->outcome = OUTCOME_EXIT;
    }
}

/*
 * A requeued run is not an outcome. A run that left the job in error is one if the job was then deleted,
 * which adds no record; it is reported as `stuck`, since somebody may have cleared the error instead.
 */
static bool report_outcome(const SgeRecord *record, void *sink)
{
    if (!record->intact || record->failed == FAILED_MIGRATING || record->failed == FAILED_REQUEUED)
        return true;
    Bytes text = record->text;
    SgeRequests requests = requests_in(sge_record_field(text, "\ncategory "));
    JobInfo job = {.name = sge_record_field(text, "\njobname "),
                   .user = record->owner,
                   .queue = sge_record_field(text, "\nqname "),
                   .hosts = sge_record_field(text, "\nhostname "),
                   .state = record->failed == FAILED_NOT && !record->exit_status ? JOB_DONE : JOB_FAILED,
                   .has_exit_status = true,
                   .exit_status = record->exit_status,
                   .submit_time = sge_time(sge_record_field(text, "\nqsub_time ")),
                   .start_time = sge_time(sge_record_field(text, "\nstart_time ")),
                   .end_time = sge_time(sge_record_field(text, "\nend_time ")),
                   .stuck = !record->final,
                   .resources = resources_of(text, &requests)};
    explain(record, &requests, &job);
    sge_report(sink, record->key, job);
    return true;
}

Verdict sge_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    (void)invocation;
    sge_skip_notices(reader, SGE_SEPARATOR, SGE_NO_RECORDS_YET);
    return sge_read_records(reader, sge_verdict_despite_notices, report_outcome, sink);
}
