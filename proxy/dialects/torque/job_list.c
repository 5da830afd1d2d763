/*
 * The job list is the -a table, the only layout for which the server sends just one user's jobs. It has no
 * times, and cuts names to 16 characters and queues to 8. Outcomes come from XML, which has all of these.
 */
#include "proxy/dialects/pbs_family/jobs.h"
#include "proxy/dialects/torque/torque.h"

enum { COLUMN_ID, COLUMN_USER, COLUMN_QUEUE, COLUMN_NAME, COLUMN_HOSTS = 11 };
/* Above this, one listing of all jobs replaces the connection that each id costs. */
enum { MOST_SINGLE_OUTCOMES = 32 };

typedef struct {
    RecordSink sink;
    JobSink *jobs;
    const char *user;
} Lister;

static void start_command(const char *const *args, Command *command)
{
    command->program = "qstat";
    for (; *args; args++)
        words_add(&command->args, *args);
    for (const char *const *name = TORQUE_FILTER_VARIABLES; *name; name++)
        words_add(&command->environment, *name);
}

void torque_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    (void)variant;
    start_command((const char *const[]){"-t", "-n", "-1", "-u", invocation->user, NULL}, command);
}

size_t torque_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                              const JobKey *keys, size_t key_count, Command *command)
{
    (void)call, (void)variant;
    if (key_count > MOST_SINGLE_OUTCOMES) {
        start_command((const char *const[]){"-f", "-x", "-t", "-u", invocation->user, NULL}, command);
        return key_count;
    }
    start_command((const char *const[]){"-x", "-t", NULL}, command);
    for (size_t i = 0; i < key_count; i++)
        pbs_add_id(&command->args, keys[i]);
    return key_count;
}

static void report(const Lister *lister, JobInfo job, Bytes exec_host)
{
    Buffer hosts = {0};
    if (!bytes_is(exec_host, "--"))
        pbs_list_hosts(exec_host, &hosts);
    job.hosts = buffer_bytes(&hosts);
    lister->jobs->job(lister->jobs, &job);
    buffer_release(&hosts);
}

static void list_row(RecordSink *sink, const Record *record)
{
    const Lister *lister = (const Lister *)sink;
    JobInfo job = {
        .key = record->id.key,
        .id = short_host(row_word(record->bytes, COLUMN_ID)), /* the server's name may be cut off */
        .name = row_word(record->bytes, COLUMN_NAME),
        .user = bytes_of(lister->user),
        .queue = row_word(record->bytes, COLUMN_QUEUE),
        .native_state = {&record->state, 1},
        .state = record->state == 'C' ? JOB_ENDED : pbs_live_state(record->state),
    };
    report(lister, job, row_word(record->bytes, COLUMN_HOSTS));
}

static int64_t time_element(Bytes job, const char *name)
{
    Bytes text = torque_element(job, name);
    uint64_t seconds = 0;
    return bytes_take_number(&text, &seconds) ? (int64_t)seconds : 0;
}

static void list_outcome(RecordSink *sink, const Record *record)
{
    if (record->state != 'C')
        return;
    Bytes text = record->bytes;
    Buffer name = {0};
    torque_unescape(torque_element(text, "Job_Name"), &name);
    JobInfo job = {
        .key = record->id.key,
        .id = short_host(torque_element(text, "Job_Id")),
        .name = buffer_bytes(&name),
        .user = record->owner,
        .queue = torque_element(text, "queue"),
        .native_state = {&record->state, 1},
        .submit_time = time_element(text, "ctime"),
        .start_time = time_element(text, "start_time"),
        .end_time = time_element(text, "comp_time"),
    };
    job.state = job.start_time ? JOB_ENDED : JOB_FAILED; /* deleted before it started */
    pbs_set_exit_status(&job, torque_element(text, "exit_status"));
    report((const Lister *)sink, job, torque_element(text, "exec_host"));
    buffer_release(&name);
}

static Verdict list_jobs(RecordReader *read, Reader *reader, Lister lister)
{
    bool is_understood = read(reader, &lister.sink);
    return judge_ending(&TORQUE_WORDING, reader_finish(reader), is_understood, NULL);
}

Verdict torque_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    (void)variant;
    return list_jobs(read_long_table, reader, (Lister){{.record = list_row}, sink, invocation->user});
}

Verdict torque_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    return list_jobs(torque_read_xml, reader, (Lister){{.record = list_outcome}, sink, invocation->user});
}
