/*
 * Reads `scontrol show job`. It has no room for a delimiter, and any user can put "\n\nJobId=5 " into a name
 * or comment: that cuts their own record short and begins one that seems to be another job's.
 */
#ifndef QSHIELD_DIALECTS_SLURM_SCONTROL_RECORDS_H
#define QSHIELD_DIALECTS_SLURM_SCONTROL_RECORDS_H

#include "proxy/dialects/slurm/ids.h"

/* Call.options. */
enum { SCONTROL_ONE_LINE = 1, SCONTROL_SHOWS_JOBS = 2 };

/* {0} is valid. The rest is borrowed from `text`. */
typedef struct {
    Buffer text;
    uint64_t raw; /* 0 if it does not begin with an id */
    SlurmId id;
    /* It has each field that every record has, once and in order. Else what follows is empty. */
    bool sound;
    Bytes user;
    bool ended;
} JobRecord;

/* False at the end of the output. */
bool scontrol_read_record(Reader *reader, bool one_line, JobRecord *record);

#endif
