/* The lines that are not data. An outage and a missing job have the same exit status: only these tell. */
#ifndef QSHIELD_DIALECTS_LSF_MESSAGES_H
#define QSHIELD_DIALECTS_LSF_MESSAGES_H

#include "common/job.h"

typedef enum {
    SAYS_OTHER,
    SAYS_NOTHING_FOUND,
    SAYS_PLEASE_WAIT,
    SAYS_ODD_NAME, /* bhist's complaint about a plain job whose name has a bracket */
    SAYS_NOT_READY,
    SAYS_OUTAGE,
} LsfSaying;

typedef struct {
    LsfSaying says;
    JobKey missing; /* the id that does not exist, or JOB_NONE */
    Bytes odd_name;
} LsfMessage;

/* For a line of stdout, where most lines are data and may quote anything: only the first three sayings. */
LsfMessage lsf_message_in_output(Bytes line);
LsfMessage lsf_message_in_errors(Bytes line);

#endif
