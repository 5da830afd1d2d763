/* What a long record of bjobs, bhist or bacct says about its job. */
#ifndef QSHIELD_DIALECTS_LSF_LONG_RECORD_H
#define QSHIELD_DIALECTS_LSF_LONG_RECORD_H

#include "common/buffer.h"
#include "common/job.h"

typedef enum { END_NONE, END_DONE, END_EXITED } LsfEnd;

/* The bytes point into the text that was read. Times are left as LSF wrote them. */
typedef struct {
    Bytes name;
    Bytes user;
    Bytes queue;
    Bytes state; /* bhist shows none */
    Bytes hosts; /* `<a> <2*b>` and whatever follows, or `a:2*b` */
    Bytes submitted;
    Bytes started;
    Bytes finished;
    LsfEnd end;
    bool has_exit_status;
    int exit_status;
    bool has_exact_times;

    Bytes submit_event; /* these two name the job's folders and files */
    Bytes run_event;
    Bytes wait_reasons; /* each ends in a semicolon */
    Bytes kill_request;
    Bytes termination; /* IBM LSF's `TERM_OWNER: job killed by owner` */
    JobResources resources;
} LsfLongRecord;

/* The id with which a line opens a record, or JOB_NONE. */
JobKey lsf_record_opening(Bytes line);
/* Joins the record's wrapped lines in `unwrapped`, and reads that. */
LsfLongRecord lsf_read_long_record(Bytes record, Buffer *unwrapped);

/* volclava's bhist breaks the first event that it can wrap one column later, in its first record only. */
bool lsf_wraps_by_position(Bytes record);

/* False for a word that is no state. */
bool lsf_read_state(Bytes word, JobState *state);

#endif
