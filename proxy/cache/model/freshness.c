#include "proxy/cache/model/freshness.h"

/* A query may take up a fifth of the scheduler's time. The gap is a tenth of the time without a change. */
enum { STRETCH = 5, GAP_DIVISOR = 10 };

Terms terms_of(const Settings *settings, Marked marked, Duration usual_duration, Moment arrived, Moment now)
{
    Duration stretched = earlier_of(STRETCH * usual_duration, settings->max_stale);
    marked.expired_before = earlier_of(marked.expired_before, arrived - settings->min_interval);
    return (Terms){.arrived = arrived,
                   .now = now,
                   .interval = later_of(settings->interval, stretched),
                   .shortest_gap = settings->watch ? later_of(settings->watch, stretched) : 0,
                   .max_stale = settings->max_stale,
                   .marked = marked};
}

/* After a kill, its effects on the job and on dependent ones arrive later. */
Moment terms_latest_command(const Terms *terms)
{
    return later_of(later_of(terms->marked.submit, terms->marked.blind_submit), terms->marked.change);
}

Duration terms_gap(const Terms *terms, Moment activity)
{
    Duration quiet = terms->arrived - later_of(activity, terms_latest_command(terms));
    Duration gap = terms->shortest_gap ? later_of(quiet / GAP_DIVISOR, terms->shortest_gap) : terms->interval;
    return earlier_of(gap, terms->interval);
}

/* Nothing can be said against a query that began after the request: the real command would do no better. */
static bool began_after_request(const Terms *terms, Moment stamp)
{
    return stamp > terms->arrived;
}

Freshness freshness_by_age(const Terms *terms, Moment stamp, Lifetime lifetime)
{
    if (began_after_request(terms, stamp))
        return FRESH;
    Duration age = terms->arrived - stamp;
    if (!stamp || stamp < terms->marked.invalid_before || age > LONGEST_MEMORY || lifetime == KEEP_NEVER ||
        (lifetime == KEEP_BRIEFLY && age > BRIEFLY))
        return INVALID;
    if (age < terms->interval && stamp > terms->marked.expired_before)
        return FRESH;
    return terms->now - stamp > terms->max_stale ? INVALID : EXPIRED;
}

/* "No such job" needs the job to have been known before the query began. */
static Freshness freshness_of_absence(const Terms *terms, Moment stamp, const JobEvidence *job)
{
    const Facts *facts = job->facts.seen || job->facts.submitted ? &job->facts : &job->family;
    Moment known = facts->seen ? facts->seen : facts->submitted;
    bool may_lag = job->in_accounting || (!facts->seen && stamp - known < SUBMIT_GRACE_BY_ID);
    return !known || known > stamp || (may_lag && terms->arrived - stamp > BRIEFLY) ? INVALID : FRESH;
}

/* Whether a watch that found nothing able to move still has the last word. */
static bool stays_still(const Terms *terms, Moment confirmed, JobActivity activity)
{
    return confirmed >
           later_of(later_of(terms_latest_command(terms), activity.stirred), terms->marked.invalid_before);
}

static bool is_within_gap(const Terms *terms, Moment known_at, Moment job_changed, JobActivity activity)
{
    Moment latest = later_of(job_changed, later_of(activity.changed, activity.stirred));
    return terms->arrived - known_at < terms_gap(terms, latest);
}

static Freshness freshness_of_live_job(const Terms *terms, Moment stamp, const JobEvidence *job)
{
    const WatchedJob *watched = &job->watched;
    Moment since = job->is_of_others ? 0 : watched->since;
    if (is_within_gap(terms, stamp, since, job->activity))
        return FRESH;
    if (!watched->confirmed)
        return UNCONFIRMED;
    if (!watched->live || (job->in_accounting && stamp < watched->since + STATE_LAG && watched->can_move))
        return CHANGED;
    bool is_parked = !watched->can_move && stays_still(terms, watched->confirmed, job->activity);
    return is_parked || is_within_gap(terms, watched->confirmed, since, job->activity) ? FRESH : UNCONFIRMED;
}

/* The user's own new jobs tell nothing of how soon another user's will change. */
static Freshness freshness_of_others_job(Terms terms, Moment stamp, JobEvidence job)
{
    terms.marked.submit = terms.marked.blind_submit = 0;
    job.activity.changed = job.activity.moved;
    return freshness_of_live_job(&terms, stamp, &job);
}

static Freshness freshness_by_watch(const Terms *terms, Moment stamp, const JobEvidence *job, bool shows_live)
{
    const WatchedJob *watched = &job->watched;
    if (watched->confirmed && watched->since > stamp && (shows_live || watched->live || job->in_accounting))
        return CHANGED;
    /* The record may be that of an earlier run under this id. */
    if (job->presence == SHOWN_ENDED && job->in_accounting && watched->live &&
        watched->key == job_family(watched->key))
        return terms->arrived - stamp > BRIEFLY ? CHANGED : FRESH;
    if (!shows_live || !terms->shortest_gap)
        return FRESH;
    return job->is_of_others ? freshness_of_others_job(*terms, stamp, *job)
                             : freshness_of_live_job(terms, stamp, job);
}

Freshness freshness_of_job(const Terms *terms, Moment stamp, const JobEvidence *job)
{
    if (began_after_request(terms, stamp))
        return FRESH;
    bool may_be_live = job->presence == SHOWN_LIVE || job->presence == SHOWN_UNSURE;
    bool may_be_absent = job->presence != SHOWN_LIVE && job->presence != SHOWN_ENDED;
    if (later_of(job->family.changed, job->family.submitted) > stamp ||
        (may_be_live && later_of(job->facts.ended, job->family.ended) > stamp))
        return INVALID;
    return worse_of(may_be_absent ? freshness_of_absence(terms, stamp, job) : FRESH,
                    freshness_by_watch(terms, stamp, job, may_be_live));
}

Moment stamp_of_denial(Moment stamp, const WatchedJob *watched)
{
    return watched->is_denied && watched->since < stamp ? later_of(stamp, watched->confirmed) : stamp;
}

Freshness freshness_of_listing(const Terms *terms, Moment stamp, const ListingEvidence *listing)
{
    if (began_after_request(terms, stamp))
        return FRESH;
    const Marked *marked = &terms->marked;
    bool may_lack_job = marked->blind_submit && stamp < marked->blind_submit + SUBMIT_GRACE_IN_LISTINGS &&
                        terms->arrived - stamp > BRIEFLY;
    if (terms_latest_command(terms) > stamp || listing->is_contradicted || may_lack_job)
        return INVALID;
    if (listing->activity.changed > stamp)
        return CHANGED;
    bool is_still = !listing->jobs_can_move && stays_still(terms, listing->confirmed, listing->activity);
    if (!listing->may_change || is_still || !terms->shortest_gap)
        return FRESH;
    Moment known_at = later_of(stamp, listing->confirmed);
    return is_within_gap(terms, known_at, listing->active_since, listing->activity) ? FRESH : UNCONFIRMED;
}
