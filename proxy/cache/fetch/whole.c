#include "proxy/cache/fetch/whole.h"

#include "common/limits.h"
#include "proxy/cache/fetch/capture.h"
#include "proxy/cache/fetch/compare.h"
#include "proxy/cache/fetch/submit_grace.h"

#define LONGEST_STORED_OUTPUT (256 * KIB)

static Presence presence_of(const Capture *capture, JobKey job)
{
    Presence presence = SHOWN_LIVE;
    while (presence < SHOWN_UNSURE && !keys_has(&capture->shown[presence], job))
        presence++;
    return presence;
}

static void note_named_jobs(const Capture *capture, const Sighting *sighting, Fetched *fetched)
{
    Task *task = capture->task;
    const Call *call = &task->requester.request->call;
    for (size_t i = 0; i < call->operand_count; i++) {
        JobKey job = call->operands[i].job;
        Presence presence = presence_of(capture, job);
        buffer_add_char(&capture->whole->presence, (char)presence);
        fetched->shows_job |= presence == SHOWN_LIVE || presence == SHOWN_ENDED;
        if (presence == SHOWN_LIVE)
            store_note_live(task->store, sighting, job, false);
        else if (presence == SHOWN_ENDED)
            store_note_ended(task->store, sighting, job, false);
        else if (presence == SHOWN_ABSENT && !call->accounting)
            store_note_denied(task->store, sighting, job);
        else if (presence == SHOWN_OMITTED)
            store_note_gone(task->store, sighting, job, true);
    }
    fetched->jobs_loaded = capture->judging.jobs_loaded;
    fetched->lacks_new_job = capture->shown[SHOWN_ABSENT].count && !call->accounting &&
                             submit_grace_is_open(task, SUBMIT_GRACE_BY_ID);
}

static void note_listed_jobs(Capture *capture, const Sighting *sighting, Fetched *fetched)
{
    Task *task = capture->task;
    Listing listing = fetched->listing =
        capture->judging.is_filtered ? LISTS_SOME_JOBS : task->requester.request->call.listing;
    JobKeys *live = &capture->shown[SHOWN_LIVE];
    fetched->jobs_listed = live->count + capture->shown[SHOWN_ENDED].count;
    store_note_listing(task->store, sighting,
                       &(ListedJobs){live, &capture->shown[SHOWN_ENDED], .all_mine = listing >= LISTS_MY_JOBS,
                                     .only_mine = listing == LISTS_MY_JOBS});
    fetched->lacks_new_job = submit_grace_is_open(task, SUBMIT_GRACE_IN_LISTINGS);
    if (fetched->lacks_new_job && capture->whole->lifetime == KEEP_USUAL)
        capture->whole->lifetime = KEEP_BRIEFLY;
    for (size_t i = 0, count = live->count; i < count; i++)
        if (live->items[i] != job_family(live->items[i]) &&
            (i == 0 || job_family(live->items[i - 1]) != job_family(live->items[i])))
            keys_add(live, job_family(live->items[i]));
    keys_sort(live);
}

/* In a listing of everybody's jobs something always changes, so it counts only where nothing else watches. */
static bool shows_change(const Task *task, WholeWishes wishes, const Whole *whole)
{
    const Request *request = task->requester.request;
    if (!request->call.operand_count && request->call.listing != LISTS_MY_JOBS && !wishes.is_watch)
        return false;
    Whole before = store_whole(task->store, request->whole_id);
    bool differs = before.stamp &&
                   !outputs_show_same_state(request, buffer_bytes(&before.out), buffer_bytes(&whole->out));
    whole_release(&before);
    return differs;
}

static bool publish(ClusterTask *base, Capture *capture, WholeWishes wishes, Fetched *fetched)
{
    Task *task = &base->task;
    const Request *request = task->requester.request;
    Sighting sighting = cluster_task_sighting(base, request->call.operand_count > 0);
    capture->whole->lifetime = capture->judging.lifetime;
    task_begin_writing(task);
    fetched->shows_change = shows_change(task, wishes, capture->whole);
    if (request->call.operand_count)
        note_named_jobs(capture, &sighting, fetched);
    else if (request->call.listing != LISTS_NO_JOBS)
        note_listed_jobs(capture, &sighting, fetched);
    capture->is_incomplete =
        capture->is_incomplete || (capture->whole->file_size && !capture_name_file(capture));
    if (!capture->is_incomplete)
        store_put_whole(task->store, request->whole_id, capture->whole, &capture->shown[SHOWN_LIVE]);
    return task_end_transaction(task) && !capture->is_incomplete;
}

/* Under our own variables, a failure may be one that the caller would not have had. */
static bool can_be_shown(const Capture *capture)
{
    const Whole *whole = capture->whole;
    return !capture->task->requester.request->dialect->query_environment && capture->source &&
           whole->status >= 0 && (!whole->file_size || capture_name_file(capture));
}

void whole_fetch(ClusterTask *task, WholeWishes wishes, Fetched *fetched)
{
    Capture capture = {
        .task = &task->task, .whole = &fetched->whole, .in_memory = wishes.in_memory, .file = -1};
    fetched->verdict = capture_run(&capture, wishes.with_mixed);
    fetched->whole.stamp = task->task.began;
    if (fetched->verdict == VERDICT_DATA)
        fetched->is_stored = publish(task, &capture, wishes, fetched);
    if (capture.is_incomplete || (fetched->verdict != VERDICT_DATA && !can_be_shown(&capture)))
        fetched->whole.stamp = 0;
    capture_release(&capture);
}

static void note_findings(const ClusterTask *task, const Fetched *fetched)
{
    Cluster *cluster = task->cluster;
    const Call *call = &task->task.requester.request->call;
    const Buffer *presence = &fetched->whole.presence;
    if (fetched->shows_change)
        cluster->stirred = task->task.began;
    if (fetched->listing >= LISTS_MY_JOBS)
        cluster_measure(cluster, fetched->listing == LISTS_MY_JOBS ? &cluster->own_jobs : &cluster->all_jobs,
                        (Size){fetched->jobs_listed, fetched->jobs_listed});
    for (size_t i = 0; i < presence->size && !call->accounting; i++)
        if (presence->data[i] == SHOWN_ABSENT && !job_is_task(call->operands[i].job))
            job_states_deny(&cluster->states, call->operands[i].job, task->task.began);
    if (fetched->lacks_new_job)
        submit_grace_look_up(task);
}

void whole_conclude(const ClusterTask *task, const Fetched *fetched)
{
    const Fetcher *fetcher = task->cluster->fetcher;
    const Request *request = task->task.requester.request;
    const Whole *whole = &fetched->whole;
    if (fetched->is_stored)
        note_findings(task, fetched);
    else if (whole->stamp)
        task->task.entry->leftover = (Leftover){request->whole_id, fetched->verdict == VERDICT_FAILED, whole};
    /* The store has missed what this answer tells of jobs, so its older answers may contradict it. */
    if (!fetched->is_stored && fetched->verdict == VERDICT_DATA)
        invalidations_add_all(&fetcher->database->invalidations, task->task.began);
    trim_note_answer(fetcher->trimmer, fetcher->database,
                     whole->file_size + whole->out.size + whole->err.size);
    cluster_task_charge(task, request_tariff(request, QUERY_OWN), whole_jobs_named(task->cluster, request));
}

typedef struct {
    ClusterTask base;
    WholeWishes wishes;
    Fetched fetched;
} WholeTask;

static void prepare(Task *task)
{
    WholeEntry *entry = (WholeEntry *)task->entry;
    ((WholeTask *)task)->wishes = entry->wishes;
    ((WholeTask *)task)->wishes.in_memory = LONGEST_STORED_OUTPUT;
    entry->wishes = (WholeWishes){0};
}

static void work(Task *task)
{
    WholeTask *whole = (WholeTask *)task;
    whole_fetch(&whole->base, whole->wishes, &whole->fetched);
    task->verdict = whole->fetched.verdict;
}

/* One call an interval for each job that exists is no runaway, however many jobs there are. */
static bool earns_its_token(const WholeTask *whole)
{
    const Task *task = &whole->base.task;
    return whole->wishes.is_of_round && whole->fetched.shows_job && task->lane == LANE_SERVER &&
           !task->requester.settings.budget_is_set;
}

static void finish(Task *task)
{
    const WholeTask *whole = (WholeTask *)task;
    if (whole->fetched.jobs_loaded > task->requester.request->call.operand_count)
        task->entry->keep_until = task->began + HOUR;
    ((WholeEntry *)task->entry)->jobs_loaded = whole->fetched.jobs_loaded;
    whole_conclude(&whole->base, &whole->fetched);
    if (earns_its_token(whole))
        budget_earn(task->tools->budget, &task->requester.settings, 1);
}

static void release(Task *task)
{
    whole_release(&((WholeTask *)task)->fetched.whole);
}

WholeEntry *whole_entry(const Cluster *cluster, const Request *request)
{
    return (WholeEntry *)entry_table_get(cluster->fetcher->entries, request->whole_id, sizeof(WholeEntry));
}

size_t whole_jobs_named(const Cluster *cluster, const Request *request)
{
    const WholeEntry *entry = (WholeEntry *)entry_table_find(cluster->fetcher->entries, request->whole_id);
    size_t named = request->call.operand_count;
    return entry && entry->jobs_loaded > named ? entry->jobs_loaded : named;
}

void whole_start(Cluster *cluster, WholeEntry *entry, const Requester *requester)
{
    static const TaskKind KIND = {.size = sizeof(WholeTask),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish,
                                  .release = release};
    cluster_add_task(cluster, &KIND, lane_for(requester->request), &entry->entry, requester);
}
