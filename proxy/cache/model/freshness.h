/*
 * The one rule by which stored data may be shown to a caller. Data carry a stamp: the moment at which their
 * query began. These functions take values alone.
 */
#ifndef QSHIELD_CACHE_FRESHNESS_H
#define QSHIELD_CACHE_FRESHNESS_H

#include "proxy/cache/model/job_states.h"
#include "proxy/dialects/dialect.h"
#include "proxy/settings/settings.h"
#include "store/facts.h"

/* No answer is used beyond this age, so the facts that could expire it need not be kept for longer. */
#define LONGEST_MEMORY (24 * HOUR)
/* For how long an answer holds that the scheduler may have given only because it lags. */
#define BRIEFLY (2 * SECOND)
/* Accounting may show a job's earlier state for this long. */
#define STATE_LAG (5 * SECOND)
/* A job that ends at once is never shown. So its absence is believed at last, this long after its submit. */
#define SUBMIT_GRACE_BY_ID (5 * MINUTE)
#define SUBMIT_GRACE_IN_LISTINGS (15 * SECOND)

/* From best to worst. All but the last are safe: they may be shown when nothing better can be had. */
typedef enum {
    FRESH,
    UNCONFIRMED, /* older than the gap: a watch can tell whether it still holds */
    CHANGED,     /* the watch has seen one of its jobs change */
    EXPIRED,     /* older than the interval */
    INVALID,     /* it could lose a job or take back what was shown, or is older than max_stale */
} Freshness;

static inline Freshness worse_of(Freshness a, Freshness b)
{
    return a > b ? a : b;
}

/* The latest moments at which the shims, or a user, made answers doubtful. */
typedef struct {
    Moment invalid_before; /* something may have been missed */
    Moment expired_before; /* `qshield refresh` */
    Moment submit;
    Moment change;
    Moment blind_submit; /* began, by a command whose job id the shim does not see */
} Marked;

/* What one caller accepts of one entry. */
typedef struct {
    Moment arrived;
    Moment now;
    Duration interval;
    Duration shortest_gap; /* 0 for no watch */
    Duration max_stale;
    Marked marked;
} Terms;

/* `usual_duration` is what the entry's query takes: a slow one runs less often. */
Terms terms_of(const Settings *settings, Marked marked, Duration usual_duration, Moment arrived, Moment now);
/* The latest submit or change. */
Moment terms_latest_command(const Terms *terms);
/* For how long data about live jobs hold unconfirmed, if one of the jobs last changed at `activity`. */
Duration terms_gap(const Terms *terms, Moment activity);

/* What all data must pass. */
Freshness freshness_by_age(const Terms *terms, Moment stamp, Lifetime lifetime);

/* What is known of the cluster's jobs as a whole. */
typedef struct {
    Moment changed; /* the watch last saw a job change */
    Moment stirred; /* another query last did, so the watch may be behind */
    Moment moved;   /* as `changed`, without new jobs */
} JobActivity;

typedef struct {
    Presence presence; /* as the data show it */
    bool in_accounting;
    bool is_of_others; /* nothing tells its age, so only a change that is seen shortens its gap */
    Facts facts;
    Facts family; /* of its plain key */
    WatchedJob watched;
    JobActivity activity;
} JobEvidence;

Freshness freshness_of_job(const Terms *terms, Moment stamp, const JobEvidence *job);
/* The stamp of an answer that denies a job, which a watch that denied it again has renewed. */
Moment stamp_of_denial(Moment stamp, const WatchedJob *watched);

typedef struct {
    bool is_contradicted; /* by what another answer has shown since */
    bool may_change;      /* false if it proves that the user has no live job */
    Moment active_since;  /* one more moment from which the gap counts, or 0 */
    Moment confirmed;     /* by a watch of all the user's jobs */
    bool jobs_can_move;   /* as of then */
    JobActivity activity;
} ListingEvidence;

Freshness freshness_of_listing(const Terms *terms, Moment stamp, const ListingEvidence *listing);

#endif
