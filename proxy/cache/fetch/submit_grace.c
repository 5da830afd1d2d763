#include "proxy/cache/fetch/submit_grace.h"

static JobKeys unseen_submits(const Task *task, Moment before, Duration grace)
{
    JobKeys unseen = {0};
    store_unseen_submits(task->store, task->requester.request->cluster, before - grace, before, &unseen);
    keys_sort(&unseen);
    return unseen;
}

bool submit_grace_is_open(const Task *task, Duration grace)
{
    JobKeys unseen = unseen_submits(task, task->began, grace);
    bool is_open = unseen.count > 0;
    keys_release(&unseen);
    return is_open;
}

typedef struct {
    ClusterTask base;
    Moment missed; /* the stamp of the query that did not show the jobs */
} Search;

static void search(Task *task)
{
    const Request *request = task->requester.request;
    Moment missed = ((Search *)task)->missed;
    store_begin_reading(task->store);
    JobKeys unseen = unseen_submits(task, missed, SUBMIT_GRACE_BY_ID);
    JobKeys recorded = {0};
    if (task_end_transaction(task))
        accounting_file_find_recent(request, &unseen, &recorded);
    if (recorded.count) {
        task_begin_writing(task);
        for (size_t i = 0; i < recorded.count; i++)
            store_note_existed(task->store, &(Sighting){.cluster = request->cluster, .began = missed},
                               recorded.items[i]);
        task_end_transaction(task);
    }
    task->verdict = VERDICT_DATA;
    keys_release(&unseen);
    keys_release(&recorded);
}

void submit_grace_look_up(const ClusterTask *ended)
{
    static const TaskKind KIND = {.size = sizeof(Search), .uses_store = true, .work = search};
    const Requester *requester = &ended->task.requester;
    if (!requester->request->dialect->accounting_file || ended->task.cancelled)
        return;
    Entry *entry = cluster_entry(ended->cluster, "submit grace");
    if (!entry->task)
        ((Search *)cluster_add_task(ended->cluster, &KIND, LANE_FILES, entry, requester))->missed =
            ended->task.began;
}
