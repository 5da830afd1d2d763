/* One pass over a command's output, in any layout: judging, cutting and the job list all read through it. */
#ifndef QSHIELD_DIALECTS_LSF_SCAN_H
#define QSHIELD_DIALECTS_LSF_SCAN_H

#include "proxy/dialects/dialect.h"
#include "proxy/dialects/lsf/long_record.h"
#include "proxy/dialects/lsf/request.h"

/* The fields that a bulk command puts ahead of the caller's -o, and that the scan takes off again. */
typedef enum { KEYS_NONE, KEYS_WITH_INDEX, KEYS_WITH_NAME } LsfKeys;
#define LSF_KEYS_WITH_INDEX "jobid jobindex stat "
/* The last two mark where the name ends. */
#define LSF_KEYS_WITH_NAME "jobid stat job_name stat jobid "
#define LSF_DEFAULT_COLUMNS "JOBID USER STAT QUEUE FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME"

typedef struct {
    JobKey job;      /* JOB_NONE if the layout does not tell */
    bool from_name;  /* the task, or that there is none, is a guess from the job's name */
    bool forged;     /* its text may imitate a record or hide its end */
    bool after_rule; /* a rule preceded it */
    Bytes state;
    Bytes name;
    const LsfLongRecord *long_record; /* in the long layout */
    Bytes bytes;
} LsfRecord;

typedef struct LsfScan LsfScan;
struct LsfScan {
    const LsfRequest *request;
    LsfKeys keys;
    Reader *reader;
    void (*record)(LsfScan *scan, const LsfRecord *record);
    /* For the proxy's own queries: a wrapper's lines, on stderr or ahead of the output, do no harm. */
    bool skips_notice;

    bool has_begun; /* the notice is over */
    Buffer header;
    Buffer footer;
    size_t record_count;
    JobKeys missing;    /* sorted once the scan is over */
    bool nothing_found; /* a line said so, of an id or of a listing */
    bool waited;        /* a line asked to wait */
    bool muddled;       /* a line fits nowhere */
    bool cut_off;
};

/* Reads all of the output, and says what it is worth. */
Verdict lsf_scan(LsfScan *scan);
void lsf_scan_release(LsfScan *scan);
bool lsf_record_ended(const LsfRecord *record);
Bytes lsf_without_last_word(Bytes text);

/* The rest is for the layouts' own files. */

/* The next line of stdout that is not a message. */
bool lsf_scan_line(LsfScan *scan, Bytes *line);
/* Notes what a line of stdout says. False if it is no message. */
bool lsf_scan_message(LsfScan *scan, Bytes line);
/* Adds a line to a record, within the limit on its size. */
void lsf_scan_append(LsfScan *scan, Buffer *record, Bytes line);
void lsf_scan_report(LsfScan *scan, const LsfRecord *record);
/* The job that these columns name. `index` and `name` may be empty. */
void lsf_identify(LsfRecord *record, Bytes id, Bytes index, Bytes name);

void lsf_scan_table(LsfScan *scan);
void lsf_scan_custom(LsfScan *scan);
void lsf_scan_times(LsfScan *scan);
void lsf_scan_json(LsfScan *scan);
void lsf_scan_long(LsfScan *scan);

#endif
