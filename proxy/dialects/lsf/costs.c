/* What queries make mbatchd send, as measured on volclava. IBM LSF is taken to be no cheaper. */
#include "proxy/dialects/lsf/lsf.h"

#include "proxy/dialects/lsf/request.h"

enum {
    QUERY_BYTES = 5000,
    JOB_BYTES = 700, /* the whole record, whatever the layout prints of it */
    /* bhist and bacct ask no daemon, but read a whole file on the cluster's shared disk. */
    LOGGED_JOB_BYTES = 1000,
    /* A name this long may have been cut short. */
    NAME_WIDTH = 16,
};

static Tariff own_tariff(const Invocation *invocation, const Call *call)
{
    /* Given several ids, bjobs fetches everybody's jobs and picks from them itself. */
    if (call->operand_count)
        return (Tariff){QUERY_BYTES, JOB_BYTES, call->options & LSF_SEVERAL_IDS ? SCOPE_CLUSTER : SCOPE_IDS};
    if (call->listing == LISTS_NO_JOBS)
        return (Tariff){QUERY_BYTES, 0, SCOPE_IDS};
    LsfRequest request = lsf_request(invocation, NULL);
    bool is_own = !request.user || strcmp(request.user, invocation->user) == 0;
    return (Tariff){QUERY_BYTES, JOB_BYTES, is_own ? SCOPE_USER : SCOPE_CLUSTER};
}

Tariff lsf_tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    if (call && call->reads_files)
        return (Tariff){QUERY_BYTES, LOGGED_JOB_BYTES, SCOPE_CLUSTER};
    if (call && kind == QUERY_OWN)
        return own_tariff(invocation, call);
    bool is_by_user = call ? call->scope == SCOPE_USER : kind == QUERY_JOB_LIST && invocation->user;
    return (Tariff){QUERY_BYTES, JOB_BYTES, is_by_user ? SCOPE_USER : SCOPE_CLUSTER};
}

void lsf_count_command(const Invocation *invocation, Command *command)
{
    (void)invocation;
    command->program = "busers";
    words_add(&command->args, "all");
}

static bool names_user(Bytes name, const char *user)
{
    Bytes whole = bytes_of(user);
    return bytes_equal(name, name.size < NAME_WIDTH ? whole : bytes_head(whole, name.size));
}

/* A row is USER/GROUP JL/P MAX NJOBS ..., with a dash for the slots of `default`. */
static void count_row(Bytes row, const char *user, JobCounts *counts)
{
    Bytes name = {0};
    Bytes word = {0};
    uint64_t slots = 0;
    if (!bytes_take_word(&row, &name) || !bytes_take_word(&row, &word) || !bytes_take_word(&row, &word) ||
        !bytes_take_word(&row, &word) || !bytes_take_number(&word, &slots) || slots > UINT32_MAX)
        return;
    counts->cluster += (size_t)slots;
    if (user && names_user(name, user))
        counts->own += (size_t)slots;
}

/* Slots and groups make these too high. Nothing counts the jobs that ended within CLEAN_PERIOD. */
Verdict lsf_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts)
{
    JobCounts sum = {0};
    bool has_header = false;
    for (Bytes line; reader_line(reader, &line);) {
        if (has_header)
            count_row(line, invocation->user, &sum);
        has_header |= bytes_starts(line, "USER/GROUP ") && bytes_has(line, " MAX  NJOBS ");
    }
    if (reader_finish(reader).status != 0)
        return VERDICT_FAILED;
    if (has_header)
        *counts = sum;
    return has_header ? VERDICT_DATA : VERDICT_DOUBTFUL;
}
