/* What qstat makes the server send. Measured on OpenPBS; Torque speaks the same protocol. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_COSTS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_COSTS_H

#include "proxy/dialects/dialect.h"

enum {
    PBS_CONNECTION_BYTES = 1500, /* with the one that authenticates it */
    PBS_SERVER_STATUS_BYTES = 1400,
    PBS_ID_BYTES = 15,
    PBS_SHORT_ROW_BYTES = 130,
    PBS_LONG_ROW_BYTES = 280,
    PBS_RECORD_BYTES = 1400,
    PBS_QUERY_BYTES = PBS_CONNECTION_BYTES + PBS_SERVER_STATUS_BYTES,
};

/* The server's own status, which counts everybody's jobs together, finished ones too. */
void pbs_count_command(const Invocation *invocation, Command *command);
Verdict pbs_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts);

#endif
