/* Our own queries to accounting: how jobs ended, and what they used. */
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/job_info.h"
#include "proxy/dialects/slurm/states.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <time.h>

static JobColumns columns_of(const Invocation *invocation, JobField last)
{
    return (JobColumns){SPELL_SACCT, last, .without_logs = !slurm_has(invocation, SLURM_ACCOUNTS_FOR_LOGS),
                        .for_all_users = !invocation->user};
}

/* Without --duplicates, sacct shows only the latest run of each id. */
static void begin_sacct(const Invocation *invocation, JobField last, Command *command)
{
    command->program = "sacct";
    job_rows_set_environment(invocation, command);
    /* Only steps have usage, and reading them costs the database seven times as much. */
    if (last < FIELD_USAGE)
        words_add(&command->args, "-X");
    const char *const args[] = {"--noconvert", "-p", "--delimiter", slurm_delimiter(), "-o"};
    for (size_t i = 0; i < COUNT_OF(args); i++)
        words_add(&command->args, args[i]);
    words_adopt(&command->args, job_columns_format(columns_of(invocation, last)));
    /* Unlike the other commands, sacct does not read this variable. */
    const char *clusters = environment_get(invocation->environment, "SLURM_CLUSTERS");
    if (clusters)
        words_adopt(&command->args, formatted("--clusters=%s", clusters));
}

size_t slurm_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                             const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    (void)variant;
    begin_sacct(invocation, FIELD_STDERR, command);
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

void slurm_history_command(const Invocation *invocation, int64_t since, Command *command)
{
    char start[sizeof "-2147483648-12-31T23:59:59"] = "";
    time_t seconds = (time_t)since;
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    strftime(start, sizeof start, "%Y-%m-%dT%H:%M:%S", &time);
    begin_sacct(invocation, FIELD_STDERR, command);
    words_add(&command->environment, "TZ=UTC0");
    words_adopt(&command->args,
                invocation->user ? formatted("--user=%s", invocation->user) : duplicate("-a"));
    const char *const args[] = {"-S", start, "-E", "now", "-s", "BF,CA,CD,DL,F,NF,OOM,PR,TO"};
    for (size_t i = 0; i < COUNT_OF(args); i++)
        words_add(&command->args, args[i]);
}

size_t slurm_details_command(const Invocation *invocation, const Call *call, unsigned variant,
                             const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    (void)variant;
    begin_sacct(invocation, FIELD_USAGE, command);
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

/* A job's row, kept while the rows of its steps are read. */
typedef struct {
    JobRow row;
    Buffer text;
    int64_t peak_memory_bytes;
    bool has_live_step;
} Account;

static void begin_account(Account *account, JobRows *rows, const JobRow *row)
{
    Buffer spare = account->text;
    *account = (Account){.row = *row, .text = rows->text};
    rows->text = spare;
}

/* MaxRSS is that of one task; the total over a step's tasks is what compares with the request. */
static void add_step(Account *account, const JobRow *step)
{
    int64_t memory = slurm_resource(step->fields[FIELD_USAGE], "mem=");
    account->peak_memory_bytes = memory > account->peak_memory_bytes ? memory : account->peak_memory_bytes;
    account->has_live_step |= bytes_is(step->fields[FIELD_STATE], "RUNNING");
}

static bool report_account(const Invocation *invocation, const Account *account, JobSink *sink)
{
    JobInfo job = slurm_describe_job(&account->row);
    if (!job_state_is_final(job.state))
        return true;
    if (!account->has_live_step) {
        job.resources.cpu_milliseconds = slurm_milliseconds(account->row.fields[FIELD_CPU_TIME]);
        job.resources.peak_memory_bytes = account->peak_memory_bytes;
    }
    return slurm_report_job(invocation, &account->row, job, sink);
}

static bool report_accounts(const Invocation *invocation, JobRows *rows, JobSink *sink)
{
    Account account = {0};
    JobRow row;
    RowOutcome outcome = ROW_READ;
    bool understood = true;
    while (understood && (outcome = job_rows_next(rows, &row)) == ROW_READ) {
        if (bytes_has(row.fields[FIELD_RAW_ID], ".")) {
            add_step(&account, &row);
        } else {
            understood = report_account(invocation, &account, sink);
            begin_account(&account, rows, &row);
        }
    }
    understood = understood && outcome == ROW_NONE_LEFT && report_account(invocation, &account, sink);
    buffer_release(&account.text);
    return understood && rows->in_our_format;
}

static Verdict read_accounts(const Invocation *invocation, JobField last, Reader *reader, JobSink *sink)
{
    JobRows rows = {.reader = reader, .columns = columns_of(invocation, last)};
    Verdict verdict = slurm_finish(reader, report_accounts(invocation, &rows, sink));
    job_rows_release(&rows);
    /* Without slurmdbd, all that is ever known of an end is what the job list showed. */
    return slurm_failed_with(reader_finish(reader), SLURM_NO_ACCOUNTING) ? VERDICT_DATA : verdict;
}

Verdict slurm_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    return read_accounts(invocation, FIELD_STDERR, reader, sink);
}

Verdict slurm_read_details(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    return read_accounts(invocation, FIELD_USAGE, reader, sink);
}
