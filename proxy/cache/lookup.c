#include "proxy/cache/lookup.h"

#include "proxy/cache/consult.h"
#include "proxy/cache/fetch/detect.h"
#include "proxy/cache/fetch/files.h"
#include "proxy/cache/fetch/whole.h"

/* How much longer than its query usually takes a caller waits for a fresher answer than the safe one. */
#define PATIENCE (3 * SECOND)
#define PATIENCE_TO_CONFIRM SECOND
/* The same for a query that only informs the planner, which a lone caller need not have waited for. */
#define PATIENCE_TO_INFORM (700 * MILLISECOND)
enum { FEW_WAITERS = 3, MOST_STORE_FAILURES = 3 };

void lookup_settings(const Cache *cache, const char *const *environment, Settings *settings)
{
    settings_resolve(cache->setup.settings, cache->setup.environment, environment, settings);
}

void lookup_read_marks(Cache *cache)
{
    unsigned earned = journal_read(&cache->database.journal, &cache->database.invalidations);
    if (!earned)
        return;
    budget_earn(cache->queue.tools.budget, &cache->settings, earned);
    queue_look_at_budget(&cache->queue);
}

static void take_settings(Lookup *lookup)
{
    Cache *cache = lookup->cache;
    Requester *requester = &lookup->requester;
    lookup_settings(cache, requester->request->wire.environment, &requester->settings);
    cache->settings = requester->settings;
    cache->idle_at = later_of(cache->idle_at, lookup->arrived + requester->settings.idle_exit);
}

void lookup_begin(Lookup *lookup)
{
    Cache *cache = lookup->cache;
    if (!lookup->arrived)
        lookup->arrived = clock_now();
    take_settings(lookup);
    lookup->has_settings = true;
    if (trim_note_request(&cache->trimmer, &cache->database, &lookup->requester.settings, lookup->arrived))
        entry_table_forget_idle(&cache->entries, lookup->arrived);
}

static Step wait_on(Entry *entry, Moment due)
{
    return (Step){.kind = STEP_WAIT, .list = &entry->waiting, .due = due, .entry = entry};
}

static bool must_wait_for(FileCheck check, Step *wait)
{
    bool must_wait = check.entry && clock_now() < check.deadline;
    if (must_wait)
        *wait = wait_on(check.entry, check.deadline);
    return must_wait;
}

bool lookup_prepare(Lookup *lookup, Step *wait)
{
    Cache *cache = lookup->cache;
    Request *request = lookup->requester.request;
    if (must_wait_for(files_of_settings(&cache->fetcher, cache->setup.settings, lookup->arrived), wait)) {
        lookup->has_settings = false;
        return false;
    }
    if (!lookup->has_settings)
        take_settings(lookup);
    lookup->has_settings = true;
    if (request->dialect)
        return true;
    Detection *detection = detect_product(&cache->fetcher, &lookup->requester, lookup->arrived);
    if (detection->entry.task) {
        *wait = wait_on(&detection->entry, MOMENT_NEVER_DUE);
        return false;
    }
    if (detection->product.dialect)
        request_classify(request, detection->product.dialect, detection->product.version, cache->user,
                         cache->home);
    return true;
}

static bool must_wait_for_other_hosts(const Lookup *lookup, Step *wait)
{
    const char *shared_dir = lookup->requester.settings.shared_dir;
    if (!shared_dir[0])
        return false;
    FileCheck check = files_of_other_hosts(&lookup->cache->fetcher, shared_dir, lookup->arrived);
    if (check.entry)
        *wait = wait_on(check.entry, check.deadline);
    return check.entry;
}

static bool must_wait_for_files(Lookup *lookup, Step *wait)
{
    Request *request = lookup->requester.request;
    if (!lookup->is_identified) {
        FileCheck check = files_of_dialect(&lookup->cache->fetcher, request, lookup->arrived);
        if (must_wait_for(check, wait))
            return true;
        request_identify(request, check.digest);
        lookup->is_identified = true;
    }
    bool is_listing = !request->call.operand_count && request->call.listing != LISTS_NO_JOBS;
    return is_listing && must_wait_for_other_hosts(lookup, wait);
}

/* Returns false if the refresh is one to do without. */
static bool choose_spending(Lookup *lookup, const Candidate *best)
{
    Requester *requester = &lookup->requester;
    const Settings *settings = &requester->settings;
    const Queue *queue = &lookup->cache->queue;
    requester->spending = SPEND_NEED;
    if (!candidate_is_safe(best) || best->freshness == CHANGED || requester->request->call.reads_files)
        return true;
    requester->spending = best->freshness == UNCONFIRMED ? SPEND_WATCH : SPEND_RENEWAL;
    return requester->spending == SPEND_RENEWAL ||
           !budget_delay(queue->tools.budget, settings, SPEND_WATCH, (double)queue->waiting_to_pay + 1);
}

/* What a job's own call said in unknown words may be "no such job", which no older answer may overrule. */
static Step go_without_refresh(const Lookup *lookup, Entry *entry, const Candidate *best, Moment now)
{
    bool is_failing = entry_is_failing(entry, now);
    bool in_outage = is_failing && entry->failure == VERDICT_FAILED;
    bool names_jobs = lookup->requester.request->call.operand_count > 0;
    bool serves =
        candidate_is_safe(best) && (is_failing ? in_outage || !names_jobs : best->freshness == UNCONFIRMED);
    return (Step){serves ? STEP_SERVE : STEP_PASS, is_failing ? &entry->waiting : NULL,
                  is_failing ? entry->retry_at : MOMENT_NEVER_DUE, entry, in_outage};
}

/* Counted from the task, so that a slow query delays only the first few callers. */
static Step wait_or_serve(const Lookup *lookup, Entry *entry, const Candidate *safe, Moment now)
{
    const Task *task = entry->task;
    Duration patience = safe->freshness == UNCONFIRMED ? PATIENCE_TO_CONFIRM : PATIENCE;
    patience = earlier_of(patience + 2 * entry->durations[0] + lookup->patience, LONGEST_PATIENCE);
    Moment give_up = earlier_of(lookup->arrived, task->queued) + patience;
    bool lacks_token = queue_expected_start(task, now) > now + PATIENCE_TO_CONFIRM / 10;
    if (now < give_up && !lacks_token)
        return wait_on(entry, give_up);
    if (safe->freshness != UNCONFIRMED)
        entry->wanted_until = now + later_of(2 * lookup->requester.settings.interval, MINUTE);
    if (lacks_token && safe->freshness == EXPIRED) {
        Limit limit = budget_limit(task->tools->budget, &task->requester.settings, task->requester.spending);
        stats_note_throttled(&lookup->cache->stats, limit.name, 0, now);
    }
    return (Step){.kind = STEP_SERVE, .list = &entry->waiting, .due = MOMENT_NEVER_DUE, .entry = entry};
}

static bool only_informs(const Found *found, const Entry *entry)
{
    return entry != found->own && (!found->view || entry != &found->view->entry);
}

/* When a caller with no safe answer stops waiting for such a query. A crowd is better off waiting. */
static Moment informing_deadline(const Entry *entry, Moment now)
{
    if (entry->waiting.waiters.count >= FEW_WAITERS)
        return MOMENT_NEVER_DUE;
    return (entry->task->began ? entry->task->began : now) + PATIENCE_TO_INFORM + 2 * entry->durations[0];
}

static Entry *start_refresh(Lookup *lookup, const Found *found, Cost watch_saves)
{
    const Candidate *best = found_best(found);
    Choice choice = choice_make(found, watch_saves);
    Entry *entry = choice_entry(found, choice);
    bool is_affordable = choose_spending(lookup, best);
    bool was_in_vain = entry == found->own && entry->succeeded > lookup->arrived;
    if (entry->task)
        queue_promote(entry->task, &lookup->requester);
    else if (is_affordable && !was_in_vain && !entry_is_failing(entry, found->reading.now) &&
             !lookup->is_passing)
        choice_start(found, choice);
    return entry;
}

static Step decide(Lookup *lookup, Found *found)
{
    if (lookup->requester.settings.service.user[0]) {
        ServiceWait wait = consult_service(&lookup->cache->site, lookup->cache->stats.calls, found);
        if (wait.entry)
            return wait_on(wait.entry, wait.due);
    }
    const Candidate *best = found_best(found);
    Moment now = found->reading.now;
    Cost watch_saves = choice_note_interest(found);
    if (best->miss == MISS_NONE && best->freshness == FRESH)
        return (Step){.kind = STEP_SERVE, .due = MOMENT_NEVER_DUE};
    Entry *entry = start_refresh(lookup, found, watch_saves);
    bool informs = entry->task && !candidate_is_safe(best) && only_informs(found, entry);
    if (informs && informing_deadline(entry, now) <= now) {
        lookup->attempts.goes_direct = true;
        entry = start_refresh(lookup, found, watch_saves);
        informs = false;
    }
    if (!entry->task)
        return go_without_refresh(lookup, entry, best, now);
    if (candidate_is_safe(best))
        return wait_or_serve(lookup, entry, best, now);
    return wait_on(entry, informs ? informing_deadline(entry, now) : MOMENT_NEVER_DUE);
}

static Found begin_looking(Lookup *lookup)
{
    Requester *requester = &lookup->requester;
    lookup_read_marks(lookup->cache);
    Moment now = clock_now();
    Cluster *cluster = cluster_for(&lookup->cache->fetcher, requester->request, now);
    return (Found){.reading = {cluster, requester->request, &requester->settings, lookup->arrived, now},
                   .requester = requester,
                   .attempts = &lookup->attempts,
                   .sliced = NO_CANDIDATE,
                   .whole = NO_CANDIDATE};
}

static View *view_for(Cache *cache, const Request *request)
{
    if (request->call.kind != CALL_SLICED || !request->call.operand_count)
        return NULL;
    View *view = views_find(&cache->views, request->view_id);
    view = view ? view : views_add(&cache->views, cache->database.store, request);
    return view && !trust_is_rejected(&view->trust) ? view : NULL;
}

/* A hit on a slice needs no entry for the call by itself. */
static void read_candidates(Cache *cache, Found *found)
{
    const Reading *reading = &found->reading;
    found->view = view_for(cache, reading->request);
    choice_note_call(found);
    if (found->view)
        found->sliced = candidate_sliced(reading, found->view);
    if (found->sliced.miss == MISS_NONE && found->sliced.freshness == FRESH)
        return;
    found->own = &whole_entry(reading->cluster, reading->request)->entry;
    found->whole = candidate_whole(reading, found->own);
}

static Step go_without_store(Lookup *lookup)
{
    Database *database = &lookup->cache->database;
    if (database->state == DATABASE_MENDING && lookup->store_failures++ < MOST_STORE_FAILURES)
        return (Step){.kind = STEP_WAIT, .list = &database->mended, .due = clock_now() + PATIENCE};
    return (Step){.kind = STEP_PASS, .due = MOMENT_NEVER_DUE};
}

/* A failure is no news, and a listing that is not understood is likelier an outage in unknown words. */
static bool takes_leftover(Lookup *lookup, const Found *found, Candidate *served)
{
    const Candidate *best = found_best(found);
    const Leftover *leftover = lookup->awaited ? &lookup->awaited->leftover : &(Leftover){0};
    bool may_be_news = !leftover->is_failure && found->reading.request->call.operand_count;
    if (candidate_is_safe(best) && (best->freshness == FRESH || !may_be_news))
        return false;
    *served = candidate_leftover(&found->reading, leftover);
    if (served->miss == MISS_NONE && may_be_news)
        lookup_expire_named_jobs(lookup);
    return served->miss == MISS_NONE;
}

void lookup_expire_named_jobs(const Lookup *lookup)
{
    const Call *call = &lookup->requester.request->call;
    for (size_t i = 0; i < call->operand_count; i++)
        invalidations_add_change(&lookup->cache->database.invalidations, call->operands[i].job);
}

static Step look_in_store(Lookup *lookup, Candidate *served)
{
    Database *database = &lookup->cache->database;
    if (!database_begin_reading(database))
        return go_without_store(lookup);
    Found found = begin_looking(lookup);
    read_candidates(lookup->cache, &found);
    Step step = {.kind = STEP_SERVE};
    if (!database_end_reading(database)) {
        step = go_without_store(lookup);
    } else if (!takes_leftover(lookup, &found, served)) {
        step = decide(lookup, &found);
        Candidate *best = found_best_to_change(&found);
        *served = *best;
        best->answer = (Answer){0};
    }
    answer_release(&found.sliced.answer);
    answer_release(&found.whole.answer);
    return step;
}

Step lookup_call(Lookup *lookup, Candidate *served)
{
    *served = NO_CANDIDATE;
    Step step;
    if (!must_wait_for_files(lookup, &step))
        step = look_in_store(lookup, served);
    lookup->awaited = step.kind != STEP_SERVE && step.list ? step.entry : NULL;
    return step;
}

Step lookup_job_list(Lookup *lookup, JobListWishes wishes, Candidate *served)
{
    Found found = begin_looking(lookup);
    found.own = &found.reading.cluster->job_list;
    Step step;
    bool waits_for_file = must_wait_for_other_hosts(lookup, &step);
    found.whole = candidate_job_list(&found.reading, wishes.is_following);
    if (found.whole.stamp < earlier_of(wishes.list_after, lookup->arrived))
        found.whole.freshness = worse_of(found.whole.freshness, CHANGED);
    *served = found.whole;
    if (waits_for_file)
        return step;
    if (found.whole.freshness != FRESH)
        choice_note_call(&found);
    return decide(lookup, &found);
}
