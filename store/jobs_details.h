/*
 * What the job list leaves out: a job's paths, requests and reason, which some schedulers give only while it
 * lives, and what it used. Each job remembers how much it needs them, so one query serves many requests.
 */
#ifndef QSHIELD_STORE_JOBS_DETAILS_H
#define QSHIELD_STORE_JOBS_DETAILS_H

#include "store/jobs_diff.h"

/* One query is about this many jobs at most, which bounds its cost whatever the user has queued. */
enum { DETAILS_PER_QUERY = 200 };

/* Puts those of these jobs whose need is `least` or more first in the next query. Returns how many there
 * were. */
size_t store_ask_details(Store *store, SourceId source, KeyRange keys, DetailsNeed least);

DetailsNeed store_greatest_need(Store *store, SourceId source);
/* Fills `keys` with those of the next query, sorted. */
void store_needy_jobs(Store *store, SourceId source, JobKeys *keys);
/* The jobs in `asked` need nothing more, whether the query found them or not. */
void store_publish_details(Store *store, const JobsUpdate *update, JobDiff *diff, const JobKeys *asked);

#endif
