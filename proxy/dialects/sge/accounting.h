/* The records that `qacct -j` prints. */
#ifndef QSHIELD_DIALECTS_SGE_ACCOUNTING_H
#define QSHIELD_DIALECTS_SGE_ACCOUNTING_H

#include "proxy/dialects/sge/sge.h"

#define SGE_NO_RECORDS_YET "no jobs running since startup\n"

/* Values of the `failed` field. */
enum {
    FAILED_NOT = 0,
    FAILED_FIRST_AFTER_RUN = 12, /* up to 22: the job ran, and something else failed */
    FAILED_SHEPHERD_LOST = 19,
    FAILED_JOB_LOST = 21,
    FAILED_LAST_AFTER_RUN = 22,
    FAILED_MIGRATING = 24,
    FAILED_REQUEUED = 25,
    FAILED_OVER_LIMIT = 37,
    FAILED_FIRST_KILLED = 44, /* Univa's enforced limits */
    FAILED_SIGNAL = 100,
};

typedef struct {
    Bytes text;
    JobKey key;
    Bytes owner;
    uint64_t failed;
    int exit_status;
    bool intact;  /* else only its key can be believed */
    bool final;   /* no rerun follows: neither requeued nor left in an error state */
    bool partial; /* may be about one process of a parallel job that is still running */
} SgeRecord;

/* Returns false to stop. */
typedef bool SgeRecordVisitor(const SgeRecord *record, void *context);

/* `label` is a newline, the field's name and a blank. */
Bytes sge_record_field(Bytes record, const char *label);
Verdict sge_read_records(Reader *reader, Verdict (*judge_ending)(Ending), SgeRecordVisitor *visit,
                         void *context);

#endif
