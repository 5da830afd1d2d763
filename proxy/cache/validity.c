#include "proxy/cache/validity.h"

#include "proxy/cache/core.h"
#include "proxy/cache/lag.h"
#include "store/wholes.h"

/* Nothing can be said against a query that began after the request: the real command would do no better. */
static bool is_own(const Caller *caller, Moment stamp)
{
    return stamp > caller->arrived;
}

static bool is_stretched(const Caller *caller, const Subject *subject, Moment stamp)
{
    return subject && caller->arrived < subject->stretched_until && stamp >= subject->stretched_from &&
           stamp > caller->cache->forced;
}

Lacks lacks_by_age(const Caller *caller, const Subject *subject, Moment stamp, Lifetime lifetime)
{
    if (is_own(caller, stamp))
        return 0;
    Duration age = caller->arrived - stamp;
    bool is_void = stamp < caller->cache->notes.landmarks.barrier || age > LONGEST_MEMORY ||
                   lifetime == KEEP_NEVER || (lifetime == KEEP_BRIEFLY && age > BRIEFLY);
    if (stamp >= caller->round || is_stretched(caller, subject, stamp))
        return is_void ? LACKS_NEWS : 0;
    is_void = is_void || clock_now() - stamp > caller->request->settings.max_stale;
    return LACKS_ROUND | (is_void ? LACKS_NEWS : 0);
}

static Facts facts_about(const Caller *caller, JobKey job)
{
    return notes_facts(&caller->cache->notes, caller->cache->store, caller->request->cluster, job);
}

static Lacks lacks_for_absence(const Caller *caller, const Facts *facts, Moment stamp)
{
    Moment known = facts->seen ? facts->seen : facts->submitted;
    if (!known)
        return LACKS_PROOF;
    bool may_lag = caller->request->call.accounting || (!facts->seen && stamp - known < LAG_OF_A_JOB);
    return known > stamp || (may_lag && caller->arrived - stamp > BRIEFLY) ? LACKS_NEWS : 0;
}

Lacks lacks_for_job(const Caller *caller, JobKey job, Presence presence, Moment stamp)
{
    if (is_own(caller, stamp))
        return 0;
    Facts own = facts_about(caller, job);
    Facts family = job == job_family(job) ? own : facts_about(caller, job_family(job));
    bool shows_live = presence == SHOWN_LIVE || presence == SHOWN_UNSURE;
    if (later_of(family.changed, family.submitted) > stamp ||
        (shows_live && later_of(own.ended, family.ended) > stamp))
        return LACKS_NEWS;
    if (presence == SHOWN_LIVE || presence == SHOWN_ENDED)
        return 0;
    return lacks_for_absence(caller, own.seen || own.submitted ? &own : &family, stamp);
}

Lacks lacks_for_listing(const Caller *caller, Moment stamp)
{
    const Cache *cache = caller->cache;
    const Request *request = caller->request;
    if (is_own(caller, stamp) || request->call.listing == LISTS_NO_JOBS)
        return 0;
    if (later_of(cache->notes.landmarks.submit, cache->notes.landmarks.change) > stamp)
        return LACKS_NEWS;
    JobKeys ended = {0};
    store_ended_since(cache->store, stamp, &ended);
    bool is_outdated = ended.count && (request->call.listing == LISTS_UNREAD_JOBS ||
                                       store_whole_shows_any(cache->store, request->whole_id, &ended));
    keys_release(&ended);
    return is_outdated ? LACKS_NEWS : 0;
}
