#include "proxy/cache/fetch.h"

#include "common/files.h"
#include "common/memory.h"
#include "proxy/cache/core.h"
#include "proxy/cache/lag.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Judging judging;
    Query *query;
    Whole *whole;
    size_t in_memory;
    Reader *source;
    int file; /* -1 while stdout is in memory */
    bool is_incomplete;
    JobKeys shown[SHOWN_UNSURE]; /* by Presence */
} Capture;

static void note_shown(Judging *judging, JobKey job, Presence presence)
{
    if (presence != SHOWN_UNSURE && job != JOB_NONE)
        keys_add(&OWNER_OF(judging, Capture, judging)->shown[presence], job);
}

static void keep_output(Capture *capture, Bytes output)
{
    Whole *whole = capture->whole;
    if (!whole->file_size && whole->out.size + output.size <= capture->in_memory) {
        buffer_add(&whole->out, output);
        return;
    }
    if (!whole->file_size)
        capture->file = query_scratch_file(capture->query);
    whole->file_size += whole->out.size + output.size;
    capture->is_incomplete = capture->is_incomplete || !write_all(capture->file, buffer_bytes(&whole->out)) ||
                             !write_all(capture->file, output);
    buffer_release(&whole->out);
}

static Bytes more_output(void *context)
{
    Capture *capture = context;
    Bytes output = capture->source->more(capture->source->source);
    keep_output(capture, output);
    return output;
}

static Ending end_of_output(void *context)
{
    return reader_finish(((Capture *)context)->source);
}

static void reset(Capture *capture)
{
    if (capture->file >= 0)
        close(capture->file);
    for (size_t i = 0; i < COUNT_OF(capture->shown); i++)
        keys_release(&capture->shown[i]);
    whole_release(capture->whole);
    *capture = (Capture){.judging = {.shows = note_shown},
                         .query = capture->query,
                         .whole = capture->whole,
                         .in_memory = capture->in_memory,
                         .file = -1};
}

static Verdict read_and_judge(Reader *reader, void *context)
{
    Capture *capture = context;
    const Request *request = capture->query->request;
    capture->source = reader;
    Reader tee = {.more = more_output, .end = end_of_output, .source = capture};
    Verdict verdict =
        dialect_judge(request->dialect, &request->invocation, &request->call, &tee, &capture->judging);
    Ending ending = reader_finish(&tee);
    buffer_set(&capture->whole->err, ending.errors);
    capture->whole->status = ending.status;
    reader_release(&tee);
    return ending.status < 0 ? VERDICT_FAILED : verdict;
}

/* The same for two outputs that differ only in order and in figures that tick. */
static uint64_t letters_of(Bytes bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.size; i++)
        if (!isdigit((unsigned char)bytes.data[i]) && bytes.data[i] != ' ')
            sum += number_hash((unsigned char)bytes.data[i], 0);
    return sum;
}

/* A merged output cannot be judged, so it counts only if it says what the judged one said. */
static Verdict read_mixed(Reader *reader, void *context)
{
    Whole *whole = context;
    for (Bytes line;
         whole->mixed.size <= 2 * (whole->out.size + whole->err.size) && reader_line(reader, &line);)
        buffer_add(&whole->mixed, line);
    uint64_t apart = letters_of(buffer_bytes(&whole->out)) + letters_of(buffer_bytes(&whole->err));
    if (reader_finish(reader).status != whole->status || letters_of(buffer_bytes(&whole->mixed)) != apart)
        buffer_release(&whole->mixed);
    return VERDICT_DATA;
}

static Verdict run_own_command(Capture *capture, bool with_mixed)
{
    Query *query = capture->query;
    Whole *whole = capture->whole;
    Command command = {0};
    for (size_t i = 0; i < query->request->wire.arg_count; i++)
        words_add(&command.args, query->request->wire.args[i]);
    Verdict verdict;
    do {
        reset(capture);
        verdict =
            query_run(query, &(CommandRun){.command = &command, .read = read_and_judge, .context = capture});
    } while (query_retries(query, verdict));
    if (verdict == VERDICT_DATA && with_mixed && whole->out.size && whole->err.size)
        query_run(query,
                  &(CommandRun){.command = &command, .read = read_mixed, .context = whole, .merged = true});
    command_release(&command);
    return verdict == VERDICT_PASSING        ? VERDICT_FAILED
           : verdict == VERDICT_NEXT_VARIANT ? VERDICT_DOUBTFUL
                                             : verdict;
}

static bool name_file(const Capture *capture)
{
    char source[40];
    char name[sizeof RUNTIME_ANSWERS + 24];
    int runtime = capture->query->cache->setup.runtime->fd;
    snprintf(source, sizeof source, "/proc/self/fd/%d", capture->file);
    snprintf(name, sizeof name, RUNTIME_ANSWERS "/%lld", (long long)capture->query->began);
    mkdirat(runtime, RUNTIME_ANSWERS, 0700);
    unlinkat(runtime, name, 0);
    return linkat(AT_FDCWD, source, runtime, name, AT_SYMLINK_FOLLOW) == 0;
}

static Presence presence_of(const Capture *capture, JobKey job)
{
    Presence presence = SHOWN_LIVE;
    while (presence < SHOWN_UNSURE && !keys_has(&capture->shown[presence], job))
        presence++;
    return presence;
}

static void note_named_jobs(Capture *capture, const Sighting *sighting)
{
    Query *query = capture->query;
    const Call *call = &query->request->call;
    for (size_t i = 0; i < call->operand_count; i++) {
        JobKey job = call->operands[i].job;
        Presence presence = presence_of(capture, job);
        buffer_add_char(&capture->whole->presence, (char)presence);
        if (presence == SHOWN_LIVE)
            store_note_live(query->store, sighting, job, false);
        else if (presence == SHOWN_ENDED)
            store_note_ended(query->store, sighting, job, false);
        else if (presence == SHOWN_ABSENT && !call->accounting)
            store_note_gone(query->store, sighting, job, true);
    }
    if (capture->shown[SHOWN_ABSENT].count && !call->accounting && query->request->dialect->accounting_file)
        lag_settle(query, LAG_OF_A_JOB);
}

static void note_listed_jobs(Capture *capture, const Sighting *sighting)
{
    Query *query = capture->query;
    Listing listing = query->request->call.listing;
    JobKeys *live = &capture->shown[SHOWN_LIVE];
    store_note_census(query->store, sighting,
                      &(Census){live, &capture->shown[SHOWN_ENDED], .all_mine = listing >= LISTS_MY_JOBS,
                                .only_mine = listing == LISTS_MY_JOBS});
    if (lag_settle(query, LAG_OF_A_LISTING) && capture->whole->lifetime == KEEP_USUAL)
        capture->whole->lifetime = KEEP_BRIEFLY;
    for (size_t i = 0, count = live->count; i < count; i++)
        if (live->items[i] != job_family(live->items[i]) &&
            (i == 0 || job_family(live->items[i - 1]) != job_family(live->items[i])))
            keys_add(live, job_family(live->items[i]));
    keys_sort(live);
}

static bool publish(Capture *capture)
{
    Query *query = capture->query;
    const Request *request = query->request;
    Sighting sighting = {request->cluster, query->began, clock_now()};
    capture->whole->lifetime = capture->judging.lifetime;
    for (size_t i = 0; i < COUNT_OF(capture->shown); i++)
        keys_sort(&capture->shown[i]);
    query_begin_writing(query);
    if (request->call.operand_count)
        note_named_jobs(capture, &sighting);
    else if (request->call.listing != LISTS_NO_JOBS)
        note_listed_jobs(capture, &sighting);
    capture->is_incomplete = capture->is_incomplete || (capture->whole->file_size && !name_file(capture));
    if (!capture->is_incomplete)
        store_put_whole(query->store, request->whole_id, capture->whole, &capture->shown[SHOWN_LIVE]);
    return query_end_transaction(query) && !capture->is_incomplete;
}

void fetch_whole(Query *query, FetchWishes wishes, Fetched *fetched)
{
    Whole *whole = &fetched->whole;
    Capture capture = {.query = query, .whole = whole, .in_memory = wishes.in_memory, .file = -1};
    fetched->id = query->request->whole_id;
    fetched->verdict = run_own_command(&capture, wishes.with_mixed);
    whole->stamp = query->began;
    if (fetched->verdict == VERDICT_DATA)
        fetched->stored = publish(&capture);
    else if (fetched->verdict == VERDICT_DOUBTFUL && whole->file_size && !name_file(&capture))
        capture.is_incomplete = true;
    /* Under our own variables, what is not understood may be a failure that the caller would not have had. */
    if (capture.is_incomplete || fetched->verdict == VERDICT_FAILED ||
        (fetched->verdict == VERDICT_DOUBTFUL && query->request->dialect->query_environment))
        whole->stamp = 0;
    capture.whole = &(Whole){0};
    reset(&capture);
}

void fetch_hand_over(Query *query, const Fetched *fetched)
{
    Cache *cache = query->cache;
    if (!fetched->stored && fetched->whole.stamp)
        cache->unstored = fetched;
    /* The store has missed what this answer tells of jobs, so its older answers may contradict it. */
    if (!fetched->stored && fetched->verdict == VERDICT_DATA)
        notes_revise(&cache->notes)->barrier = later_of(cache->notes.landmarks.barrier, query->began);
    if (fetched->whole.file_size)
        upkeep_trim_soon(cache);
}
