#include "proxy/cache/fetch/site_answers.h"

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/fetch/files.h"
#include "proxy/cache/fetch/whole.h"

#include <ctype.h>
#include <stdlib.h>

enum { LINES_PER_DIFFERENCE = 100, STAMP_SPREAD = 500 /* microseconds */ };
/* A user's groups or rights may change. */
#define TRUST_LIFETIME HOUR
#define FIRST_PAUSE MINUTE
#define LONGEST_PAUSE HOUR
#define PAUSE_IF_NOT_SHARED (5 * MINUTE)
#define KEEP_ENTRY (10 * MINUTE)

typedef struct {
    ClusterTask base;
    SiteLink *link;
    Moment oldest;
    SiteTrust trust;
    Moment own_stamp; /* of the answer to compare with, for a check */

    SiteReply reply;
    Buffer body;
    bool is_compared;
    bool matches;
    /* The task as the service's query would have been, had the proxy run it. */
    ClusterTask replay;
    Tools replay_tools;
    Fetched fetched;
} Consultation;

uint64_t site_output_identity(const Dialect *dialect, const Invocation *invocation, uint64_t program_identity)
{
    Words paths = {0};
    if (dialect->output_files)
        dialect->output_files(invocation, &paths);
    uint64_t identity = number_hash(files_digest(&paths), program_identity);
    words_release(&paths);
    identity = number_hash(output_variables_hash(dialect, invocation->environment), identity);
    return number_hash(cluster_of(invocation->environment), identity);
}

bool site_may_share(const Request *request)
{
    const Call *call = &request->call;
    size_t size = 0;
    for (size_t i = 0; i < request->wire.arg_count && i < SITE_MOST_ARGUMENTS; i++)
        size += strlen(request->wire.args[i]) + 1;
    return !call->operand_count && !call->accounting && !call->reads_files &&
           request->wire.arg_count <= SITE_MOST_ARGUMENTS && size < SITE_REQUEST_BYTES / 2;
}

SiteAnswerEntry *site_answer_entry(const Cluster *cluster, const Request *request, Moment now)
{
    uint64_t id = bytes_hash(bytes_of("site"), request->whole_id);
    Entry *entry = entry_table_get(cluster->fetcher->entries, id, sizeof(SiteAnswerEntry));
    entry->keep_until = now + KEEP_ENTRY;
    return (SiteAnswerEntry *)entry;
}

bool site_trusts(const SiteTrust *trust, const uint64_t *kind, Moment now)
{
    for (size_t i = 0; i < KINDS_KEPT; i++)
        if (now < trust->until[i] && (!kind || trust->kinds[i] == *kind))
            return true;
    return false;
}

/* Whether the reply holds an answer. */
static bool ask(Consultation *consultation)
{
    const Requester *requester = &consultation->base.task.requester;
    const Request *call = requester->request;
    SiteRequest request = {
        .oldest = consultation->oldest,
        .identity = site_output_identity(call->dialect, &call->invocation, call->wire.real_identity),
        .waits = true,
        .dialect = call->dialect->name,
        .command = call->wire.command};
    for (; request.arg_count < call->wire.arg_count; request.arg_count++)
        request.args[request.arg_count] = call->wire.args[request.arg_count];
    SiteReply *reply = &consultation->reply;
    if (!site_ask(consultation->link, &requester->settings, SITE_ANSWER_PATH, &request, reply,
                  &consultation->body) ||
        (reply->outcome == SITE_GIVEN && reply->began < request.oldest))
        reply->outcome = SITE_NOT_NOW;
    consultation->base.task.verdict = VERDICT_DATA;
    return reply->outcome == SITE_GIVEN;
}

static _Thread_local Bytes replayed;

static Bytes more_replayed(void *source)
{
    Bytes rest = replayed;
    (void)source;
    replayed = (Bytes){0};
    return rest;
}

static Ending end_replayed(void *source)
{
    (void)source;
    return (Ending){0};
}

static Reader start_replay(const ChildSpec *spec)
{
    (void)spec;
    return (Reader){.more = more_replayed, .end = end_replayed};
}

static Duration close_replay(Reader *reader)
{
    reader_release(reader);
    return 0;
}

/* The answer is judged and stored as the user's own command's would be, so the same rules expire it. */
static void fetch(Task *task)
{
    static const Runner REPLAY = {start_replay, close_replay};
    static atomic_uint fetches;
    Consultation *consultation = (Consultation *)task;
    if (!ask(consultation) || !site_trusts(&consultation->trust, &consultation->reply.version, clock_now()))
        return;
    consultation->replay_tools = *task->tools;
    consultation->replay_tools.runner = &REPLAY;
    Task *replay = &consultation->replay.task;
    replay->tools = &consultation->replay_tools;
    replay->store = task->store;
    /* A stamp names its answer's file, and one query of the service answers several calls. */
    replay->began = consultation->reply.began - (Duration)(fetches++ % STAMP_SPREAD);
    replayed = consultation->reply.content;
    whole_fetch(&consultation->replay, (WholeWishes){.in_memory = 256 * KIB}, &consultation->fetched);
    task->health = replay->health;
}

static void compare(Task *task)
{
    Consultation *consultation = (Consultation *)task;
    store_begin_reading(task->store);
    Whole own = store_whole(task->store, task->requester.request->whole_id);
    char *path = formatted("%s/" RUNTIME_ANSWERS "/%lld", task->tools->runtime->path, (long long)own.stamp);
    task->verdict = VERDICT_DATA;
    consultation->reply.outcome = SITE_NOT_NOW;
    consultation->is_compared = task_end_transaction(task) && own.stamp == consultation->own_stamp &&
                                ask(consultation) &&
                                (!own.file_size || read_file(path, SITE_ANSWER_BYTES, &own.out));
    consultation->matches = consultation->is_compared && !own.status && !own.err.size &&
                            listings_match(consultation->reply.content, buffer_bytes(&own.out));
    free(path);
    whole_release(&own);
}

static void note_comparison(SiteAnswerEntry *entry, const Consultation *consultation, Moment now)
{
    entry->needs_check = false;
    if (consultation->matches) {
        size_t place = entry->trust.matches++ % KINDS_KEPT;
        entry->trust.kinds[place] = consultation->reply.version;
        entry->trust.until[place] = now + TRUST_LIFETIME;
        entry->pause = 0;
        return;
    }
    if (entry->pause == FIRST_PAUSE)
        log_line("the site service's %s differs from yours, so yours runs",
                 consultation->base.task.requester.request->wire.command);
    /* A job may have changed between the two commands, so the first difference costs no pause. */
    entry->trust = (SiteTrust){0};
    entry->paused_until = now + entry->pause;
    entry->pause = entry->pause ? earlier_of(2 * entry->pause, LONGEST_PAUSE) : FIRST_PAUSE;
}

static void prepare(Task *task)
{
    Consultation *consultation = (Consultation *)task;
    consultation->replay = consultation->base;
    consultation->reply.outcome = SITE_NOT_NOW;
}

static void finish(Task *task)
{
    Consultation *consultation = (Consultation *)task;
    SiteAnswerEntry *entry = (SiteAnswerEntry *)task->entry;
    Moment now = clock_now();
    entry->asked = task->began;
    if (consultation->reply.outcome == SITE_NOT_SHARED)
        entry->paused_until = now + PAUSE_IF_NOT_SHARED;
    else if (consultation->is_compared)
        note_comparison(entry, consultation, now);
    else if (consultation->fetched.is_stored)
        whole_conclude(&consultation->replay, &consultation->fetched);
    else if (consultation->reply.outcome == SITE_GIVEN)
        entry->needs_check = true;
}

static void release(Task *task)
{
    Consultation *consultation = (Consultation *)task;
    buffer_release(&consultation->body);
    buffer_release(&consultation->replay.task.latest.line);
    buffer_release(&consultation->replay.task.latest.errors);
    whole_release(&consultation->fetched.whole);
}

void site_answer_start(Cluster *cluster, SiteAnswerEntry *entry, const Requester *requester, SiteLink *link,
                       Moment oldest, Moment own_stamp)
{
#define CONSULTATION                                                                                         \
    .size = sizeof(Consultation), .uses_store = true, .prepare = prepare, .finish = finish, .release = release
    static const TaskKind FETCH = {CONSULTATION, .work = fetch};
    static const TaskKind CHECK = {CONSULTATION, .work = compare};
    Consultation *consultation = (Consultation *)cluster_add_task(cluster, own_stamp ? &CHECK : &FETCH,
                                                                  LANE_FILES, &entry->entry, requester);
    consultation->link = link;
    consultation->oldest = oldest + STAMP_SPREAD;
    consultation->own_stamp = own_stamp;
    consultation->trust = entry->trust;
}

/* Times tick between two commands, and push the padding along: 9:59 becomes 10:00, and 59:59 1:00:00. */
static uint64_t shape_of(Bytes line, Buffer *scratch)
{
    buffer_resize(scratch, 0);
    char previous = '\0';
    for (size_t i = 0; i < line.size; i++) {
        char c = line.data[i];
        if (isdigit((unsigned char)c) || (c == ':' && previous == '0'))
            c = '0';
        if (c != previous || (c != '0' && c != ' '))
            buffer_add_char(scratch, c);
        previous = c;
    }
    return bytes_hash(bytes_trim(buffer_bytes(scratch)), 0);
}

static size_t count_shapes(Bytes output, uint64_t step, NumberTable *counts)
{
    Buffer scratch = {0};
    size_t lines = 0;
    for (Bytes line; bytes_take_line(&output, &line); lines++)
        *numbers_put(counts, shape_of(line, &scratch)) += step;
    buffer_release(&scratch);
    return lines;
}

bool listings_match(Bytes first, Bytes second)
{
    NumberTable counts = {0};
    size_t lines = count_shapes(first, 1, &counts);
    count_shapes(second, UINT64_MAX, &counts);
    uint64_t differences = 0;
    for (size_t i = 0; i < counts.capacity; i++)
        differences += counts.entries[i].key ? (uint64_t)llabs((int64_t)counts.entries[i].value) : 0;
    numbers_release(&counts);
    return differences <= lines / LINES_PER_DIFFERENCE;
}
