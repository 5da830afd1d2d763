/* The job list and outcomes, from `qstat -f -w`: the one full layout that takes -u, and it escapes newlines.
 */
#include "proxy/dialects/common.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/jobs.h"
#include "proxy/dialects/pbs_family/notice.h"

/* Without -E, each id takes one of the host's few hundred privileged ports for a minute. */
enum { MOST_SINGLE_IDS = 32 };

static const PbsExitCode EXIT_CODES[] = {
    {-1, OUTCOME_NOT_STARTED, "FAIL1"},
    {-2, OUTCOME_NOT_STARTED, "FAIL2"},
    {-3, OUTCOME_NOT_STARTED, "RETRY"},
    {-4, OUTCOME_NODE_FAILURE, "INITABT"},
    {-5, OUTCOME_NODE_FAILURE, "INITRST"},
    {-6, OUTCOME_NODE_FAILURE, "INITRMG"},
    {-7, OUTCOME_NOT_STARTED, "BADRESRT"},
    {-10, OUTCOME_NOT_STARTED, "FAILUID"},
    {-13, OUTCOME_NOT_STARTED, "FAIL_PASSWORD"},
    {-14, OUTCOME_NODE_FAILURE, "RERUN_SIS_FAIL"},
    {-16, OUTCOME_NOT_STARTED, "FAILHOOK_RERUN"},
    {-17, OUTCOME_NOT_STARTED, "FAILHOOK_DELETE"},
    {-19, OUTCOME_CANCELLED, "HOOK_DELETE"},
    {-20, OUTCOME_NODE_FAILURE, "RERUN_MS_FAIL"},
    {-21, OUTCOME_NOT_STARTED, "FAIL_SECURITY"},
    {-22, OUTCOME_NOT_STARTED, "HOOKERROR"},
    {-23, OUTCOME_NOT_STARTED, "FAIL_KRB5"},
    {-24, OUTCOME_SIGNAL, "KILL_NCPUS_BURST"},
    {-25, OUTCOME_SIGNAL, "KILL_NCPUS_SUM"},
    {-26, OUTCOME_OUT_OF_MEMORY, "KILL_VMEM"},
    {-27, OUTCOME_OUT_OF_MEMORY, "KILL_MEM"},
    {-28, OUTCOME_TIMEOUT, "KILL_CPUT"},
    {-29, OUTCOME_TIMEOUT, "KILL_WALLTIME"},
    {-30, OUTCOME_NOT_STARTED, "JOINJOB"},
    {0},
};

typedef struct {
    RecordSink sink;
    JobSink *jobs;
    const char *user;
    bool only_ended;
    size_t finished_count;
    Buffer unwrapped;
    Buffer work_dir;
} Lister;

static void start_command(const char *const *args, Command *command)
{
    command->program = "qstat";
    add_all_words(&command->args, args);
    words_add(&command->environment, "TZ=UTC0");
}

void pbs_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    static const char *const options[][5] = {
        [PBS_WITH_HISTORY] = {"-x", "-f", "-w", "-t"},
        [PBS_WITHOUT_HISTORY] = {"-f", "-w", "-t"},
        [PBS_TABLE_OF_SUBJOBS] = {"-t"},
        [PBS_PLAIN_TABLE] = {NULL},
    };
    start_command(options[variant < PBS_PLAIN_TABLE ? variant : PBS_PLAIN_TABLE], command);
    if (invocation->user)
        add_all_words(&command->args, (const char *const[]){"-u", invocation->user, NULL});
}

size_t pbs_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)invocation, (void)call;
    if (variant == 0) {
        start_command((const char *const[]){"-E", "-x", "-f", "-w", "-t", NULL}, command);
        return pbs_add_ids(&command->args, keys, key_count);
    }
    start_command((const char *const[]){"-x", "-f", NULL}, command);
    return pbs_add_ids(&command->args, keys, key_count < MOST_SINGLE_IDS ? key_count : MOST_SINGLE_IDS);
}

static int64_t time_value(Bytes record, const char *name)
{
    return read_utc_time(full_value(record, name), "%a %b %d %H:%M:%S %Y");
}

/* A moved job has ended once the server that it went to says so. */
static bool has_ended(const Record *record)
{
    return state_is(record->state, PBS_WORDING.ended_states) ||
           (record->state == 'M' && bytes_is(full_value(record->bytes, "substate"), "92"));
}

static bool was_deleted(Bytes record)
{
    return bytes_is(full_value(record, "substate"), "91");
}

/* Without -w, qstat breaks long values with a newline and a tab. */
static Bytes unwrap(Bytes record, Buffer *unwrapped)
{
    if (!bytes_has(record, "\n\t"))
        return record;
    buffer_resize(unwrapped, 0);
    while (record.size) {
        size_t end = bytes_find(record, "\n\t");
        buffer_add(unwrapped, bytes_head(record, end));
        record = bytes_after(record, end + 2);
    }
    return buffer_bytes(unwrapped);
}

/* Variable_List has commas between variables, and a backslash ahead of a value's own. */
static Bytes submit_folder(Bytes variables, Buffer *folder)
{
    buffer_resize(folder, 0);
    bool continues = false;
    bool is_wanted = false;
    for (Bytes part; bytes_take_field(&variables, ',', &part);) {
        if (!continues && is_wanted)
            break;
        is_wanted |= !continues && bytes_take_prefix(&part, "PBS_O_WORKDIR=");
        continues = bytes_ends(part, "\\");
        if (is_wanted)
            buffer_printf(folder, "%.*s%s", BYTES_ARG(bytes_head(part, part.size - continues)),
                          continues ? "," : "");
    }
    return bytes_has(buffer_bytes(folder), "\\") ? (Bytes){0} : buffer_bytes(folder);
}

/* What the submit decided, which a subjob shares with its array. */
static PbsAttributes submitted_attributes(Bytes text, Buffer *work_dir)
{
    return (PbsAttributes){
        .full_id = text_between(text, "Job Id: ", "\n"),
        .hold_types = full_value(text, "Hold_Types"),
        .depend = full_value(text, "depend"),
        .output_path = full_value(text, "Output_Path"),
        .error_path = full_value(text, "Error_Path"),
        .join_path = full_value(text, "Join_Path"),
        .keep_files = full_value(text, "Keep_Files"),
        .work_dir = submit_folder(full_value(text, "Variable_List"), work_dir),
        .cpus = full_value(text, "Resource_List.ncpus"),
        .memory = full_value(text, "Resource_List.mem"),
        .walltime = full_value(text, "Resource_List.walltime"),
    };
}

static void add_run(Bytes text, JobInfo *job, PbsAttributes *attributes)
{
    attributes->exec_host = full_value(text, "exec_host");
    attributes->job_dir = full_value(text, "jobdir");
    attributes->comment = full_value(text, "comment");
    if (job->state != JOB_QUEUED && job->state != JOB_HELD)
        job->start_time = time_value(text, "stime");
    if (job->state != JOB_ENDED)
        return;
    attributes->was_deleted = was_deleted(text);
    attributes->exit_status = full_value(text, "Exit_status");
    attributes->used_walltime = full_value(text, "resources_used.walltime");
    attributes->used_cput = full_value(text, "resources_used.cput");
    attributes->used_memory = full_value(text, "resources_used.mem");
    job->end_time = time_value(text, "obittime");
    if (!job->end_time)
        job->end_time = time_value(text, "mtime");
}

static void list_record(RecordSink *sink, const Record *record)
{
    Lister *lister = (Lister *)sink;
    lister->finished_count += record->state == 'F';
    /* An array's own exit status says nothing of its subjobs, which are listed too. */
    if (job_is_array(record->id.key) || !record->state || (lister->only_ended && !has_ended(record)))
        return;
    Bytes text = unwrap(record->bytes, &lister->unwrapped);
    PbsAttributes attributes = submitted_attributes(text, &lister->work_dir);
    JobInfo job = {
        .key = record->id.key,
        .id = attributes.full_id,
        .name = full_value(text, "Job_Name"),
        .user = record->owner,
        .queue = full_value(text, "queue"),
        .native_state = {&record->state, 1},
        .state = has_ended(record) ? JOB_ENDED : pbs_live_state(record->state),
        .submit_time = time_value(text, "ctime"),
    };
    /* A subjob that the server keeps no record of is shown with its array's attributes. */
    if (!job_is_task(job.key) || full_value(text, "array_index").size)
        add_run(text, &job, &attributes);
    else if (record->state == 'F' && !full_value(text, "stime").size)
        attributes.was_deleted = was_deleted(text);
    pbs_report_job(job, &attributes, EXIT_CODES, lister->jobs);
}

static void list_row(RecordSink *sink, const Record *record)
{
    const Lister *lister = (const Lister *)sink;
    JobInfo job = pbs_describe_row(record, lister->user, PBS_WORDING.ended_states);
    lister->jobs->job(lister->jobs, &job);
}

static Verdict list_jobs(const Invocation *invocation, bool is_table, Reader *reader, Lister *lister)
{
    lister->sink.record = is_table ? list_row : list_record;
    lister->user = invocation->user;
    Verdict verdict = read_past_notice(invocation, is_table ? read_long_table : read_full_records,
                                       pbs_judge_query, reader, &lister->sink);
    buffer_release(&lister->unwrapped);
    buffer_release(&lister->work_dir);
    return verdict;
}

Verdict pbs_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    Lister lister = {.jobs = sink};
    Verdict verdict = list_jobs(invocation, variant >= PBS_TABLE_OF_SUBJOBS, reader, &lister);
    if (verdict == VERDICT_DATA && variant == PBS_WITH_HISTORY &&
        lister.finished_count > PBS_MOST_FINISHED_IN_JOB_LIST)
        return VERDICT_NEXT_VARIANT;
    if (verdict != VERDICT_DOUBTFUL && verdict != VERDICT_NEXT_VARIANT)
        return verdict;
    /* Tables cut owners' names short, so they are no list of everybody's jobs. */
    return variant < (invocation->user ? PBS_PLAIN_TABLE : PBS_WITHOUT_HISTORY) ? VERDICT_NEXT_VARIANT
                                                                                : VERDICT_DOUBTFUL;
}

Verdict pbs_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    Verdict verdict = list_jobs(invocation, false, reader, &(Lister){.jobs = sink, .only_ended = true});
    /* Without history there is no record to be had. */
    if (verdict == VERDICT_NEXT_VARIANT)
        return VERDICT_DATA;
    return verdict == VERDICT_DOUBTFUL ? VERDICT_NEXT_VARIANT : verdict;
}
