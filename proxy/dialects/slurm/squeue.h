/* What the parts that handle squeue share. */
#ifndef QSHIELD_DIALECTS_SLURM_SQUEUE_H
#define QSHIELD_DIALECTS_SLURM_SQUEUE_H

#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/squeue_request.h"
#include "proxy/dialects/slurm/states.h"

/* Call.view is the format's option, the format, and then further options for the bulk command. */
enum { SQUEUE_VIEW_OPTION, SQUEUE_VIEW_FORMAT, SQUEUE_VIEW_REST };

#define SQUEUE_DEFAULT_STATES ((StateSet)0)
#define SQUEUE_ALL_STATES (~(StateSet)0)

/* False if the list names a state that we do not know. */
bool squeue_read_states(const char *list, StateSet *states);

typedef struct {
    uint64_t raw;
    SlurmId id;
    const SlurmState *state; /* NULL if it is new to us */
} RowKey;

/* Reads a piece's tag. */
bool squeue_read_key(Bytes text, RowKey *key);

/* How many ids one state query takes. squeue compares each job with each id, which is slow for many more. */
static inline size_t squeue_state_query_size(size_t key_count)
{
    enum { MOST_IDS = 2000 };
    return key_count < MOST_IDS ? key_count : MOST_IDS;
}

#endif
