#include "proxy/cache/fetch/history.h"

#include "proxy/cache/fetch/outcomes.h"
#include "proxy/cache/fetch/recent_records.h"
#include "store/jobs_outcomes.h"

enum {
    READ_FILE_EVERY_SECONDS = 10,
    OVERLAP_SECONDS = 60, /* for records that are written late, and for the hosts' clocks */
};

static bool has_new_gap(const History *history)
{
    return history->gap_until > history->asked_time;
}

bool history_is_due(const Dialect *dialect, const History *history)
{
    if (dialect->accounting_file)
        return history->list_time >= history->asked_time + READ_FILE_EVERY_SECONDS;
    return dialect->history_command && has_new_gap(history);
}

static Verdict ask_daemon(JobQuery *query, int64_t since)
{
    Command command = {0};
    query->dialect->history_command(&query->invocation, since, &command);
    Verdict verdict = job_query_run(query, &command, query->dialect->read_outcomes, store_publish_outcomes);
    command_release(&command);
    return verdict;
}

/* The file only tells which jobs to ask about. What their records say is for the scheduler's own command. */
static Verdict ask_about_unknown(JobQuery *query, const NumberTable *ends)
{
    Task *task = &query->base.task;
    JobsUpdate update = job_query_update(query);
    size_t unknown = 0;
    task_begin_writing(task);
    for (const NumberEntry *end = ends->entries; end < ends->entries + ends->capacity; end++)
        if (end->key)
            unknown += store_note_record(task->store, &update, (JobKey)end->key, (int64_t)end->value);
    return !task_end_transaction(task) ? VERDICT_FAILED : unknown ? outcomes_ask(query) : VERDICT_DATA;
}

/* A file that is missing may yet be made, so that counts as a failure, to be tried again. */
static Verdict read_file_end(JobQuery *query, int64_t since)
{
    NumberTable ends = {0};
    RecordsFound found =
        find_recent_records(query->dialect->accounting_file, &query->invocation, since, &ends);
    Verdict verdict = found == RECORDS_UNREADABLE ? VERDICT_FAILED
                      : ends.count                ? ask_about_unknown(query, &ends)
                                                  : VERDICT_DATA;
    numbers_release(&ends);
    return verdict == VERDICT_DATA && found == RECORDS_SOME ? VERDICT_DOUBTFUL : verdict;
}

static void work(Task *task)
{
    JobQuery *query = (JobQuery *)task;
    JobsUpdate update = job_query_update(query);
    store_begin_reading(task->store);
    History history = store_history(task->store, query->source);
    if (!task_end_transaction(task))
        return;
    int64_t from = has_new_gap(&history) ? history.gap_from : history.asked_time;
    int64_t since = later_of(from - OVERLAP_SECONDS, update.time - update.keep_ended / SECOND);
    Verdict verdict =
        query->dialect->accounting_file ? read_file_end(query, since) : ask_daemon(query, since);
    if (verdict == VERDICT_FAILED)
        return;
    task_begin_writing(task);
    store_note_history(task->store, &update,
                       verdict == VERDICT_DATA && has_new_gap(&history) ? history.gap_until : 0);
    if (task_end_transaction(task))
        task->verdict = VERDICT_DATA;
}

void history_start(Cluster *cluster, Entry *entry, const Requester *requester)
{
    static const TaskKind KIND = JOB_QUERY_KIND(work);
    const Request *request = requester->request;
    cluster_add_task(cluster, &KIND, job_query_lane(request, request->dialect->outcome_command), entry,
                     requester);
}
