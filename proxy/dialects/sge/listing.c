/* qstat's tables, as text and XML. They are cached whole; we read only which jobs they show. */
#include "proxy/dialects/sge/sge.h"

#include <inttypes.h>
#include <string.h>

/* One <job_list>: a job, a running task, or a group of waiting or ended tasks. */
typedef struct {
    uint64_t number;
    Buffer name;
    Buffer owner;
    Buffer state;
    Buffer queue;
    Buffer tasks;
    int64_t submit_time;
    int64_t start_time;
} Row;

typedef void RowVisitor(const Row *row, void *context);

static void row_release(Row *row)
{
    buffer_release(&row->name);
    buffer_release(&row->owner);
    buffer_release(&row->state);
    buffer_release(&row->queue);
    buffer_release(&row->tasks);
    *row = (Row){0};
}

static void read_row_field(Bytes line, Row *row)
{
    Bytes value;
    if (sge_xml_value(line, "JB_job_number", &value))
        sge_number(value, &row->number);
    else if (sge_xml_value(line, "JB_name", &value))
        sge_xml_unescape(value, &row->name);
    else if (sge_xml_value(line, "JB_owner", &value))
        sge_xml_unescape(value, &row->owner);
    else if (sge_xml_value(line, "state", &value))
        buffer_set(&row->state, value);
    else if (sge_xml_value(line, "queue_name", &value))
        sge_xml_unescape(value, &row->queue);
    else if (sge_xml_value(line, "tasks", &value))
        buffer_set(&row->tasks, value);
    else if (sge_xml_value(line, "JB_submission_time", &value))
        row->submit_time = sge_time(value);
    else if (sge_xml_value(line, "JAT_start_time", &value))
        row->start_time = sge_time(value);
}

/* Only the root's closing tag is not indented. */
static Verdict read_xml(Reader *reader, RowVisitor *visit, void *context)
{
    Row row = {0};
    bool closed = false;
    for (Bytes line; reader_line(reader, &line);) {
        closed = bytes_starts(line, "</") && bytes_ends(line, ">\n") && !bytes_has(line, "unication_error");
        if (!bytes_is(bytes_trim(line), "</job_list>")) {
            read_row_field(line, &row);
            continue;
        }
        if (row.number)
            visit(&row, context);
        row_release(&row);
    }
    row_release(&row);
    Verdict ending = sge_verdict(reader_finish(reader));
    return closed ? ending : VERDICT_FAILED;
}

/* Steps through a list such as `1-3:1,12`. {.rest = list} starts it. */
typedef struct {
    Bytes rest;
    SgeRange range;
} Tasks;

static bool next_task(Tasks *tasks, uint64_t *task)
{
    while (!tasks->range.first || tasks->range.first > tasks->range.last)
        if (!sge_take_range(&tasks->rest, &tasks->range))
            return false;
    *task = tasks->range.first;
    tasks->range.first += tasks->range.step;
    return *task <= JOB_MAX_TASK;
}

/* `z` is for zombie; Open Cluster Scheduler 9.2 says `f`. */
static bool has_ended(Bytes state)
{
    return bytes_is(state, "z") || bytes_is(state, "f");
}

/* A live array lists its ended tasks too, so those rows do not speak for the job. */
static void show_row(Judging *judging, uint64_t number, Bytes state, Bytes task_list)
{
    if (!has_ended(state) || !task_list.size) {
        judging->shows(judging, job_plain(number), has_ended(state) ? SHOWN_ENDED : SHOWN_LIVE);
        return;
    }
    Tasks tasks = {.rest = task_list};
    for (uint64_t task; next_task(&tasks, &task);)
        judging->shows(judging, job_task(number, task), SHOWN_ENDED);
}

static void show_xml_row(const Row *row, void *judging)
{
    show_row(judging, row->number, buffer_bytes(&row->state), buffer_bytes(&row->tasks));
}

/* A row starts with an id and a priority, and ends in padding unless it names tasks. */
static void show_text_row(Bytes line, size_t state_column, Judging *judging)
{
    Bytes rest = line;
    Bytes word;
    uint64_t number = 0;
    if (!bytes_take_word(&rest, &word) || !sge_number(word, &number) || !bytes_take_word(&rest, &word) ||
        !bytes_has(word, "."))
        return;
    Bytes state = {0};
    if (state_column) {
        rest = bytes_after(line, state_column);
        bytes_take_word(&rest, &state);
    }
    size_t last_word = line.size;
    while (line.data[last_word - 1] != ' ' && last_word > 1)
        last_word--;
    show_row(judging, number, state, bytes_trim(bytes_after(line, last_word)));
}

static Verdict judge_text(const Call *call, Reader *reader, Judging *judging)
{
    bool reads_rows = call->listing >= LISTS_SOME_JOBS;
    bool has_heading = !reads_rows;
    bool empty = true;
    bool complete = true;
    size_t state_column = 0;
    for (Bytes line; reader_line(reader, &line);) {
        empty = false;
        complete = bytes_ends(line, "\n");
        if (bytes_starts(line, "job-ID") && bytes_has(line, " state "))
            state_column = bytes_find(line, " state ") + 1;
        has_heading |= state_column || bytes_starts(line, "queuename") || bytes_starts(line, "####");
        if (reads_rows)
            show_text_row(line, state_column, judging);
    }
    Verdict ending = sge_verdict(reader_finish(reader));
    if (ending != VERDICT_DATA)
        return ending;
    if (!complete || (empty && call->options & SGE_XML))
        return VERDICT_FAILED;
    return empty || has_heading ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

static void ignore_row(const Row *row, void *context)
{
    (void)row, (void)context;
}

Verdict sge_judge_listing(const Call *call, Reader *reader, Judging *judging)
{
    if (!sge_starts_xml(reader))
        return judge_text(call, reader, judging);
    return read_xml(reader, call->listing >= LISTS_SOME_JOBS ? show_xml_row : ignore_row, judging);
}

/* Waiting tasks are left grouped, which costs a line for an array of any size. */
void sge_roster_command(const Invocation *invocation, unsigned variant, Command *command)
{
    const char *const args[] = {"-xml", "-u", invocation->user, "-s", variant ? "prs" : "prsz", NULL};
    command->program = "qstat";
    for (size_t i = 0; args[i]; i++)
        words_add(&command->args, args[i]);
    words_add(&command->environment, "TZ=UTC0");
}

/* A job in error (`Eqw`) waits for somebody to clear it, as a held one does. */
static JobState state_of(const Buffer *native)
{
    const char *letters = buffer_text(native);
    if (has_ended(buffer_bytes(native)))
        return JOB_ENDED;
    if (strpbrk(letters, "sST"))
        return JOB_SUSPENDED;
    if (strpbrk(letters, "rt"))
        return JOB_RUNNING;
    return strpbrk(letters, "hE") ? JOB_HELD : JOB_QUEUED;
}

static void report_row(const Row *row, void *context)
{
    JobSink *sink = context;
    JobInfo job = {.key = job_plain(row->number),
                   .name = buffer_bytes(&row->name),
                   .user = buffer_bytes(&row->owner),
                   .native_state = buffer_bytes(&row->state),
                   .hosts = buffer_bytes(&row->queue),
                   .state = state_of(&row->state),
                   .submit_time = row->submit_time,
                   .start_time = row->start_time};
    bytes_take_field(&job.hosts, '@', &job.queue);

    Buffer id = {0};
    buffer_printf(&id, "%" PRIu64, row->number);
    job.id = buffer_bytes(&id);
    if (!row->tasks.size)
        sink->job(sink, &job);
    Tasks tasks = {.rest = buffer_bytes(&row->tasks)};
    for (uint64_t task; next_task(&tasks, &task);) {
        buffer_resize(&id, 0);
        buffer_printf(&id, "%" PRIu64 ".%" PRIu64, row->number, task);
        job.id = buffer_bytes(&id);
        job.key = job_task(row->number, task);
        sink->job(sink, &job);
    }
    buffer_release(&id);
}

Verdict sge_read_roster(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    (void)invocation;
    if (sge_starts_xml(reader))
        return read_xml(reader, report_row, sink);
    Verdict ending = sge_verdict(reader_finish(reader));
    if (ending != VERDICT_DOUBTFUL)
        return VERDICT_FAILED;
    /* Open Cluster Scheduler 9.2 has no `-s z`. */
    return variant == 0 ? VERDICT_NEXT_VARIANT : VERDICT_DOUBTFUL;
}
