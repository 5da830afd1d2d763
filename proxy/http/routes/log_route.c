/* A part of a job's log. The request chooses the job and the stream, and never a path. */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/http/core/json_text.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/job_log.h"
#include "proxy/http/routes/one_job.h"
#include "proxy/http/routes/routes.h"

#include <errno.h>
#include <inttypes.h>

#define LARGEST_PART (256 * KIB)
/* For a file system that hangs. */
#define READ_PATIENCE (10 * SECOND)

enum { USUAL_LINES = 100, MOST_LINES = 10000, MOST_READERS = 2 };

typedef struct {
    bool wants_stderr;
    bool has_offset;
    bool has_tail;
    uint64_t offset;
    uint64_t lines;
} LogPart;

typedef struct {
    RouteTask task;
    LogPart part;
    Buffer path;
    bool is_live;
    LogOpening opening;
    Buffer reply; /* JSON, or the problem */
} LogReading;

typedef struct {
    OneJob one;
    bool has_part;
    LogPart part;
    Moment deadline; /* 0 until the job is found */
    LogReading *reading;
} LogRequest;

/* A read that hangs keeps its thread, so only a few may run, and the shims keep the rest. */
static unsigned readers;

static bool read_number(Bytes value, uint64_t *number)
{
    return bytes_take_number(&value, number) && !value.size;
}

/* Returns what is wrong with the parameter, or NULL. */
static const char *read_parameter(LogPart *part, const char *name, Bytes value)
{
    if (strcmp(name, "stream") == 0) {
        part->wants_stderr = bytes_is(value, "stderr");
        return part->wants_stderr || bytes_is(value, "stdout") ? NULL : "must be stdout or stderr";
    }
    bool is_tail = strcmp(name, "tail") == 0;
    if (!is_tail && strcmp(name, "offset") != 0)
        return "is not a parameter; there are stream, tail and offset";
    if (part->has_tail || part->has_offset)
        return "cannot follow another tail or offset";
    part->has_tail = is_tail;
    part->has_offset = !is_tail;
    if (is_tail)
        return read_number(value, &part->lines) && part->lines <= MOST_LINES
                   ? NULL
                   : "must be a number from 0 to 10000";
    return read_number(value, &part->offset) ? NULL : "must be a number of bytes";
}

static bool take_parameter(void *context, const char *name, Bytes value)
{
    Exchange *exchange = context;
    const char *problem = read_parameter(&((LogRequest *)exchange->state)->part, name, value);
    if (problem)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name, "%.64s %s", name, problem);
    return !problem;
}

static void write_part(LogReading *reading, const JobLog *log, int64_t offset, Bytes text)
{
    Buffer *json = &reading->reply;
    if (reading->is_live || offset + (int64_t)text.size < log->size)
        text = whole_characters(text);
    buffer_add_text(json, "{\"path\":");
    add_json_string(json, buffer_bytes(&reading->path));
    buffer_printf(json,
                  ",\"size\":%" PRId64 ",\"offset\":%" PRId64 ",\"next_offset\":%" PRId64
                  ",\"live\":%s,\"text\":",
                  log->size, offset, offset + (int64_t)text.size, reading->is_live ? "true" : "false");
    add_json_string(json, text);
    buffer_add_text(json, "}\n");
}

static void read_log(RouteTask *task, Store *store)
{
    (void)store;
    LogReading *reading = (LogReading *)task;
    const LogPart *part = &reading->part;
    JobLog log;
    reading->opening = job_log_open(&log, buffer_bytes(&reading->path), &reading->reply);
    if (reading->opening != LOG_OPENED)
        return;
    int64_t offset = !part->has_offset
                         ? job_log_tail(&log, part->has_tail ? part->lines : USUAL_LINES, LARGEST_PART)
                     : (int64_t)part->offset <= log.size ? (int64_t)part->offset
                                                         : 0;
    Buffer text = {0};
    if (job_log_read(&log, offset, LARGEST_PART, &text)) {
        write_part(reading, &log, offset, buffer_bytes(&text));
    } else {
        reading->opening = LOG_REFUSED;
        buffer_printf(&reading->reply, "cannot read %s: %s", buffer_text(&reading->path), strerror(errno));
    }
    buffer_release(&text);
    job_log_close(&log);
}

static void release_reading(RouteTask *task)
{
    LogReading *reading = (LogReading *)task;
    buffer_release(&reading->path);
    buffer_release(&reading->reply);
    readers--;
}

static const Buffer *path_of(const LogRequest *request)
{
    return request->part.wants_stderr ? &request->one.found.stderr_path : &request->one.found.stdout_path;
}

static void start_reading(Exchange *exchange, LogRequest *request)
{
    LogReading *reading = request->reading = allocate(sizeof *reading);
    *reading = (LogReading){.task = {.access = ACCESS_NONE, .work = read_log, .release = release_reading},
                            .part = request->part,
                            .is_live = !job_state_is_final(request->one.found.state)};
    buffer_set(&reading->path, buffer_bytes(path_of(request)));
    readers++;
    route_task_start(&reading->task, exchange);
}

static void reply(Exchange *exchange, LogRequest *request)
{
    LogReading *reading = request->reading;
    if (reading->task.has_failed)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                        "The log could not be read. Try again.");
    else if (reading->opening == LOG_OPENED)
        exchange_reply(exchange, MHD_HTTP_OK, JSON_TYPE, &reading->reply);
    else
        exchange_refuse(exchange, reading->opening == LOG_MISSING ? MHD_HTTP_NOT_FOUND : MHD_HTTP_FORBIDDEN,
                        NULL, "qshield %s.", buffer_text(&reading->reply));
    request->reading = NULL;
    route_task_drop(&reading->task);
}

/* False while the exchange waits, or if it has been refused. */
static bool find_log(Exchange *exchange, LogRequest *request)
{
    if (!request->has_part)
        exchange_each_parameter(exchange, take_parameter, exchange);
    request->has_part = true;
    /* Else following a log would cost a job list after each submit. */
    request->one.demand.is_following = request->part.has_offset;
    if (exchange->response || !one_job_find(&request->one, exchange))
        return false;
    request->deadline = clock_now() + READ_PATIENCE;
    if (!path_of(request)->size)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL, "The log of job %.64s is not known: %s.",
                        buffer_text(&request->one.id),
                        why_no_log(job_state_is_final(request->one.found.state)));
    return !exchange->response;
}

static void show_log(Exchange *exchange)
{
    LogRequest *request = exchange->state;
    if (!request->deadline && !find_log(exchange, request))
        return;
    if (request->reading && request->reading->task.is_done) {
        reply(exchange, request);
    } else if (clock_now() >= request->deadline) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                        "The file system that holds the logs does not answer.");
    } else {
        if (!request->reading && readers < MOST_READERS)
            start_reading(exchange, request);
        exchange_wait(exchange, job_news(exchange->cache),
                      request->reading ? request->deadline : clock_now() + 20 * MILLISECOND);
    }
}

static void release(Exchange *exchange)
{
    LogRequest *request = exchange->state;
    one_job_release(&request->one);
    route_task_drop(request->reading ? &request->reading->task : NULL);
}

const Route LOG_ROUTE = {"GET",
                         "/v1/jobs/*/log",
                         .takes_query = true,
                         .state_size = sizeof(LogRequest),
                         .handle = show_log,
                         .release = release};
