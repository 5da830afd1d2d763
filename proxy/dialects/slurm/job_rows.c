#include "proxy/dialects/slurm/job_rows.h"

#include "common/memory.h"

#include <string.h>

/* By Spelling. sacct's Reason is left out: it tells what the job last waited for, not why it ended. */
static const char *const WORDS[FIELD_COUNT][SPELL_SACCT + 1] = {
    [FIELD_RAW_ID] = {"jobid", "%A", "JobIDRaw"},    [FIELD_ID] = {"jobarrayid", "%i", "JobID"},
    [FIELD_STATE] = {"state", "%T", "State"},        [FIELD_PRIORITY] = {"prioritylong", "%Q", NULL},
    [FIELD_REASON] = {"reason", "%r", NULL},         [FIELD_NAME] = {"name", "%j", "JobName"},
    [FIELD_USER] = {"username", "%u", "User"},       [FIELD_PARTITION] = {"partition", "%P", "Partition"},
    [FIELD_HOSTS] = {"nodelist", "%N", "NodeList"},  [FIELD_SUBMIT] = {"submittime", "%V", "Submit"},
    [FIELD_START] = {"starttime", "%S", "Start"},    [FIELD_END] = {"endtime", "%e", "End"},
    [FIELD_ELAPSED] = {"timeused", "%M", "Elapsed"}, [FIELD_TIME_LIMIT] = {"timelimit", "%l", "Timelimit"},
    [FIELD_WORK_DIR] = {"workdir", "%Z", "WorkDir"}, [FIELD_EXIT] = {"exit_code", NULL, "ExitCode"},
    [FIELD_CLUSTER] = {"cluster", NULL, "Cluster"},  [FIELD_ALLOCATED] = {"tres-alloc", NULL, "AllocTRES"},
    [FIELD_REQUESTED] = {NULL, NULL, "ReqTRES"},     [FIELD_STDOUT] = {"stdout", NULL, "StdOut"},
    [FIELD_STDERR] = {"stderr", NULL, "StdErr"},     [FIELD_IS_BATCH] = {"batchflag", NULL, NULL},
    [FIELD_BATCH_HOST] = {"batchhost", NULL, NULL},  [FIELD_RESTARTS] = {"restartcnt", NULL, NULL},
    [FIELD_CPU_TIME] = {NULL, NULL, "TotalCPU"},     [FIELD_USAGE] = {NULL, NULL, "TRESUsageInTot"},
};

static const char *word_for(JobColumns columns, JobField field)
{
    bool is_log = field == FIELD_STDOUT || field == FIELD_STDERR;
    bool is_free_text = is_log || field == FIELD_NAME || field == FIELD_WORK_DIR;
    if (field > columns.last || (is_log && columns.without_logs) ||
        (is_free_text && columns.for_all_users && columns.spelling == SPELL_SACCT))
        return NULL;
    return WORDS[field][columns.spelling];
}

static const char *delimiter_of(JobColumns columns)
{
    return columns.for_all_users && columns.spelling != SPELL_SACCT ? slurm_secret_delimiter()
                                                                    : slurm_delimiter();
}

char *job_columns_format(JobColumns columns)
{
    Buffer format = {0};
    for (JobField field = 0; field < FIELD_COUNT; field++) {
        const char *word = word_for(columns, field);
        if (!word)
            continue;
        bool has_commas = columns.spelling != SPELL_SQUEUE_LETTERS;
        buffer_printf(&format, "%s%s%s%s", has_commas && format.size ? "," : "", word,
                      columns.spelling == SPELL_SQUEUE_NAMES ? ":0" : "",
                      columns.spelling == SPELL_SACCT ? "" : delimiter_of(columns));
    }
    return format.data;
}

void job_rows_set_environment(const Invocation *invocation, Command *command)
{
    for (const char *const *entry = invocation->environment; entry && *entry; entry++)
        if (bytes_starts(bytes_of(*entry), "SQUEUE_") || bytes_starts(bytes_of(*entry), "SACCT_"))
            words_add_bytes(&command->environment, bytes_head(bytes_of(*entry), strcspn(*entry, "=")));
    words_add(&command->environment, "SLURM_TIME_FORMAT=%s");
    words_add(&command->environment, "SLURM_BITSTR_LEN=0");
}

/* A row begins with a number, so its first line has a delimiter. */
static void skip_other_lines(JobRows *rows)
{
    for (Bytes line; reader_line(rows->reader, &line);) {
        if (bytes_has(line, delimiter_of(rows->columns))) {
            reader_unread(rows->reader);
            return;
        }
        if (bytes_take_prefix(&line, "CLUSTER: "))
            buffer_set(&rows->cluster, bytes_trim(line));
    }
}

static bool says_none(Bytes value)
{
    return bytes_is(value, "(null)") || bytes_is(value, "N/A") || bytes_is(value, "n/a") ||
           bytes_is(value, "None") || bytes_is(value, "None assigned");
}

static void split_row(const JobRows *rows, JobRow *row)
{
    *row = (JobRow){0};
    Bytes rest = buffer_bytes(&rows->text);
    for (JobField field = 0; field < FIELD_COUNT; field++) {
        Bytes value;
        if (word_for(rows->columns, field) && slurm_take_field(&rest, delimiter_of(rows->columns), &value) &&
            (field == FIELD_NAME || !says_none(value)))
            row->fields[field] = value;
    }
    if (rows->cluster.size)
        row->fields[FIELD_CLUSTER] = buffer_bytes(&rows->cluster);
}

RowOutcome job_rows_next(JobRows *rows, JobRow *row)
{
    size_t field_count = 0;
    for (JobField field = 0; field < FIELD_COUNT; field++)
        field_count += word_for(rows->columns, field) != NULL;
    for (;;) {
        skip_other_lines(rows);
        RowOutcome outcome =
            slurm_read_row(rows->reader, delimiter_of(rows->columns), field_count, &rows->text);
        if (outcome != ROW_READ)
            return outcome;
        rows->in_our_format = true;
        split_row(rows, row);
        if (!bytes_is(row->fields[FIELD_RAW_ID], "JOBID") && !bytes_is(row->fields[FIELD_RAW_ID], "JobIDRaw"))
            return ROW_READ;
    }
}

void job_rows_release(JobRows *rows)
{
    buffer_release(&rows->text);
    buffer_release(&rows->cluster);
}
