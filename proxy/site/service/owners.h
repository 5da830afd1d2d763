/*
 * The state of every job of the cluster, by owner. It is changed by diffs: text that the collector makes from
 * the store's events, and that travels to other hosts as it is.
 */
#ifndef QSHIELD_SERVICE_OWNERS_H
#define QSHIELD_SERVICE_OWNERS_H

#include "common/buffer.h"
#include "common/clock.h"
#include "common/job.h"
#include "common/table.h"

typedef struct {
    JobKey key;
    JobState state;
} OwnedJob;

typedef struct {
    char *name;
    OwnedJob *jobs; /* in order of keys */
    size_t count;
    size_t capacity;
    size_t live;
    Moment changed;   /* when a diff last added a job or changed its state */
    uint64_t version; /* equal states give an equal one, on any host; 0 for no jobs */
} Owner;

/* {0} is valid. */
typedef struct {
    Owner *items;
    size_t count;
    size_t capacity;
    NumberTable by_name;
    size_t jobs;
    size_t live;
    uint64_t version;
} Owners;

/* Makes the diff forget all jobs first. */
void state_diff_reset(Buffer *diff);
bool state_diff_resets(Bytes diff);
void state_diff_set(Buffer *diff, Bytes owner, JobKey key, JobState state);
void state_diff_remove(Buffer *diff, Bytes owner, JobKey key);

/* False if the diff is garbled; its lines before that are applied. */
bool owners_apply(Owners *owners, Bytes diff);
/* Adds the diff that makes any table equal to this one. */
void owners_dump(const Owners *owners, Buffer *diff);
/* One with no jobs if the name is unknown. Valid until the next change. */
const Owner *owners_find(const Owners *owners, const char *name) __attribute__((returns_nonnull));
size_t owners_jobs_of_others(const Owners *owners, const char *name);
void owners_release(Owners *owners);

#endif
