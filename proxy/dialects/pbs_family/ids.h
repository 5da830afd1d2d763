/* Job ids as OpenPBS, PBS Professional and Torque spell them: 12, 17[] or 17[3], then `.server`. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_IDS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_IDS_H

#include "proxy/dialects/call.h"

typedef struct {
    JobKey key;
    Bytes server; /* what follows the dot, if there is one */
} PbsId;

/* The key is JOB_NONE unless all of `text` is one id. A table's `*` for a cut-off end is accepted. */
PbsId pbs_read_shown_id(Bytes text);
/* The same for an id that a user typed. `@server` and index ranges are not accepted. */
PbsId pbs_read_typed_id(Bytes text);
JobKey pbs_parse_id(Bytes text);
/* Adds the id without a server. */
void pbs_add_id(Words *args, JobKey key);

/* A host name up to its first dot. */
Bytes short_host(Bytes host);

typedef enum {
    NAMES_NOTHING = 0,
    NAMES_JOBS = 1,
    NAMES_DESTINATIONS = 2,
    NAMES_ROUTED_JOBS = 4, /* `12@server` */
    NAMES_UNREAD = 8,      /* an index range or a malformed id */
} Naming;

/* Reads one operand of qstat, and adds it to the call if it is a job. */
Naming pbs_add_operand(Call *call, const char *operand);

void pbs_submitted_jobs(const char *command, Bytes output, JobKeys *jobs);

/* A command that changes jobs, with its options as for getopt. */
typedef struct {
    const char *command;
    const char *letters;
} ChangeGrammar;

/* `grammars` ends in {0}. */
bool pbs_changed_jobs(const Invocation *invocation, const ChangeGrammar *grammars, JobKeys *jobs);

#endif
