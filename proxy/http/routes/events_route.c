/* Server-sent events. A reader is only a number in the store's log, so a slow one holds nothing up. */
#include "common/limits.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/job_json.h"
#include "proxy/http/routes/routes.h"
#include "store/events.h"

#include <inttypes.h>
#include <string.h>

#define BATCH_BYTES (32 * KIB)
/* So that a tunnel is not closed as idle, and a reader that is gone is noticed. */
#define HEARTBEAT (20 * SECOND)

typedef struct {
    JobSources *job_sources;
    JobDemand demand;
    JobLookup look;
    uint64_t sources; /* tells whether the reader has had the jobs of the same schedulers */
    bool has_position;
    int64_t position;
    uint64_t reported; /* tells whether the reader has this look's `roster` event */
    Moment written;
    Buffer text;
    size_t sent;
} Stream;

static const char *scheduler_of(const Sources *sources, SourceId id)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].id == id)
            return sources->items[i].dialect->name;
    return NULL;
}

static void add_change(Buffer *text, const Event *event, const char *scheduler)
{
    const char *name = event->kind == EVENT_REMOVED   ? "removed"
                       : event->kind == EVENT_DETAILS ? "details"
                                                      : "state";
    buffer_printf(text, "id: %" PRId64 "\nevent: %s\ndata: {\"time\":", event->number, name);
    add_json_time(text, event->time);
    if (event->kind == EVENT_NEW)
        buffer_add_text(text, ",\"previous_state\":null,\"job\":{");
    else
        buffer_printf(text, ",\"previous_state\":\"%s\",\"job\":{", job_state_name(event->previous_state));
    add_job_members(text, scheduler, &event->job);
    buffer_add_text(text, "}}\n\n");
}

static bool add_event(void *context, const Event *event)
{
    Stream *stream = context;
    const char *scheduler = scheduler_of(&stream->look.sources, event->source);
    if (event->kind == EVENT_RESET) {
        buffer_printf(&stream->text, "id: %" PRId64 "\nevent: reset\ndata: {}\n\n", event->number);
        stream->reported = 0;
    } else if (scheduler) {
        add_change(&stream->text, event, scheduler);
    }
    stream->position = event->number;
    return stream->text.size < BATCH_BYTES;
}

static uint64_t hash_of(const Sources *sources)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < sources->count; i++)
        hash = number_hash(sources->items[i].id, hash);
    return hash;
}

/* A new reader starts after the first job list that it could have been shown. */
static void read_events(void *context, Store *store, const JobLookup *look)
{
    Stream *stream = context;
    uint64_t sources = hash_of(&look->sources);
    bool has_moved = stream->sources && stream->sources != sources;
    stream->look = *look;
    stream->sources = sources;
    if (!stream->has_position || has_moved)
        stream->position = store_latest_event(store);
    stream->has_position = true;
    if (has_moved)
        add_event(stream, &(Event){.number = stream->position, .kind = EVENT_RESET});
    store_each_event(store, stream->position, add_event, stream);
}

static void add_freshness_if_new(Stream *stream)
{
    const JobLookup *look = &stream->look;
    uint64_t report =
        bytes_hash(bytes_of(look->problem),
                   number_hash((uint64_t)look->stamp, 2U * look->outcome + look->partial_history));
    if (report == stream->reported)
        return;
    stream->reported = report;
    if (stream->has_position)
        buffer_printf(&stream->text, "id: %" PRId64 "\n", stream->position);
    buffer_add_text(&stream->text, "event: roster\ndata: {");
    add_freshness(&stream->text, look);
    buffer_add_text(&stream->text, "}\n\n");
}

/* `qshield dashboard` gives REST its own environment, which may lead to other schedulers. */
static void follow_server(Stream *stream, const Exchange *exchange)
{
    if (stream->job_sources == exchange->server->job_sources)
        return;
    job_sources_release(stream->job_sources);
    stream->job_sources = job_sources_of(exchange, NULL);
    stream->demand = (JobDemand){0};
}

static void fill(Stream *stream)
{
    buffer_resize(&stream->text, 0);
    stream->sent = 0;
    stream->demand.details = NEED_WAITING;
    stream->demand.wants_history = true;
    stream->look = job_sources_look_up(stream->job_sources, &stream->demand, read_events, stream);
    if (stream->look.outcome != JOBS_PENDING) {
        stream->demand = (JobDemand){.is_following = true, .is_patient = true};
        if (stream->text.size < BATCH_BYTES)
            add_freshness_if_new(stream);
    }
    if (!stream->text.size && clock_now() >= stream->written + HEARTBEAT)
        buffer_add_text(&stream->text, ":\n\n");
    if (stream->text.size)
        stream->written = clock_now();
}

/* The library calls this only when the reader has room. */
static ssize_t write_stream(void *context, uint64_t position, char *room, size_t size)
{
    (void)position;
    Exchange *exchange = context;
    Stream *stream = exchange->state;
    if (exchange->is_dropped)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (stream->sent == stream->text.size) {
        follow_server(stream, exchange);
        fill(stream);
    }
    Bytes part = bytes_head(bytes_after(buffer_bytes(&stream->text), stream->sent), size);
    if (!part.size) {
        exchange_wait(exchange, stream->look.wait_list,
                      earlier_of(stream->look.due, stream->written + HEARTBEAT));
        exchange_sleep(exchange);
        return 0;
    }
    memcpy(room, part.data, part.size);
    stream->sent += part.size;
    return (ssize_t)part.size;
}

static void open_stream(Exchange *exchange)
{
    Stream *stream = exchange->state;
    const char *header = exchange_header(exchange, "Last-Event-ID");
    Bytes last = bytes_of(header ? header : "");
    uint64_t position = 0;
    stream->has_position = last.size > 0;
    if (last.size && (!bytes_take_number(&last, &position) || last.size)) {
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "Last-Event-ID",
                        "Last-Event-ID must be the id of an event, not \"%.64s\"", header);
        return;
    }
    stream->position = (int64_t)position;
    exchange_respond(
        exchange, MHD_HTTP_OK, "text/event-stream",
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 4 * KIB, write_stream, exchange, NULL));
}

static void release(Exchange *exchange)
{
    Stream *stream = exchange->state;
    job_sources_release(stream->job_sources);
    buffer_release(&stream->text);
}

const Route EVENTS_ROUTE = {"GET", "/v1/events", .state_size = sizeof(Stream), .handle = open_stream,
                            .release = release};
