/*
 * Which jobs of each view were asked about lately, so that sweeps leave out the rest. It is a table of bits,
 * so a hit writes nothing to the store. The loop notes and workers read; an error either way costs only a
 * larger query or a miss.
 */
#ifndef QSHIELD_CACHE_RECENT_IDS_H
#define QSHIELD_CACHE_RECENT_IDS_H

#include "common/clock.h"
#include "common/job.h"

typedef struct RecentIds RecentIds;

RecentIds *recent_ids_open(void);
void recent_ids_close(RecentIds *recent);

/* Forgets the older half every 10 minutes, or four intervals. Returns how often it has done so. */
unsigned recent_ids_advance(RecentIds *recent, Duration interval, Moment now);
/* False if the job was noted before, since the latest forgetting. */
bool recent_ids_note(RecentIds *recent, uint64_t view, JobKey key);
bool recent_ids_has(const RecentIds *recent, uint64_t view, JobKey key);

#endif
