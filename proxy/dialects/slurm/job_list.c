/* Our own queries to the controller: the user's jobs, and the states of given jobs. */
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/job_info.h"
#include "proxy/dialects/slurm/squeue.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <stdlib.h>

/* A site's wrapper may refuse most options, or add a format of its own, but it passes variables on. */
typedef enum { LIST_BY_OPTIONS, LIST_BY_VARIABLES, LIST_IN_LETTERS } ListVariant;

static JobColumns list_columns(const Invocation *invocation, unsigned variant)
{
    return (JobColumns){.spelling = variant < LIST_IN_LETTERS ? SPELL_SQUEUE_NAMES : SPELL_SQUEUE_LETTERS,
                        .last = FIELD_RESTARTS,
                        .for_all_users = !invocation->user};
}

static void begin_squeue(const Invocation *invocation, Command *command)
{
    command->program = "squeue";
    job_rows_set_environment(invocation, command);
}

/* Hidden partitions, each task, and every state. */
static void select_all_by_variables(Command *command)
{
    words_add(&command->environment, "SQUEUE_ALL=1");
    words_add(&command->environment, "SQUEUE_ARRAY=1");
    words_add(&command->environment, "SQUEUE_STATES=all");
}

/* For all users, the format goes into a variable, which keeps its delimiter secret. */
void slurm_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    char *format = job_columns_format(list_columns(invocation, variant));
    begin_squeue(invocation, command);
    if (invocation->user) {
        words_add(&command->args, "-u");
        words_add(&command->args, invocation->user);
    }
    if (variant == LIST_BY_OPTIONS && invocation->user) {
        const char *const args[] = {"-a", "-r", "-t", "all", "-O", format};
        for (size_t i = 0; i < COUNT_OF(args); i++)
            words_add(&command->args, args[i]);
    } else if (variant < LIST_IN_LETTERS || !invocation->user) {
        select_all_by_variables(command);
        words_adopt(&command->environment,
                    formatted("SQUEUE_FORMAT%s=%s", variant < LIST_IN_LETTERS ? "2" : "", format));
    } else {
        select_all_by_variables(command);
        words_add(&command->args, "-o");
        words_add(&command->args, format);
    }
    free(format);
}

typedef bool RowReporter(const Invocation *invocation, const JobRow *row, JobSink *sink);

/* Releases `rows`. VERDICT_NEXT_VARIANT stands for any refusal or foreign layout. */
static Verdict read_rows(const Invocation *invocation, JobRows *rows, RowReporter *report, JobSink *sink)
{
    JobRow row;
    RowOutcome outcome = job_rows_next(rows, &row);
    while (outcome == ROW_READ && report(invocation, &row, sink))
        outcome = job_rows_next(rows, &row);
    job_rows_release(rows);
    Verdict verdict = slurm_finish(rows->reader, rows->in_our_format && outcome == ROW_NONE_LEFT);
    return verdict == VERDICT_DOUBTFUL && !rows->in_our_format ? VERDICT_NEXT_VARIANT : verdict;
}

static bool report_listed(const Invocation *invocation, const JobRow *row, JobSink *sink)
{
    return slurm_report_job(invocation, row, slurm_describe_job(row), sink);
}

Verdict slurm_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    JobRows rows = {.reader = reader, .columns = list_columns(invocation, variant)};
    Verdict verdict = read_rows(invocation, &rows, report_listed, sink);
    return verdict == VERDICT_NEXT_VARIANT && variant >= LIST_IN_LETTERS ? VERDICT_DOUBTFUL : verdict;
}

/* Else it is a plain `squeue -j`, for which two or more ids load every job of the cluster. */
static bool uses_state_query(const Invocation *invocation, unsigned variant)
{
    return variant == 0 && slurm_has(invocation, SLURM_HAS_STATE_QUERY);
}

/* The state query knows no priority, and so shows a held job as queued. */
static JobColumns watch_columns(const Invocation *invocation, unsigned variant)
{
    return (JobColumns){.spelling = SPELL_SQUEUE_LETTERS,
                        .last = uses_state_query(invocation, variant) ? FIELD_STATE : FIELD_REASON};
}

size_t slurm_watch_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    begin_squeue(invocation, command);
    /* Not SQUEUE_ALL: -j implies it, and the state query refuses it. */
    words_add(&command->environment, "SQUEUE_ARRAY=1");
    words_add(&command->environment, "SQUEUE_STATES=all");
    if (uses_state_query(invocation, variant)) {
        words_add(&command->args, "--only-job-state");
        key_count = squeue_state_query_size(key_count);
    }
    words_add(&command->args, "-o");
    words_adopt(&command->args, job_columns_format(watch_columns(invocation, variant)));
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

/* A task may have been asked for by its raw id, which would otherwise count as denied. */
static bool report_watched(const Invocation *invocation, const JobRow *row, JobSink *sink)
{
    JobInfo job = slurm_describe_job(row);
    job.outcome = OUTCOME_UNKNOWN; /* it takes the times and the exit code to tell */
    if (!slurm_report_job(invocation, row, job, sink))
        return false;
    job.key = job_plain((uint64_t)slurm_whole_number(row->fields[FIELD_RAW_ID]));
    Bytes array = bytes_head(job.id, bytes_find(job.id, "_"));
    if (job.key != JOB_NONE && array.size < job.id.size && !bytes_equal(array, row->fields[FIELD_RAW_ID]))
        sink->job(sink, &job);
    return true;
}

Verdict slurm_read_watch(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    JobRows rows = {.reader = reader, .columns = watch_columns(invocation, variant)};
    Verdict verdict = read_rows(invocation, &rows, report_watched, sink);
    Ending ending = reader_finish(reader);
    if (slurm_failed_with(ending, SLURM_UNKNOWN_JOB))
        return VERDICT_DATA;
    if (verdict != VERDICT_NEXT_VARIANT)
        return verdict;
    if (!uses_state_query(invocation, variant))
        return VERDICT_DOUBTFUL;
    return slurm_failed_silently(ending) ? VERDICT_FAILED : VERDICT_NEXT_VARIANT;
}
