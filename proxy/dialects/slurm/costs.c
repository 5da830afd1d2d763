/* What queries cost the servers, in bytes counted on the loopback device of one-node clusters. */
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/sacct.h"
#include "proxy/dialects/slurm/squeue_request.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <string.h>

enum {
    SQUEUE_FIXED = 4900, /* it loads the partitions too */
    SCONTROL_FIXED = 3100,
    SINFO_FIXED = 3800,
    STATE_QUERY_FIXED = 800,
    SACCT_FIXED = 9200,
    FIND_CLUSTER = 8000, /* -M first asks the database where that is */
    /* The controller sends whole records, whatever the format. */
    PER_RECORD = 660,
    PER_STEP = 300,
    PER_STATE = 30,
    PER_ACCOUNT = 715,
    PER_ACCOUNT_WITH_STEPS = 5400,
};

/* squeue takes uid 0 for "no user". */
static Scope scope_of_user(const Invocation *invocation)
{
    return !invocation->user || strcmp(invocation->user, "root") == 0 ? SCOPE_CLUSTER : SCOPE_USER;
}

/* The controller can select one job or one user. squeue applies every other filter itself. */
static Tariff squeue_tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    SqueueRequest request = squeue_request_of(invocation);
    if (request.states_only)
        return (Tariff){STATE_QUERY_FIXED, PER_STATE, request.ids ? SCOPE_IDS : SCOPE_CLUSTER};
    if (request.steps)
        return (Tariff){SCONTROL_FIXED, PER_STEP, SCOPE_CLUSTER};
    if (kind == QUERY_OWN && call->operand_count == 1)
        return (Tariff){SQUEUE_FIXED, PER_RECORD, SCOPE_IDS};
    bool by_user = kind == QUERY_BULK || squeue_is_only_for(&request, invocation->user);
    return (Tariff){SQUEUE_FIXED, PER_RECORD, by_user ? scope_of_user(invocation) : SCOPE_CLUSTER};
}

static Tariff sacct_tariff(const Call *call)
{
    Scope unnamed = call->options & SACCT_OTHER_USERS ? SCOPE_CLUSTER : SCOPE_USER;
    return (Tariff){SACCT_FIXED, call->options & SACCT_NO_STEPS ? PER_ACCOUNT : PER_ACCOUNT_WITH_STEPS,
                    call->operand_count ? SCOPE_IDS : unnamed};
}

static Tariff scontrol_tariff(const Call *call, QueryKind kind)
{
    if (kind == QUERY_BULK)
        return (Tariff){SCONTROL_FIXED, PER_RECORD, call->scope};
    if (call->operand_count)
        return (Tariff){SCONTROL_FIXED, PER_RECORD, SCOPE_IDS};
    if (call->listing == LISTS_NO_JOBS)
        return (Tariff){SINFO_FIXED, 0, SCOPE_IDS};
    return (Tariff){SCONTROL_FIXED, PER_RECORD, SCOPE_CLUSTER};
}

static Tariff tariff_of_call(const Invocation *invocation, const Call *call, QueryKind kind)
{
    if (strcmp(invocation->command, "squeue") == 0)
        return squeue_tariff(invocation, call, kind);
    if (strcmp(invocation->command, "sacct") == 0)
        return sacct_tariff(call);
    if (strcmp(invocation->command, "scontrol") == 0)
        return scontrol_tariff(call, kind);
    return (Tariff){SINFO_FIXED, 0, SCOPE_IDS};
}

Tariff slurm_tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    if (kind == QUERY_JOB_LIST)
        return (Tariff){SQUEUE_FIXED, PER_RECORD, scope_of_user(invocation)};
    if (kind == QUERY_WATCH && slurm_has(invocation, SLURM_HAS_STATE_QUERY))
        return (Tariff){STATE_QUERY_FIXED, PER_STATE, SCOPE_IDS};
    if (kind == QUERY_WATCH)
        return (Tariff){SQUEUE_FIXED, PER_RECORD, SCOPE_CLUSTER};
    Tariff tariff = tariff_of_call(invocation, call, kind);
    tariff.fixed += call->cluster.size && !call->accounting ? FIND_CLUSTER : 0;
    return tariff;
}

void slurm_count_command(const Invocation *invocation, Command *command)
{
    (void)invocation;
    command->program = "sdiag";
}

typedef enum { SUBMITTED, COMPLETED, CANCELED, FAILED, PENDING, RUNNING, COUNTER_COUNT } Counter;

/*
 * Pending and running jobs were counted up to 30 s ago, but the counters since midnight show a burst of
 * submits at once. Ended jobs stay for five minutes; one a second is taken as the most.
 */
static size_t estimate_jobs(const size_t *counters)
{
    enum { MOST_ENDED = 300 };
    size_t ended = counters[COMPLETED] + counters[CANCELED] + counters[FAILED];
    size_t counted = counters[PENDING] + counters[RUNNING];
    size_t added = counters[SUBMITTED] > ended ? counters[SUBMITTED] - ended : 0;
    return (counted > added ? counted : added) + (ended < MOST_ENDED ? ended : MOST_ENDED);
}

Verdict slurm_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts)
{
    (void)invocation;
    static const char *const LABELS[COUNTER_COUNT] = {"Jobs submitted:", "Jobs completed:", "Jobs canceled:",
                                                      "Jobs failed:",    "Jobs pending:",   "Jobs running:"};
    size_t counters[COUNTER_COUNT] = {0};
    size_t found = 0;
    for (Bytes line; found < COUNTER_COUNT && reader_line(reader, &line);)
        if (bytes_take_prefix(&line, LABELS[found]))
            counters[found++] = (size_t)slurm_whole_number(bytes_trim(line));
    Verdict verdict = slurm_finish(reader, found == COUNTER_COUNT);
    if (verdict == VERDICT_DATA)
        counts->own = counts->cluster = estimate_jobs(counters);
    return verdict;
}
