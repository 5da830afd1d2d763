/* Writes jobs together with their counts and events, for the files of this folder. */
#ifndef QSHIELD_STORE_JOBS_WRITER_H
#define QSHIELD_STORE_JOBS_WRITER_H

#include "store/events.h"

/* How a job was when the job list last showed it live. Stored by value. */
typedef enum { SEEN_NEVER, SEEN_WAITING, SEEN_STUCK, SEEN_STARTED } LastSeen;

typedef struct {
    JobInfo job;
    uint64_t listed;    /* the hash of what the job list last showed; 0 once the job has left it */
    int64_t final_time; /* from when keep_ended counts; 0 if live, or hidden and listed */
    bool hidden;        /* ended too long ago, but must not come back as new while it is listed */
    DetailsNeed details_need;
    LastSeen last_seen;
} JobRow;

typedef struct {
    Store *store;
    const JobsUpdate *update;
    SourceId source;
    int64_t horizon; /* jobs that ended before this time are no longer shown */
    EventLog events;
    Buffer texts;
} JobWriter;

/* In a write transaction. `expected` is how many jobs may change. */
JobWriter writer_begin(Store *store, const JobsUpdate *update, size_t expected);
void writer_finish(JobWriter *writer);

/* The row's texts last until the next is read. */
bool writer_read(JobWriter *writer, JobKey key, JobRow *row);
/* `old` is NULL for a new job. A row that is neither listed nor has a `final_time` is deleted. */
void writer_write(JobWriter *writer, const JobRow *old, const JobRow *row);
/* Decides for how long an ended job is shown. `known` is the same run's earlier row, or NULL. */
void writer_date_end(const JobWriter *writer, const JobRow *known, JobRow *row);

/* The table `sought` holds the keys that accounting is to be asked about. */
void start_seeking(Store *store, SourceId source, JobKey key, Moment since);
void stop_seeking(Store *store, SourceId source, JobKey key);

#endif
