/* What the output of qstat and qselect is worth, for OpenPBS, PBS Professional and Torque. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_JUDGE_H
#define QSHIELD_DIALECTS_PBS_FAMILY_JUDGE_H

#include "proxy/dialects/pbs_family/records.h"

/* A line on stderr that is an answer about one job: `before`, the id, `after`. */
typedef struct {
    const char *before;
    const char *after;
    Presence presence;
    int status;
} JobMessage;

typedef struct {
    const char *ended_states;
    const JobMessage *messages;        /* ends in {0} */
    const char *const *outage_phrases; /* NULL-terminated */
} Wording;

/* NULL if `line` is no such message; else sets `id`. */
const JobMessage *read_job_message(const Wording *wording, Bytes line, PbsId *id);
/*
 * Data if stdout `is_understood`, stderr holds nothing but job messages, and the status fits. `judging` may
 * be NULL.
 */
Verdict judge_ending(const Wording *wording, Ending ending, bool is_understood, Judging *judging);
/* `read` is NULL for output that lists no jobs, or lists them in a way that is not read. */
Verdict judge_records(const Wording *wording, RecordReader *read, Reader *reader, Judging *judging);

#endif
