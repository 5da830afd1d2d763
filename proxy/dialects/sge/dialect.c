#include "proxy/dialects/sge/sge.h"

#include "common/memory.h"

#include <time.h>

static const char *const OUTPUT_VARIABLES[] = {"TZ", "MORE_INFO", "SGE_*", NULL};

/* What the execution daemon sets for each job, and no client reads. */
static const char *const IDLE_VARIABLES[] = {
    "SGE_O_*",     "SGE_TASK_*",  "SGE_STD*",   "SGE_JOB_SPOOL_DIR", "SGE_CWD_PATH",    "SGE_BINARY_PATH",
    "SGE_ACCOUNT", "SGE_BINDING", "SGE_CKPT_*", "SGE_HGR_*",         "SGE_RSH_COMMAND", NULL,
};

static size_t bulk_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)variant;
    words_add_all(&command->args, &call->view);
    if (call->accounting) {
        sge_accounting_command(invocation, command);
        return key_count;
    }
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

static Verdict cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting)
{
    (void)variant;
    return call->accounting ? sge_cut_accounting(invocation, reader, cutting)
                            : sge_cut_details(invocation, reader, cutting);
}

static Assembly assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    return call->accounting ? sge_assemble_accounting(call, selection, answer)
                            : sge_assemble_details(invocation, call, selection, answer);
}

static size_t outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                              const JobKey *keys, size_t key_count, Command *command)
{
    (void)call, (void)variant, (void)keys;
    command->program = "qacct";
    words_add(&command->environment, "TZ=UTC0");
    sge_accounting_command(invocation, command);
    return key_count;
}

/* One pass over the accounting file. Without -E, which not all products have, -b bounds the start. */
static void history_command(const Invocation *invocation, int64_t since, Command *command)
{
    char begin[32];
    struct tm fields;
    strftime(begin, sizeof begin, "%Y%m%d%H%M.%S", gmtime_r(&(time_t){(time_t)since}, &fields));
    const char *const args[] = {"-o", invocation->user, "-b", begin, "-j", "*"};
    command->program = "qacct";
    command->reads_files = true;
    if (sge_product(invocation) == SGE_SON)
        words_add(&command->args, "-E");
    for (size_t i = invocation->user ? 0 : 2; i < COUNT_OF(args); i++)
        words_add(&command->args, args[i]);
    words_add(&command->environment, "TZ=UTC0");
}

static size_t details_command(const Invocation *invocation, const Call *call, unsigned variant,
                              const JobKey *keys, size_t key_count, Command *command)
{
    (void)invocation, (void)call, (void)variant;
    command->program = "qstat";
    words_add(&command->args, "-xml");
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

/*
 * Measured on 8.1.9. `qstat -j` loads only the jobs named, and a listing those of the users named. qacct asks
 * no daemon, but reads the whole accounting file from the file server unless it is fed a few lines.
 */
static Tariff tariff(const Invocation *invocation, const Call *call, QueryKind kind)
{
    if (!call)
        return (Tariff){
            .fixed = 15000, .per_job = 540, .loads = invocation->user ? SCOPE_USER : SCOPE_CLUSTER};
    if (call->accounting)
        return (Tariff){.fixed = kind == QUERY_OWN ? 1000000 : 4000, .per_job = 300, .loads = SCOPE_IDS};
    if (call->operand_count || call->listing == LISTS_NO_JOBS)
        return (Tariff){.fixed = 6000, .per_job = 1100, .loads = SCOPE_IDS};
    Scope loads = call->options & (SGE_DETAILS | SGE_OTHER_USERS) ? SCOPE_CLUSTER : SCOPE_USER;
    return (Tariff){.fixed = 15000, .per_job = 360, .loads = loads};
}

const Dialect SGE_DIALECT = {
    .name = "sge",
    .title = "Grid Engine",
    /* A usage error, which starts with the version. The PBS dialects ask the same. */
    .probe_program = "qstat",
    .probe_argument = "--version",
    .recognise = sge_recognise,
    .output_variables = OUTPUT_VARIABLES,
    .idle_variables = IDLE_VARIABLES,
    .output_files = sge_default_files,
    .classify = sge_classify,
    .judge = sge_judge,
    .bulk_command = bulk_command,
    .cut = cut,
    .assemble = assemble,
    .line_ticks = sge_line_ticks,
    .submitted_jobs = sge_submitted_jobs,
    .changed_jobs = sge_changed_jobs,
    .job_list_command = sge_job_list_command,
    .read_job_list = sge_read_job_list,
    .outcome_command = outcome_command,
    .read_outcomes = sge_read_outcomes,
    .history_command = history_command,
    .details_command = details_command,
    .read_details = sge_read_details,
    .tariff = tariff,
    .parse_id = sge_parse_id,
    .accounting_file = &SGE_ACCOUNTING_FILE,
};
