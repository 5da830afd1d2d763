/* The proxy's own queries: the user's jobs, the watch, and how jobs ended. */
#include "proxy/dialects/lsf/lsf.h"

#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/amounts.h"
#include "proxy/dialects/lsf/describe.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/scan.h"

#include <time.h>

/* The name comes last, as it may hold the delimiter. */
#define LIST_FIELDS                                                                                          \
    "user queue exit_code exec_host submit_time start_time finish_time run_time cpu_used "                   \
    "max_mem exit_reason pend_reason job_name delimiter='|'"

enum { MAX_STATUS = 255, TIME_WORDS = 3 };

/* Only long records have exact indices and exit codes everywhere. IBM LSF's -o has them for less. */
typedef enum { BY_FIELDS, BY_UNWRAPPED_RECORDS, BY_RECORDS, BY_TABLE } Form;

typedef struct {
    LsfScan scan;
    LsfSource source;
    bool unread;
} Lister;

/* Older versions lack a field or an option, and a site's wrapper may take only the commonest. */
static Form form_of(const Invocation *invocation, unsigned variant)
{
    if (variant == 0)
        return lsf_is_ibm(invocation) ? BY_FIELDS : BY_UNWRAPPED_RECORDS;
    return variant == 1 ? BY_RECORDS : BY_TABLE;
}

static void start_command(const Invocation *invocation, const char *program, Command *command)
{
    command->program = program;
    add_all_words(&command->environment, (const char *const[]){"TZ=UTC0", "LC_ALL=C", NULL});
    if (lsf_is_ibm(invocation))
        add_all_words(&command->environment,
                      (const char *const[]){"LSB_BJOBS_FORMAT", "LSB_BJOBS_CONSISTENT_EXIT_CODE=N", NULL});
}

static void start_bjobs(const Invocation *invocation, Form form, Command *command)
{
    static const char *const options[][3] = {
        [BY_FIELDS] = {"-o", (LSF_KEYS_WITH_INDEX LIST_FIELDS)},
        [BY_UNWRAPPED_RECORDS] = {"-UF"},
        [BY_RECORDS] = {"-l"},
        [BY_TABLE] = {"-w"},
    };
    start_command(invocation, "bjobs", command);
    add_all_words(&command->args, options[form]);
}

static void select_user(const Invocation *invocation, Command *command)
{
    add_all_words(&command->args,
                  (const char *const[]){"-a", "-u", invocation->user ? invocation->user : "all", NULL});
}

void lsf_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    start_bjobs(invocation, form_of(invocation, variant), command);
    select_user(invocation, command);
}

size_t lsf_watch_command(const Invocation *invocation, const Call *call, unsigned variant, const JobKey *keys,
                         size_t key_count, Command *command)
{
    (void)call;
    start_bjobs(invocation, form_of(invocation, variant), command);
    return lsf_add_numbers(&command->args, keys, key_count);
}

size_t lsf_details_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)call, (void)variant;
    start_bjobs(invocation, BY_UNWRAPPED_RECORDS, command);
    if (key_count && job_family(keys[0]) == job_family(keys[key_count - 1]))
        return lsf_add_numbers(&command->args, keys, key_count);
    /* Several ids would load everybody's jobs. */
    select_user(invocation, command);
    return key_count;
}

size_t lsf_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    start_command(invocation, "bhist", command);
    command->reads_files = true;
    words_add(&command->args, "-l");
    /* Two event files, as the log may just have been switched. */
    if (variant == 0)
        add_all_words(&command->args, (const char *const[]){"-n", "2", NULL});
    return lsf_add_numbers(&command->args, keys, key_count);
}

void lsf_history_command(const Invocation *invocation, int64_t since, Command *command)
{
    char interval[sizeof "-2147483648/12/31/23:59,"] = "";
    time_t seconds = (time_t)since;
    struct tm start = {0};
    gmtime_r(&seconds, &start);
    strftime(interval, sizeof interval, "%Y/%m/%d/%H:%M,", &start);
    start_command(invocation, "bhist", command);
    command->reads_files = true;
    add_all_words(&command->args, (const char *const[]){"-l", "-a", "-n", "2", "-C", interval, "-u",
                                                        invocation->user ? invocation->user : "all", NULL});
}

/* A dash stands for no value. */
static Bytes take_value(Bytes *row, char delimiter)
{
    Bytes value = {0};
    if (delimiter == ' ')
        bytes_take_word(row, &value);
    else
        bytes_take_field(row, delimiter, &value);
    value = bytes_trim(value);
    return bytes_is(value, "-") ? (Bytes){0} : value;
}

static void read_fields(Bytes row, LsfLongRecord *facts)
{
    facts->user = take_value(&row, '|');
    facts->queue = take_value(&row, '|');
    Bytes exit_code = take_value(&row, '|');
    uint64_t status = 0;
    if (bytes_take_number(&exit_code, &status) && status <= MAX_STATUS) {
        facts->has_exit_status = true;
        facts->exit_status = (int)status;
    }
    facts->hosts = take_value(&row, '|');
    facts->submitted = take_value(&row, '|');
    facts->started = take_value(&row, '|');
    facts->finished = take_value(&row, '|');
    facts->resources.elapsed_seconds = lsf_read_milliseconds(take_value(&row, '|')) / 1000;
    facts->resources.cpu_milliseconds = lsf_read_milliseconds(take_value(&row, '|'));
    facts->resources.peak_memory_bytes = lsf_read_bytes(take_value(&row, '|'));
    facts->termination = take_value(&row, '|');
    facts->wait_reasons = take_value(&row, '|');
    facts->name = bytes_head(row, bytes_find(row, "\n"));
}

/* Its submit time has no seconds, so it would not match the one that bhist gives. */
static void read_wide_row(Bytes row, LsfLongRecord *facts)
{
    row = bytes_head(row, bytes_find(row, "\n"));
    Bytes skipped;
    Bytes *const columns[] = {&skipped, &facts->user, &skipped, &facts->queue, &skipped, &facts->hosts, NULL};
    for (Bytes *const *column = columns; *column; column++)
        **column = take_value(&row, ' ');
    for (int i = 0; i < TIME_WORDS; i++)
        row = lsf_without_last_word(row);
    facts->name = bytes_trim(row);
}

static LsfLongRecord facts_of(const LsfScan *scan, const LsfRecord *record)
{
    if (record->long_record)
        return *record->long_record;
    LsfLongRecord facts = {.state = record->state, .has_exit_status = bytes_is(record->state, "DONE")};
    (scan->request->layout == LAYOUT_TABLE ? read_wide_row : read_fields)(record->bytes, &facts);
    return facts;
}

/* A job in a state that is not known here has not been seen to end, and must not drop out of the list. */
static void list_job(LsfScan *scan, const LsfRecord *record)
{
    Lister *lister = (Lister *)scan;
    lister->unread |= record->job == JOB_NONE;
    if (record->job == JOB_NONE || !record->bytes.size)
        return;
    LsfLongRecord facts = facts_of(scan, record);
    JobState state = JOB_QUEUED;
    lsf_read_state(record->state, &state);
    if (job_state_is_final(state) && record->long_record && !facts.finished.size)
        state = facts.started.size ? JOB_RUNNING : JOB_QUEUED;
    lsf_report_job(&lister->source, record->job, state, &facts);
}

static void list_outcome(LsfScan *scan, const LsfRecord *record)
{
    if (!record->long_record || record->long_record->end == END_NONE)
        return;
    LsfLongRecord facts = *record->long_record;
    bool done = facts.end == END_DONE;
    facts.state = bytes_of(done ? "DONE" : "EXIT");
    lsf_report_job(&((Lister *)scan)->source, record->job, done ? JOB_DONE : JOB_FAILED, &facts);
}

/* A site can give the table other columns. */
static bool has_wide_columns(Bytes header)
{
    Bytes word;
    for (Bytes expected = bytes_of(LSF_DEFAULT_COLUMNS), column; bytes_take_word(&expected, &column);)
        if (!bytes_take_word(&header, &word) || !bytes_equal(word, column))
            return false;
    return !bytes_trim(header).size;
}

static Verdict list_jobs(const Invocation *invocation, LsfRequest request, Reader *reader, JobSink *sink)
{
    bool is_ibm = lsf_is_ibm(invocation);
    bool is_history = request.program == PROGRAM_BHIST;
    Lister lister = {
        .scan = {.request = &request,
                 .keys = KEYS_WITH_INDEX,
                 .reader = reader,
                 .record = is_history ? list_outcome : list_job,
                 .skips_notice = true},
        .source =
            {
                .invocation = invocation,
                .tells_kills = is_history || (is_ibm && request.layout != LAYOUT_TABLE),
                .enforces_memory_limit = !is_ibm && (lsf_setting_is_on(invocation, "LSB_MEMLIMIT_ENFORCE") ||
                                                     lsf_setting_is_on(invocation, "LSB_JOB_MEMLIMIT")),
                .has_exact_paths = is_ibm || request.unformatted,
                .sink = sink,
            },
    };
    Verdict verdict = lsf_scan(&lister.scan);
    lister.unread |= request.layout == LAYOUT_TABLE && lister.scan.record_count &&
                     !has_wide_columns(buffer_bytes(&lister.scan.header));
    lsf_scan_release(&lister.scan);
    return verdict == VERDICT_DATA && lister.unread ? VERDICT_DOUBTFUL : verdict;
}

static LsfRequest request_of(Form form)
{
    return (LsfRequest){
        .program = PROGRAM_BJOBS,
        .layout = form == BY_FIELDS  ? LAYOUT_CUSTOM
                  : form == BY_TABLE ? LAYOUT_TABLE
                                     : LAYOUT_LONG,
        .unformatted = form == BY_UNWRAPPED_RECORDS,
        .fields = LIST_FIELDS,
    };
}

Verdict lsf_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    Form form = form_of(invocation, variant);
    Verdict verdict = list_jobs(invocation, request_of(form), reader, sink);
    return verdict == VERDICT_DOUBTFUL && form != BY_TABLE ? VERDICT_NEXT_VARIANT : verdict;
}

Verdict lsf_read_details(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    return list_jobs(invocation, request_of(BY_UNWRAPPED_RECORDS), reader, sink);
}

Verdict lsf_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    Verdict verdict =
        list_jobs(invocation, (LsfRequest){.program = PROGRAM_BHIST, .layout = LAYOUT_LONG}, reader, sink);
    return verdict == VERDICT_DOUBTFUL ? VERDICT_NEXT_VARIANT : verdict;
}
