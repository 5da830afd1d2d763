#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/costs.h"

/* qstat asks only for the attributes that its layout prints. */
static size_t job_bytes(PbsLayout layout)
{
    switch (layout) {
    case PBS_ID_LINES:
        return PBS_ID_BYTES;
    case PBS_SHORT_TABLE:
        return PBS_SHORT_ROW_BYTES;
    case PBS_LONG_TABLE:
        return PBS_LONG_ROW_BYTES;
    default:
        return PBS_RECORD_BYTES;
    }
}

static Tariff own_tariff(const Call *call)
{
    size_t bytes = job_bytes(pbs_layout(call));
    if (call->operand_count && call->options & PBS_EXPRESS)
        return (Tariff){PBS_QUERY_BYTES, bytes, SCOPE_IDS};
    /* Each id gets a connection of its own. */
    if (call->operand_count)
        return (Tariff){PBS_SERVER_STATUS_BYTES, PBS_CONNECTION_BYTES + bytes, SCOPE_IDS};
    if (call->listing == LISTS_NO_JOBS)
        return (Tariff){PBS_QUERY_BYTES, 0, SCOPE_IDS};
    /* For a table with -u, the server selects the jobs and sends all that it has of them. */
    if (call->options & PBS_BY_USER && pbs_layout(call) != PBS_ID_LINES)
        bytes = PBS_RECORD_BYTES;
    return (Tariff){PBS_QUERY_BYTES, bytes, call->options & PBS_BY_USER ? SCOPE_USER : SCOPE_CLUSTER};
}

Tariff pbs_tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    switch (kind) {
    case QUERY_OWN:
        return own_tariff(call);
    case QUERY_BULK:
        return (Tariff){PBS_QUERY_BYTES, job_bytes(pbs_layout(call)), SCOPE_IDS};
    case QUERY_WATCH:
        return (Tariff){PBS_QUERY_BYTES, PBS_SHORT_ROW_BYTES, SCOPE_IDS};
    default:
        return (Tariff){PBS_QUERY_BYTES, PBS_RECORD_BYTES, invocation->user ? SCOPE_USER : SCOPE_CLUSTER};
    }
}
