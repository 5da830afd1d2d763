#include "proxy/cache/candidate.h"

#include <stdio.h>

/* With more news than this since a listing, it is fetched again unread. */
enum { MOST_NEWS = 1000 };

static const Database *database_of(const Reading *reading)
{
    return reading->cluster->fetcher->database;
}

Terms reading_terms(const Reading *reading, const Entry *entry)
{
    return terms_of(reading->settings, database_of(reading)->invalidations.checkpoint.marked,
                    entry ? entry_usual_duration(entry) : 0, reading->arrived, reading->now);
}

bool candidate_is_safe(const Candidate *candidate)
{
    return candidate->miss == MISS_NONE && candidate->freshness != INVALID;
}

static JobEvidence evidence_on(const Reading *reading, JobKey job, Presence presence)
{
    Cluster *cluster = reading->cluster;
    JobEvidence evidence = {.presence = presence,
                            .in_accounting = reading->request->call.accounting,
                            .facts = database_facts(database_of(reading), cluster->id, job),
                            .activity = cluster_activity(cluster)};
    evidence.family = job == job_family(job)
                          ? evidence.facts
                          : database_facts(database_of(reading), cluster->id, job_family(job));
    const WatchedJob *watched = job_states_find(&cluster->states, job);
    if (presence == SHOWN_LIVE || (watched && watched->is_denied))
        watched = job_states_ask(&cluster->states, job, evidence.family.mine, reading->now);
    if (watched)
        evidence.watched = *watched;
    evidence.is_of_others = !evidence.watched.is_own && cluster->job_list.succeeded > evidence.family.seen;
    return evidence;
}

static void weigh_job(const Reading *reading, const Terms *terms, JobKey job, Presence presence, Moment stamp,
                      Candidate *candidate)
{
    JobEvidence evidence = evidence_on(reading, job, presence);
    candidate->freshness = worse_of(candidate->freshness, freshness_of_job(terms, stamp, &evidence));
    candidate->was_submitted |= evidence.family.submitted != 0;
    if (presence != SHOWN_LIVE)
        return;
    candidate->shows_live = true;
    candidate->is_of_others |= evidence.is_of_others;
    candidate->is_unlisted |= !evidence.is_of_others && !evidence.watched.was_listed;
}

/* The pieces of one operand. The last about a job or task tells how it stands. */
static void weigh_pieces(const Reading *reading, const Terms *terms, const Selected *pieces, size_t count,
                         JobKey job, Moment stamp, Candidate *candidate)
{
    Lifetime lifetime = KEEP_USUAL;
    bool all_ended = true;
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &pieces[i].piece;
        lifetime = piece->lifetime > lifetime ? piece->lifetime : lifetime;
        if (i + 1 < count && pieces[i + 1].piece.job == piece->job)
            continue;
        all_ended = all_ended && piece->ended;
        if (piece->job != job)
            weigh_job(reading, terms, piece->job, piece->ended ? SHOWN_ENDED : SHOWN_LIVE, stamp, candidate);
        if (piece->alias)
            weigh_job(reading, terms, piece->alias, SHOWN_ENDED, stamp, candidate);
    }
    weigh_job(reading, terms, job,
              !count      ? SHOWN_ABSENT
              : all_ended ? SHOWN_ENDED
                          : SHOWN_LIVE,
              stamp, candidate);
    candidate->freshness = worse_of(candidate->freshness, freshness_by_age(terms, stamp, lifetime));
    candidate->stamp = earlier_of(candidate->stamp, stamp);
}

static void weigh_slice(const Reading *reading, const View *view, const Slice *slice, Candidate *candidate)
{
    const Call *call = &reading->request->call;
    const Selection *selection = &slice->selection;
    Terms terms = reading_terms(reading, &view->entry);
    for (size_t i = 0, end = 0; i < call->operand_count; i++) {
        size_t first = end;
        while (end < selection->count && selection->pieces[end].operand == i)
            end++;
        weigh_pieces(reading, &terms, end > first ? selection->pieces + first : NULL, end - first,
                     call->operands[i].job, slice->stamps[i], candidate);
    }
}

static MissReason assemble(const Request *request, const View *view, Slice *slice, Answer *answer)
{
    Case met;
    answer->streams = request_streams(request);
    if (trust_assemble(&view->trust, request, slice, answer, &met) != ASSEMBLED)
        return MISS_UNSLICEABLE;
    if (answer->streams != STREAMS_APART && answer->out.size && answer->err.size) {
        buffer_set(&answer->out, answer_mixed(answer));
        buffer_release(&answer->err);
    }
    return trust_covers(&view->trust, &met) ? MISS_NONE : MISS_UNCHECKED;
}

Candidate candidate_sliced(const Reading *reading, View *view)
{
    const Database *database = database_of(reading);
    Slice slice = slice_gather(database->store, &database->invalidations, reading->request);
    view->swept = slice.view.swept;
    view->size = slice.view.size;
    Candidate candidate = NO_CANDIDATE;
    if (slice.state == SLICE_COMPLETE) {
        candidate = (Candidate){.stamp = MOMENT_NEVER_DUE};
        weigh_slice(reading, view, &slice, &candidate);
        candidate.miss = assemble(reading->request, view, &slice, &candidate.answer);
    } else if (slice.state != SLICE_UNCOVERED) {
        candidate.miss = slice.state == SLICE_SCATTERED ? MISS_NONE : MISS_UNSLICEABLE;
    }
    candidate.has_stranger = slice.has_stranger;
    candidate.has_passed_over = slice.has_passed_over;
    candidate.was_submitted |= slice.has_submitted;
    slice_release(&slice);
    return candidate;
}

static bool has_its_file(const Reading *reading, const Whole *whole)
{
    char name[sizeof RUNTIME_ANSWERS + 24];
    struct stat file;
    snprintf(name, sizeof name, RUNTIME_ANSWERS "/%lld", (long long)whole->stamp);
    return fstatat(database_of(reading)->runtime->fd, name, &file, 0) == 0 &&
           (size_t)file.st_size == whole->file_size;
}

static Candidate candidate_of(const Reading *reading, const Whole *whole)
{
    Candidate candidate = {
        .stamp = whole->stamp, .answer = {.status = whole->status}, .in_file = whole->file_size > 0};
    bool is_mixed = request_streams(reading->request) != STREAMS_APART && whole->err.size &&
                    (whole->out.size || whole->file_size);
    if (!whole->stamp || (is_mixed && !whole->mixed.size) ||
        (candidate.in_file && !has_its_file(reading, whole)))
        return NO_CANDIDATE;
    if (candidate.in_file)
        buffer_printf(&candidate.answer.out, "%lld", (long long)whole->stamp);
    else
        buffer_add(&candidate.answer.out, buffer_bytes(is_mixed ? &whole->mixed : &whole->out));
    if (!is_mixed)
        buffer_add(&candidate.answer.err, buffer_bytes(&whole->err));
    return candidate;
}

Candidate candidate_leftover(const Reading *reading, const Leftover *leftover)
{
    const Request *request = reading->request;
    bool fits =
        leftover->whole_id ? leftover->whole_id == request->whole_id : request->call.operand_count == 1;
    if (!leftover->whole || !fits || (!leftover->is_failure && leftover->whole->stamp < reading->arrived))
        return NO_CANDIDATE;
    return candidate_of(reading, leftover->whole);
}

static Presence presence_at(const Whole *whole, size_t operand)
{
    return operand < whole->presence.size ? (Presence)whole->presence.data[operand] : SHOWN_UNSURE;
}

static void weigh_named_jobs(const Reading *reading, const Terms *terms, const Whole *whole,
                             Candidate *candidate)
{
    const Call *call = &reading->request->call;
    Moment renewed = MOMENT_NEVER_DUE;
    candidate->is_denial = !call->accounting;
    for (size_t i = 0; i < call->operand_count; i++) {
        const WatchedJob *watched = job_states_find(&reading->cluster->states, call->operands[i].job);
        candidate->is_denial &= presence_at(whole, i) == SHOWN_ABSENT && watched && watched->is_denied;
        renewed =
            candidate->is_denial ? earlier_of(renewed, stamp_of_denial(whole->stamp, watched)) : whole->stamp;
    }
    candidate->stamp = renewed;
    /* Only a record's piece tells its other number, so here any change may be about these jobs. */
    if (reading->request->dialect->ids_have_aliases && renewed < terms->arrived &&
        renewed < terms->marked.change)
        candidate->freshness = INVALID;
    for (size_t i = 0; i < call->operand_count && candidate->freshness != INVALID; i++)
        weigh_job(reading, terms, call->operands[i].job, presence_at(whole, i), renewed, candidate);
}

/* The jobs that other answers have shown since a listing, as ended or for the first time. */
typedef struct {
    JobKeys ended;
    JobKeys found;
} News;

static News news_since(const Reading *reading, Moment stamp)
{
    News news = {0};
    store_ended_since(database_of(reading)->store, stamp, &news.ended);
    store_found_since(database_of(reading)->store, reading->cluster->id, stamp, MOST_NEWS, &news.found);
    return news;
}

static void news_release(News *news)
{
    keys_release(&news->ended);
    keys_release(&news->found);
}

static bool contradicts_listing(const Reading *reading, Moment stamp)
{
    Store *store = database_of(reading)->store;
    uint64_t id = reading->request->whole_id;
    News news = news_since(reading, stamp);
    bool contradicts = reading->request->call.listing == LISTS_UNREAD_JOBS
                           ? news.ended.count || news.found.count
                           : news.found.count == MOST_NEWS ||
                                 store_whole_count_shown(store, id, &news.ended) ||
                                 store_whole_count_shown(store, id, &news.found) < news.found.count;
    news_release(&news);
    return contradicts;
}

static ListingEvidence evidence_on_listings(const Cluster *cluster)
{
    return (ListingEvidence){.may_change = true,
                             .confirmed = cluster->states.confirmed,
                             .jobs_can_move = cluster->states.own_moving || cluster->states.is_given_up,
                             .activity = cluster_activity(cluster)};
}

static void weigh_listing(const Reading *reading, const Terms *terms, const Entry *entry, const Whole *whole,
                          Candidate *candidate)
{
    ListingEvidence evidence = evidence_on_listings(reading->cluster);
    evidence.is_contradicted = contradicts_listing(reading, whole->stamp);
    evidence.may_change = whole->lists_live_jobs || reading->request->call.listing < LISTS_MY_JOBS;
    /* Until a watch has run, any live job may be a new one. */
    evidence.active_since = whole->lists_live_jobs && !evidence.confirmed ? entry->created : 0;
    candidate->shows_live = evidence.may_change;
    Moment news =
        later_of(terms_latest_command(terms), evidence.jobs_can_move ? 1 : evidence.activity.stirred);
    candidate->is_unlisted =
        whole->lists_live_jobs && reading->cluster->job_list.succeeded < later_of(news, 1);
    candidate->freshness = freshness_of_listing(terms, whole->stamp, &evidence);
}

Candidate candidate_whole(const Reading *reading, const Entry *entry)
{
    const Call *call = &reading->request->call;
    Whole whole = store_whole(database_of(reading)->store, reading->request->whole_id);
    Candidate candidate = candidate_of(reading, &whole);
    Terms terms = reading_terms(reading, entry);
    if (candidate.miss == MISS_NONE && call->operand_count)
        weigh_named_jobs(reading, &terms, &whole, &candidate);
    else if (candidate.miss == MISS_NONE && call->listing != LISTS_NO_JOBS)
        weigh_listing(reading, &terms, entry, &whole, &candidate);
    candidate.freshness =
        worse_of(candidate.freshness, freshness_by_age(&terms, candidate.stamp, (Lifetime)whole.lifetime));
    whole_release(&whole);
    return candidate;
}

static size_t count_live(const Reading *reading, JobKey key)
{
    Progress progress =
        store_progress(database_of(reading)->store, reading->cluster->entry.id, keys_meant_by(key));
    size_t live = 0;
    for (JobState state = JOB_QUEUED; !job_state_is_final(state); state++)
        live += progress.counts[state];
    return live;
}

static bool contradicts_job_list(const Reading *reading, Moment stamp)
{
    News news = news_since(reading, stamp);
    bool contradicts = news.ended.count + news.found.count >= MOST_NEWS;
    for (size_t i = 0; i < news.ended.count && !contradicts; i++)
        contradicts = count_live(reading, news.ended.items[i]) > 0;
    for (size_t i = 0; i < news.found.count && !contradicts; i++)
        contradicts = !count_live(reading, news.found.items[i]);
    news_release(&news);
    return contradicts;
}

Candidate candidate_job_list(const Reading *reading, bool is_following)
{
    const Cluster *cluster = reading->cluster;
    Moment stamp = store_job_list_stamp(database_of(reading)->store, cluster->entry.id);
    if (!stamp)
        return NO_CANDIDATE;
    Terms terms = reading_terms(reading, &cluster->job_list);
    ListingEvidence evidence = evidence_on_listings(cluster);
    JobActivity *activity = &evidence.activity;
    evidence.is_contradicted = !is_following && contradicts_job_list(reading, stamp);
    /* The list has the changes that it found itself. */
    evidence.active_since = evidence.confirmed ? activity->changed : cluster->entry.created;
    if (activity->changed == cluster->job_list_changes)
        activity->changed = 0;
    if (is_following) {
        activity->stirred = later_of(activity->stirred, terms_latest_command(&terms));
        terms.marked.submit = terms.marked.change = terms.marked.blind_submit = 0;
    }
    return (Candidate){.freshness = worse_of(freshness_by_age(&terms, stamp, KEEP_USUAL),
                                             freshness_of_listing(&terms, stamp, &evidence)),
                       .stamp = stamp,
                       .shows_live = true};
}
