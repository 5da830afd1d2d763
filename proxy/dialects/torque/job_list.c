/*
 * The job list is the -a table, the only layout for which the server sends just one user's jobs. It has no
 * times, and cuts names to 16 characters and queues to 8. Outcomes and details come from XML.
 */
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/pbs_family/jobs.h"
#include "proxy/dialects/pbs_family/notice.h"
#include "proxy/dialects/pbs_family/values.h"
#include "proxy/dialects/torque/torque.h"

enum { COLUMN_HOSTS = 11 };
/* Above this, one listing of all jobs replaces the connection that each id costs. */
enum { MOST_SINGLE_IDS = 32 };
/* The later variants of the job list are for wrappers that take fewer options. */
enum { WITH_HOSTS, WITH_TASKS, PLAIN_TABLE };

static const PbsExitCode EXIT_CODES[] = {
    {-1, OUTCOME_NOT_STARTED, "FAIL1"},
    {-2, OUTCOME_NOT_STARTED, "FAIL2"},
    {-3, OUTCOME_NOT_STARTED, "RETRY"},
    {-4, OUTCOME_NODE_FAILURE, "INITABT"},
    {-5, OUTCOME_NODE_FAILURE, "INITRST"},
    {-6, OUTCOME_NODE_FAILURE, "INITRMG"},
    {-7, OUTCOME_NOT_STARTED, "BADRESRT"},
    {-8, OUTCOME_NOT_STARTED, "CMDFAIL"},
    {-9, OUTCOME_NOT_STARTED, "STDOUTFAIL"},
    {-10, OUTCOME_OUT_OF_MEMORY, "OVERLIMIT_MEM"},
    {-11, OUTCOME_TIMEOUT, "OVERLIMIT_WT"},
    {-12, OUTCOME_TIMEOUT, "OVERLIMIT_CPUT"},
    {-13, OUTCOME_NOT_STARTED, "RETRY_CGROUP"},
    {-14, OUTCOME_NOT_STARTED, "RETRY_PROLOGUE"},
    {0},
};

typedef struct {
    RecordSink sink;
    JobSink *jobs;
    const char *user;
    bool only_ended;
} Lister;

static void start_command(const char *const *args, Command *command)
{
    command->program = "qstat";
    add_all_words(&command->args, args);
    add_all_words(&command->environment, TORQUE_FILTER_VARIABLES);
}

static void select_user(const Invocation *invocation, Command *command)
{
    if (invocation->user)
        add_all_words(&command->args, (const char *const[]){"-u", invocation->user, NULL});
}

void torque_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    static const char *const options[][4] = {
        [WITH_HOSTS] = {"-t", "-n", "-1"}, [WITH_TASKS] = {"-t"}, [PLAIN_TABLE] = {NULL}};
    /* Only XML has the owners' names in full. */
    static const char *const everybody[] = {"-x", "-t", NULL};
    start_command(invocation->user ? options[variant < PLAIN_TABLE ? variant : PLAIN_TABLE] : everybody,
                  command);
    select_user(invocation, command);
}

size_t torque_xml_command(const Invocation *invocation, const Call *call, unsigned variant,
                          const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    bool is_listing = key_count > MOST_SINGLE_IDS;
    start_command(is_listing ? (const char *const[]){"-f", "-x", NULL} : (const char *const[]){"-x", NULL},
                  command);
    if (variant == 0)
        words_add(&command->args, "-t");
    if (is_listing)
        select_user(invocation, command);
    for (size_t i = 0; !is_listing && i < key_count; i++)
        pbs_add_id(&command->args, keys[i]);
    return key_count;
}

static void list_row(RecordSink *sink, const Record *record)
{
    const Lister *lister = (const Lister *)sink;
    JobInfo job = pbs_describe_row(record, lister->user, TORQUE_WORDING.ended_states);
    Bytes exec_host = row_word(record->bytes, COLUMN_HOSTS);
    Buffer hosts = {0};
    if (!bytes_is(exec_host, "--"))
        pbs_list_hosts(exec_host, &hosts);
    job.hosts = buffer_bytes(&hosts);
    lister->jobs->job(lister->jobs, &job);
    buffer_release(&hosts);
}

/* `nodes` is like `2:ppn=4+big:ppn=8`: a number of nodes or a host's name, and the processors of each. */
static int64_t count_processors(Bytes nodes)
{
    uint64_t sum = 0;
    for (Bytes part; bytes_take_field(&nodes, '+', &part);) {
        int64_t count = pbs_read_count(bytes_head(part, bytes_find(part, ":")));
        Bytes each = bytes_after(part, bytes_find(part, ":ppn=") + strlen(":ppn="));
        uint64_t processors = 1;
        bytes_take_number(&each, &processors);
        if (count > INT32_MAX || processors > INT32_MAX || sum > INT32_MAX)
            return 0;
        sum += (count ? (uint64_t)count : 1) * processors;
    }
    return (int64_t)sum;
}

/* The elements that may hold entities. */
enum { NAME, OUTPUT, ERROR, WORK_DIR, COMMENT, TEXT_COUNT };

static PbsAttributes attributes_of(Bytes job, const Buffer *texts)
{
    Bytes asked = text_between(job, "<Resource_List>", "</Resource_List>");
    Bytes used = text_between(job, "<resources_used>", "</resources_used>");
    Bytes procs = torque_element(asked, "procs");
    return (PbsAttributes){
        .full_id = torque_element(job, "Job_Id"),
        .exec_host = torque_element(job, "exec_host"),
        .hold_types = torque_element(job, "Hold_Types"),
        .depend = torque_element(job, "depend"),
        .comment = buffer_bytes(&texts[COMMENT]),
        .exit_status = torque_element(job, "exit_status"),
        .was_deleted = !torque_element(job, "start_time").size && !torque_element(job, "exit_status").size,
        .output_path = buffer_bytes(&texts[OUTPUT]),
        .error_path = buffer_bytes(&texts[ERROR]),
        .join_path = torque_element(job, "Join_Path"),
        .keep_files = torque_element(job, "Keep_Files"),
        .work_dir = buffer_bytes(&texts[WORK_DIR]),
        .cpus = procs.size ? procs : torque_element(asked, "ncpus"),
        .memory = torque_element(asked, "mem"),
        .walltime = torque_element(asked, "walltime"),
        .used_walltime = torque_element(used, "walltime"),
        .used_cput = torque_element(used, "cput"),
        .used_memory = torque_element(used, "mem"),
    };
}

static JobInfo describe(const Record *record, Bytes name)
{
    Bytes text = record->bytes;
    JobState state = record->state == 'C' ? JOB_ENDED : pbs_live_state(record->state);
    return (JobInfo){
        .key = record->id.key,
        .id = short_host(torque_element(text, "Job_Id")),
        .name = name,
        .user = record->owner,
        .queue = torque_element(text, "queue"),
        .native_state = {&record->state, 1},
        .state = state,
        .submit_time = pbs_read_count(torque_element(text, "ctime")),
        .start_time = state > JOB_HELD ? pbs_read_count(torque_element(text, "start_time")) : 0,
        .end_time = state == JOB_ENDED ? pbs_read_count(torque_element(text, "comp_time")) : 0,
        .resources.cpus = count_processors(torque_element(text, "nodes")),
    };
}

static void list_element(RecordSink *sink, const Record *record)
{
    static const char *const names[TEXT_COUNT] = {"Job_Name", "Output_Path", "Error_Path", "init_work_dir",
                                                  "comment"};
    const Lister *lister = (const Lister *)sink;
    if (!record->state || (lister->only_ended && record->state != 'C'))
        return;
    Buffer texts[TEXT_COUNT] = {{0}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        torque_unescape(torque_element(record->bytes, names[i]), &texts[i]);
    PbsAttributes attributes = attributes_of(record->bytes, texts);
    pbs_report_job(describe(record, buffer_bytes(&texts[NAME])), &attributes, EXIT_CODES, lister->jobs);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_release(&texts[i]);
}

static Verdict judge_query(Ending ending, bool is_understood)
{
    return judge_ending(&TORQUE_WORDING, ending, is_understood, NULL);
}

static Verdict list_elements(const Invocation *invocation, bool only_ended, Reader *reader, JobSink *sink)
{
    Lister lister = {.sink.record = list_element, .jobs = sink, .only_ended = only_ended};
    return read_past_notice(invocation, torque_read_xml, judge_query, reader, &lister.sink);
}

Verdict torque_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    if (!invocation->user)
        return list_elements(invocation, false, reader, sink);
    Lister lister = {.sink.record = list_row, .jobs = sink, .user = invocation->user};
    Verdict verdict = read_past_notice(invocation, read_long_table, judge_query, reader, &lister.sink);
    return verdict == VERDICT_DOUBTFUL && variant < PLAIN_TABLE ? VERDICT_NEXT_VARIANT : verdict;
}

Verdict torque_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    Verdict verdict = list_elements(invocation, true, reader, sink);
    return verdict == VERDICT_DOUBTFUL ? VERDICT_NEXT_VARIANT : verdict;
}

Verdict torque_read_details(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    return list_elements(invocation, false, reader, sink);
}
