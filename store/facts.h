/*
 * What is known of each job, whatever the format that told us. `changed` and `ended` expire answers on every
 * cluster, which is merely cautious; the rest is knowledge, and counts only on the cluster that it came from.
 */
#ifndef QSHIELD_STORE_FACTS_H
#define QSHIELD_STORE_FACTS_H

#include "common/job.h"
#include "store/store.h"

typedef struct {
    bool mine;
    Moment submitted; /* through a shim */
    Moment seen;      /* when an answer had first shown it, since it was submitted */
    Moment changed;   /* by a command that named it */
    Moment ended;     /* when an answer had first shown it ended or gone, since it was last live */
    Moment offered;   /* when it became known as the user's, and so worth adding to bulk commands */
} Facts;

Facts store_facts(Store *store, uint64_t cluster, JobKey job);

void store_note_submit(Store *store, uint64_t cluster, JobKey job, Moment when);
void store_note_change(Store *store, JobKey job, Moment when);

/* The query that showed something. */
typedef struct {
    uint64_t cluster;
    Moment began;
    Moment finished;
    bool is_by_id;          /* and not a listing */
    uint64_t newest_number; /* one that the scheduler had issued lately, before the query began; or 0 */
} Sighting;

void store_note_live(Store *store, const Sighting *sighting, JobKey job, bool mine);
void store_note_ended(Store *store, const Sighting *sighting, JobKey job, bool mine);
/* A job that the query did not find. Nothing is noted for an id never heard of, unless `even_unknown`. */
void store_note_gone(Store *store, const Sighting *sighting, JobKey job, bool even_unknown);
/* A job that the query asked for by name and was denied. Below the newest number, it is one of the past. */
void store_note_denied(Store *store, const Sighting *sighting, JobKey job);
/* Proof that the job existed before the query, though the query did not show it. */
void store_note_existed(Store *store, const Sighting *sighting, JobKey job);

typedef struct {
    const JobKeys *live; /* both sorted */
    const JobKeys *ended;
    bool all_mine; /* none of the user's live jobs is missing */
    bool only_mine;
} ListedJobs;

/* Notes what a listing showed, writing only what is news. */
void store_note_listing(Store *store, const Sighting *sighting, const ListedJobs *listed);

void store_ended_since(Store *store, Moment since, JobKeys *jobs);
/* Adds, by their plain keys, up to `most` live jobs that were first shown after `since`. */
void store_found_since(Store *store, uint64_t cluster, Moment since, size_t most, JobKeys *jobs);
/* Adds up to `most` of the user's live jobs and tasks. */
void store_own_live_jobs(Store *store, uint64_t cluster, size_t most, JobKeys *jobs);
/* Adds the jobs that were submitted within these moments and never seen, by their plain keys. */
void store_unseen_submits(Store *store, uint64_t cluster, Moment after, Moment before, JobKeys *jobs);
/* Adds the user's jobs that were offered after `since`, and returns the `since` for next time. */
Moment store_offered_jobs(Store *store, uint64_t cluster, Moment since, JobKeys *live, JobKeys *ended);
/* Forgets the ended jobs last heard of before `ended_before`, and any job not heard of since `any_before`. */
void store_trim_facts(Store *store, Moment ended_before, Moment any_before);

#endif
