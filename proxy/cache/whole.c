#include "proxy/cache/whole.h"

#include "common/memory.h"
#include "proxy/cache/core.h"
#include "proxy/cache/fetch.h"
#include "proxy/cache/validity.h"

#include <stdio.h>

#define LONGEST_STORED_OUTPUT (256 * KIB)

static bool has_its_file(const Caller *caller, const Whole *whole)
{
    char name[sizeof RUNTIME_ANSWERS + 24];
    struct stat file;
    snprintf(name, sizeof name, RUNTIME_ANSWERS "/%lld", (long long)whole->stamp);
    return fstatat(caller->cache->setup.runtime->fd, name, &file, 0) == 0 &&
           (size_t)file.st_size == whole->file_size;
}

static Draft draft_of(const Caller *caller, const Whole *whole)
{
    Draft draft = {
        .stamp = whole->stamp, .answer = {.status = whole->status}, .in_file = whole->file_size > 0};
    bool is_mixed = request_streams(caller->request) != STREAMS_APART && whole->err.size &&
                    (whole->out.size || whole->file_size);
    if (!whole->stamp || (is_mixed && !whole->mixed.size) || (draft.in_file && !has_its_file(caller, whole)))
        return (Draft){.lacks = LACKS_COVER};
    if (draft.in_file)
        buffer_printf(&draft.answer.out, "%lld", (long long)whole->stamp);
    else
        buffer_add(&draft.answer.out, buffer_bytes(is_mixed ? &whole->mixed : &whole->out));
    if (!is_mixed)
        buffer_add(&draft.answer.err, buffer_bytes(&whole->err));
    return draft;
}

static Lacks lacks_of(const Caller *caller, const Whole *whole)
{
    const Cache *cache = caller->cache;
    const Request *request = caller->request;
    const Call *call = &request->call;
    Lacks lacks = lacks_by_age(caller, subject_find(&cache->subjects, request->whole_id), whole->stamp,
                               (Lifetime)whole->lifetime);
    if (!call->operand_count)
        return lacks | lacks_for_listing(caller, whole->stamp);
    /* Only a record's piece tells its other number, so here any change may be about these jobs. */
    if (request->dialect->ids_have_aliases && whole->stamp < caller->arrived &&
        whole->stamp < cache->notes.landmarks.change)
        return lacks | LACKS_NEWS;
    for (size_t i = 0; i < call->operand_count && lacks <= LACKS_ROUND; i++) {
        Presence presence = i < whole->presence.size ? (Presence)whole->presence.data[i] : SHOWN_UNSURE;
        lacks |= lacks_for_job(caller, call->operands[i].job, presence, whole->stamp);
    }
    return lacks;
}

Draft whole_draft(const Caller *caller)
{
    Whole whole = store_whole(caller->cache->store, caller->request->whole_id);
    Draft draft = draft_of(caller, &whole);
    if (!draft.lacks)
        draft.lacks = lacks_of(caller, &whole);
    whole_release(&whole);
    return draft;
}

Draft whole_unstored_draft(const Caller *caller)
{
    const Fetched *fetched = caller->cache->unstored;
    if (!fetched || fetched->id != caller->request->whole_id || fetched->whole.stamp < caller->arrived)
        return (Draft){.lacks = LACKS_COVER};
    return draft_of(caller, &fetched->whole);
}

typedef struct {
    Query query;
    bool with_mixed;
    Fetched fetched;
} WholeQuery;

static void prepare(Query *query)
{
    for (const ListLink *link = query->subject->waiters.first; link; link = link->next)
        ((WholeQuery *)query)->with_mixed |=
            request_streams(OWNER_OF(link, Caller, waiter.in_subject)->request) != STREAMS_APART;
    ((WholeQuery *)query)->with_mixed |= request_streams(query->request) != STREAMS_APART;
}

static void work(Query *query)
{
    WholeQuery *whole = (WholeQuery *)query;
    fetch_whole(query, (FetchWishes){LONGEST_STORED_OUTPUT, whole->with_mixed}, &whole->fetched);
    query->verdict = whole->fetched.verdict;
}

static void finish(Query *query)
{
    fetch_hand_over(query, &((WholeQuery *)query)->fetched);
}

static void release(Query *query)
{
    whole_release(&((WholeQuery *)query)->fetched.whole);
}

Subject *whole_demand(Caller *caller)
{
    static const TaskKind KIND = {.size = sizeof(WholeQuery),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish,
                                  .release = release};
    Request *request = caller->request;
    Subject *subject = subject_of(&caller->cache->subjects, request->whole_id);
    if (!subject->query && !subject_is_failing(subject) && !caller->pass &&
        subject->succeeded < caller->arrived)
        query_start(caller->cache, &KIND, request, subject,
                    request->call.reads_files ? COST_FILES : COST_TOKEN,
                    request->call.operand_count ? RANK_WHOLE : RANK_BULK);
    return subject;
}
