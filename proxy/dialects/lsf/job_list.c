/* The user's jobs in the neutral model, and how they ended. */
#include "proxy/dialects/lsf/lsf.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/scan.h"

#include <time.h>

/* The name comes last, as it may hold the delimiter. */
#define LIST_FIELDS "user queue exit_code exec_host submit_time start_time finish_time job_name delimiter='|'"

enum { DAY = 24 * 60 * 60, LEAP_CYCLE = 4, MAX_STATUS = 255 };

typedef struct {
    LsfScan scan;
    JobSink *sink;
    Buffer id;
    Buffer hosts;
    bool unread;
} Lister;

/* Only the long layout has exact indices and exit codes everywhere; IBM LSF's -o has them for less. */
static bool uses_fields(const Invocation *invocation, unsigned variant)
{
    return lsf_is_ibm(invocation) && variant == 0;
}

static void add_words(Words *words, const char *const *list)
{
    for (; *list; list++)
        words_add(words, *list);
}

static void ask_for_utc(Command *command)
{
    add_words(&command->environment, (const char *const[]){"TZ=UTC0", "LC_ALL=C", NULL});
}

static void start_bjobs(const Invocation *invocation, unsigned variant, Command *command)
{
    command->program = "bjobs";
    if (uses_fields(invocation, variant))
        add_words(&command->args, (const char *const[]){"-o", LSF_KEYS_WITH_INDEX LIST_FIELDS, NULL});
    else
        words_add(&command->args, "-l");
    ask_for_utc(command);
}

void lsf_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    start_bjobs(invocation, variant, command);
    add_words(&command->args,
              (const char *const[]){"-a", "-u", invocation->user ? invocation->user : "all", NULL});
}

size_t lsf_watch_command(const Invocation *invocation, const Call *call, unsigned variant, const JobKey *keys,
                         size_t key_count, Command *command)
{
    (void)call;
    start_bjobs(invocation, variant, command);
    return lsf_add_numbers(&command->args, keys, key_count);
}

size_t lsf_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)invocation;
    (void)call;
    (void)variant;
    command->program = "bhist";
    command->reads_files = true;
    /* Two event files, as the log may just have been switched. */
    add_words(&command->args, (const char *const[]){"-l", "-n", "2", NULL});
    ask_for_utc(command);
    return lsf_add_numbers(&command->args, keys, key_count);
}

/* "Dec 25 15:45", maybe with seconds and a year. Without one, it is the latest year that is not ahead. */
static int64_t read_time(Bytes text)
{
    int64_t moment = read_utc_time(text, "%b %d %H:%M:%S %Y");
    time_t now = time(NULL);
    time_t latest = now + DAY;
    struct tm today;
    if (moment || !text.size || !gmtime_r(&latest, &today))
        return moment;
    Buffer dated = {0};
    for (int back = 0; back < LEAP_CYCLE && (!moment || moment > latest); back++) {
        buffer_set(&dated, bytes_of(""));
        buffer_printf(&dated, "%d %.*s", 1900 + today.tm_year - back, BYTES_ARG(text));
        moment = read_utc_time(buffer_bytes(&dated), "%Y %b %d %H:%M:%S");
        if (!moment)
            moment = read_utc_time(buffer_bytes(&dated), "%Y %b %d %H:%M");
    }
    buffer_release(&dated);
    return moment;
}

/* LSF repeats a host for each slot, or writes `4*node1`. */
static void add_host(Buffer *hosts, Bytes host)
{
    if (bytes_has(host, "*"))
        host = bytes_after(host, bytes_find(host, "*") + 1);
    Bytes all = buffer_bytes(hosts);
    size_t start = all.size;
    while (start > 0 && all.data[start - 1] != ',')
        start--;
    if (bytes_equal(bytes_after(all, start), host))
        return;
    if (hosts->size)
        buffer_add_char(hosts, ',');
    buffer_add(hosts, host);
}

static void read_long_record(const LsfLongRecord *facts, Buffer *hosts, JobInfo *job)
{
    Bytes rest = facts->hosts;
    for (Bytes host; bytes_take_prefix(&rest, "<") && bytes_take_field(&rest, '>', &host);
         rest = bytes_trim(rest))
        add_host(hosts, host);
    job->name = facts->name;
    job->user = facts->user;
    job->queue = facts->queue;
    job->has_exit_status = facts->has_exit_status;
    job->exit_status = facts->exit_status;
    job->submit_time = read_time(facts->submitted);
    job->start_time = read_time(facts->started);
    job->end_time = read_time(facts->finished);
}

/* A dash stands for no value. */
static Bytes take_value(Bytes *row)
{
    Bytes value = {0};
    bytes_take_field(row, '|', &value);
    value = bytes_trim(value);
    return bytes_is(value, "-") ? (Bytes){0} : value;
}

static void read_row(Bytes row, Buffer *hosts, JobInfo *job)
{
    job->user = take_value(&row);
    job->queue = take_value(&row);
    Bytes exit_code = take_value(&row);
    uint64_t status = 0;
    job->has_exit_status =
        (bytes_take_number(&exit_code, &status) && status <= MAX_STATUS) || job->state == JOB_DONE;
    job->exit_status = job->has_exit_status ? (int)(status & MAX_STATUS) : 0;
    Bytes host_list = take_value(&row);
    for (Bytes host; bytes_take_field(&host_list, ':', &host);)
        add_host(hosts, host);
    job->submit_time = read_time(take_value(&row));
    job->start_time = read_time(take_value(&row));
    job->end_time = read_time(take_value(&row));
    job->name = bytes_head(row, bytes_find(row, "\n"));
}

/* A live job's record may show an estimate, or what an earlier run left. */
static void drop_what_has_not_happened(JobInfo *job)
{
    if (!job_state_is_final(job->state)) {
        job->has_exit_status = false;
        job->end_time = 0;
    }
    if (job->state == JOB_QUEUED || job->state == JOB_HELD) {
        job->start_time = 0;
        job->hosts = (Bytes){0};
    }
}

static void report_job(Lister *lister, const LsfRecord *record, JobState state, Bytes native_state)
{
    JobInfo job = {.key = record->job, .state = state, .native_state = native_state};
    buffer_set(&lister->id, bytes_of(""));
    buffer_set(&lister->hosts, bytes_of(""));
    lsf_print_id(&lister->id, record->job);
    if (record->long_record)
        read_long_record(record->long_record, &lister->hosts, &job);
    else
        read_row(record->bytes, &lister->hosts, &job);
    job.id = buffer_bytes(&lister->id);
    job.hosts = buffer_bytes(&lister->hosts);
    job.awaits_person = bytes_is(native_state, "PSUSP") || bytes_is(native_state, "USUSP");
    drop_what_has_not_happened(&job);
    lister->sink->job(lister->sink, &job);
}

/* A job in a state that is not known here has not been seen to end, and must not drop out of the job list. */
static void list_job(LsfScan *scan, const LsfRecord *record)
{
    Lister *lister = (Lister *)scan;
    JobState state = JOB_QUEUED;
    lsf_read_state(record->state, &state);
    if (job_state_is_final(state) && record->long_record && !record->long_record->finished.size)
        state = record->long_record->started.size ? JOB_RUNNING : JOB_QUEUED;
    lister->unread |= record->job == JOB_NONE;
    if (record->job != JOB_NONE && record->bytes.size)
        report_job(lister, record, state, record->state);
}

static void list_outcome(LsfScan *scan, const LsfRecord *record)
{
    if (!record->long_record || record->long_record->end == END_NONE)
        return;
    bool done = record->long_record->end == END_DONE;
    report_job((Lister *)scan, record, done ? JOB_DONE : JOB_FAILED, bytes_of(done ? "DONE" : "EXIT"));
}

static Verdict list_jobs(LsfScan scan, JobSink *sink)
{
    Lister lister = {.scan = scan, .sink = sink};
    Verdict verdict = lsf_scan(&lister.scan);
    buffer_release(&lister.id);
    buffer_release(&lister.hosts);
    lsf_scan_release(&lister.scan);
    return verdict == VERDICT_DATA && lister.unread ? VERDICT_DOUBTFUL : verdict;
}

Verdict lsf_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    bool by_fields = uses_fields(invocation, variant);
    LsfRequest request = {
        .program = PROGRAM_BJOBS,
        .layout = by_fields ? LAYOUT_CUSTOM : LAYOUT_LONG,
        .fields = LIST_FIELDS,
    };
    LsfScan scan = {.request = &request, .keys = KEYS_WITH_INDEX, .reader = reader, .record = list_job};
    Verdict verdict = list_jobs(scan, sink);
    /* Older versions lack a field, or -o altogether. */
    const char *const refusals[] = {"not a valid field", "Usage:", "llegal option", "nvalid option", NULL};
    if (by_fields && verdict == VERDICT_DOUBTFUL && has_any(reader_finish(reader).errors, refusals))
        return VERDICT_NEXT_VARIANT;
    return verdict;
}

Verdict lsf_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    (void)invocation;
    LsfRequest request = {.program = PROGRAM_BHIST, .layout = LAYOUT_LONG};
    return list_jobs((LsfScan){.request = &request, .reader = reader, .record = list_outcome}, sink);
}
