/* What the job list leaves out, from `qstat -xml -j`: paths, the submit time, and why a job waits. */
#include "proxy/dialects/sge/paths.h"
#include "proxy/dialects/sge/rows.h"

#include "common/memory.h"

#include <stdlib.h>

/* Bits of JB_type. Interactive jobs write to a terminal. */
enum { TYPE_INTERACTIVE = 0x1e, TYPE_ARRAY = 0x80 };

/* A task that has left the queue at some time. */
typedef struct {
    uint64_t index;
    Buffer error;
} Task;

typedef struct {
    JobKey key;
    uint64_t type;
    uint64_t submit_time;
    SgeRange range;
    bool merges_streams;
    Buffer name;
    Buffer owner;
    Buffer work_dir;
    SgeLog out;
    SgeLog err;
    Buffer message; /* the scheduler's first about it */
    Task *tasks;
    size_t task_count;
    size_t task_capacity;
} Details;

/* The scheduler's messages follow the last job, so all are held until then. */
typedef struct {
    Cutting cutting; /* first, so that the callbacks can find the rest */
    Details *jobs;
    size_t count;
    size_t capacity;
    bool sorted;
} Collector;

static void read_number(Bytes line, const char *tag, uint64_t *number)
{
    Bytes value;
    if (sge_xml_value(line, tag, &value))
        bytes_take_number(&value, number);
}

static void read_text(Bytes line, const char *tag, Buffer *text)
{
    Bytes value;
    if (sge_xml_value(line, tag, &value))
        sge_xml_unescape(value, text);
}

static void read_log(Bytes line, SgeLog *log)
{
    Bytes host;
    read_text(line, "PN_path", &log->pattern);
    log->by_host |= sge_xml_value(line, "PN_host", &host) && host.size;
}

/* An error reads `12/29/2026 04:32:28 [1001:934]: error: can't chdir to ...`. */
static void read_task(Bytes line, Details *job)
{
    Bytes value;
    if (sge_xml_value(line, "JAT_task_number", &value)) {
        job->tasks = make_room(job->tasks, job->task_count, &job->task_capacity, sizeof *job->tasks);
        job->tasks[job->task_count] = (Task){0};
        bytes_take_number(&value, &job->tasks[job->task_count++].index);
    } else if (job->task_count && sge_xml_value(line, "QIM_message", &value)) {
        if (bytes_has(value, "]: "))
            value = bytes_after(value, bytes_find(value, "]: ") + 3);
        bytes_take_prefix(&value, "error: ");
        sge_xml_unescape(value, &job->tasks[job->task_count - 1].error);
    }
}

static void read_member(Bytes line, Details *job)
{
    Bytes merge;
    read_number(line, "JB_type", &job->type);
    read_number(line, "JB_submission_time", &job->submit_time);
    read_text(line, "JB_job_name", &job->name);
    read_text(line, "JB_owner", &job->owner);
    read_text(line, "JB_cwd", &job->work_dir);
    job->merges_streams |= sge_xml_value(line, "JB_merge_stderr", &merge) && bytes_is(merge, "true");
}

static void read_job(Bytes record, Details *job)
{
    Bytes member = {0};
    for (Bytes line; bytes_take_line(&record, &line);) {
        if (sge_starts_member(line))
            member = bytes_trim(line);
        if (bytes_is(member, "<JB_stdout_path_list>")) {
            read_log(line, &job->out);
        } else if (bytes_is(member, "<JB_stderr_path_list>")) {
            read_log(line, &job->err);
        } else if (bytes_is(member, "<JB_ja_tasks>")) {
            read_task(line, job);
        } else if (bytes_is(member, "<JB_ja_structure>")) {
            read_number(line, "RN_min", &job->range.first);
            read_number(line, "RN_max", &job->range.last);
            read_number(line, "RN_step", &job->range.step);
        } else {
            read_member(line, job);
        }
    }
}

static int compare_jobs(const void *a, const void *b)
{
    JobKey left = ((const Details *)a)->key;
    JobKey right = ((const Details *)b)->key;
    return (left > right) - (left < right);
}

static void add_message(Collector *collector, const Piece *piece)
{
    if (!collector->sorted)
        qsort(collector->jobs, collector->count, sizeof *collector->jobs, compare_jobs);
    collector->sorted = true;
    Details *job = bsearch(&(Details){.key = piece->key}, collector->jobs, collector->count,
                           sizeof *collector->jobs, compare_jobs);
    Bytes rest = piece->bytes;
    for (Bytes line; job && !job->message.size && bytes_take_line(&rest, &line);)
        read_text(line, "MES_message", &job->message);
}

static void add_piece(Cutting *cutting, const Piece *piece)
{
    Collector *collector = (Collector *)cutting;
    if (piece->tag.size) {
        add_message(collector, piece);
        return;
    }
    collector->jobs = make_room(collector->jobs, collector->count, &collector->capacity, sizeof(Details));
    Details *job = &collector->jobs[collector->count++];
    *job = (Details){.key = piece->key};
    read_job(piece->bytes, job);
}

static bool any_key(Cutting *cutting, JobKey key)
{
    (void)cutting, (void)key;
    return true;
}

static int compare_tasks(const void *a, const void *b)
{
    uint64_t left = ((const Task *)a)->index;
    uint64_t right = ((const Task *)b)->index;
    return (left > right) - (left < right);
}

static Bytes reason_of(const Details *job, JobKey key)
{
    Task sought = {.index = job_is_task(key) ? job_task_index(key) : 1};
    const Task *task =
        job->task_count ? bsearch(&sought, job->tasks, job->task_count, sizeof sought, compare_tasks) : NULL;
    return buffer_bytes(task ? &task->error : &job->message);
}

static void report_task(const Invocation *invocation, Details *job, JobKey key, JobSink *sink)
{
    SgeNames names = {key, buffer_bytes(&job->name), buffer_bytes(&job->owner), {0}};
    if (bytes_is(names.owner, invocation->user))
        names.home = bytes_of(invocation->home);
    Buffer work_dir = {0};
    Buffer out = {0};
    Buffer err = {0};
    sge_work_dir(&names, buffer_bytes(&job->work_dir), &work_dir);
    if (!(job->type & TYPE_INTERACTIVE)) {
        sge_log_path(&names, buffer_bytes(&work_dir), &job->out, 'o', &out);
        sge_log_path(&names, buffer_bytes(&work_dir), &job->err, 'e', &err);
    }
    sge_report(sink, key,
               (JobInfo){.name = names.name,
                         .user = names.owner,
                         .submit_time = sge_whole_seconds(job->submit_time),
                         .reason = reason_of(job, key),
                         .stdout_path = buffer_bytes(&out),
                         .stderr_path = buffer_bytes(job->merges_streams ? &out : &err),
                         .work_dir = buffer_bytes(&work_dir)});
    buffer_release(&work_dir);
    buffer_release(&out);
    buffer_release(&err);
}

static void report_job(const Invocation *invocation, Details *job, JobSink *sink)
{
    if (job->task_count)
        qsort(job->tasks, job->task_count, sizeof *job->tasks, compare_tasks);
    if (!(job->type & TYPE_ARRAY)) {
        report_task(invocation, job, job->key, sink);
        return;
    }
    SgeTasks tasks = {.range = job->range};
    for (uint64_t task; job->range.step && sge_next_task(&tasks, &task);)
        report_task(invocation, job, job_task(job_number(job->key), task), sink);
}

static void details_release(Details *job)
{
    for (size_t i = 0; i < job->task_count; i++)
        buffer_release(&job->tasks[i].error);
    free(job->tasks);
    buffer_release(&job->name);
    buffer_release(&job->owner);
    buffer_release(&job->work_dir);
    buffer_release(&job->out.pattern);
    buffer_release(&job->err.pattern);
    buffer_release(&job->message);
}

Verdict sge_read_details(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    Collector collector = {.cutting = {.wants = any_key, .piece = add_piece, .has = any_key}};
    Verdict verdict = sge_skip_notices(reader, "<?xml", "<?xml")
                          ? sge_cut_xml_details(reader, sge_verdict_despite_notices, &collector.cutting)
                          : sge_cut_miss(reader_finish(reader), &collector.cutting);
    for (size_t i = 0; i < collector.count; i++) {
        if (verdict == VERDICT_DATA)
            report_job(invocation, &collector.jobs[i], sink);
        details_release(&collector.jobs[i]);
    }
    free(collector.jobs);
    buffer_release(&collector.cutting.header);
    buffer_release(&collector.cutting.footer);
    return verdict;
}
