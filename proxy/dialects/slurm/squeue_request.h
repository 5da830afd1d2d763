/* What a call of squeue asks for, by its arguments and SQUEUE_ variables together. */
#ifndef QSHIELD_DIALECTS_SLURM_SQUEUE_REQUEST_H
#define QSHIELD_DIALECTS_SLURM_SQUEUE_REQUEST_H

#include "proxy/dialects/call.h"

#define SQUEUE_DEFAULT_FORMAT "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"

/* Its strings are borrowed, and NULL where nothing was given. */
typedef struct {
    /* CALL_SLICED if the options allow it; CALL_WHOLE, CALL_PASS or CALL_FREE if they do not. */
    CallKind best_kind;
    const char *ids;
    const char *format; /* also a default one, so never NULL */
    bool named_fields;  /* the format is one of -O */
    const char *sort;
    const char *states;
    const char *users;
    bool no_header;
    bool long_list;
    bool each_task;
    bool no_convert;
    bool filtered;     /* by more than id, user and state */
    bool other_layout; /* steps, YAML or verbose */
    bool steps;
    bool states_only;
    bool json;
    const char *schema;
    const char *cluster; /* of -M */
    bool names_cluster;  /* by -M or SLURM_CLUSTERS, so that the header has a line for it */
    bool many_clusters;
    const char *operand; /* the argument that is no option */
} SqueueRequest;

SqueueRequest squeue_request_of(const Invocation *invocation);
/* The date of -l, and the name of the cluster. */
size_t squeue_lines_above_header(const SqueueRequest *request);
bool squeue_is_only_for(const SqueueRequest *request, const char *user);

#endif
