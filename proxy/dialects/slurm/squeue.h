/* What squeue_call.c tells squeue_slice.c. */
#ifndef QSHIELD_DIALECTS_SLURM_SQUEUE_H
#define QSHIELD_DIALECTS_SLURM_SQUEUE_H

#include "proxy/dialects/slurm/squeue_request.h"
#include "proxy/dialects/slurm/states.h"

/* Call.view is the format's option, the format, and then further options for the bulk command. */
enum { SQUEUE_VIEW_OPTION, SQUEUE_VIEW_FORMAT, SQUEUE_VIEW_REST };

#define SQUEUE_DEFAULT_STATES ((StateSet)0)
#define SQUEUE_ALL_STATES (~(StateSet)0)

/* False if the list names a state that we do not know. */
bool squeue_read_states(const char *list, StateSet *states);

#endif
