#include "proxy/site/service/listing.h"

#include "common/list.h"
#include "common/memory.h"
#include "proxy/cache/run/site_wire.h"

#include <stdlib.h>

typedef struct {
    RowSink sink;
    SharedListing *listing;
    const ListingSource *source;
    Reader *output;
    size_t size; /* read so far */
} Reading;

static void take_header(RowSink *sink, Bytes text)
{
    SharedListing *listing = OWNER_OF(sink, Reading, sink)->listing;
    buffer_add(&listing->text, text);
    listing->header_size = listing->text.size;
}

static bool is_open(const Visibility *visibility, Bytes queue)
{
    for (size_t i = 0; i < visibility->open_queues.count; i++)
        if (bytes_is(queue, visibility->open_queues.items[i]))
            return true;
    return false;
}

/* Anybody sees a job that waits in several queues, if one of them is open. */
static bool is_restricted(const Visibility *visibility, Bytes queues)
{
    for (Bytes queue; bytes_take_field(&queues, ',', &queue);)
        if (is_open(visibility, queue))
            return false;
    return visibility->has_queues;
}

static void take_row(RowSink *sink, Bytes owner, Bytes queues, Bytes text)
{
    const Reading *reading = OWNER_OF(sink, Reading, sink);
    SharedListing *listing = reading->listing;
    buffer_add(&listing->text, text);
    listing->rows = make_room(listing->rows, listing->count, &listing->capacity, sizeof *listing->rows);
    listing->rows[listing->count++] = (ListedRow){bytes_hash(owner, 0), (uint32_t)listing->text.size,
                                                  is_restricted(reading->source->visibility, queues)};
    /* The rows may have the account's name cut short, and marked so. */
    Bytes stem = bytes_head(owner, bytes_find(owner, "*"));
    listing->shows_other_accounts |=
        !bytes_equal(stem, bytes_head(bytes_of(reading->source->account), stem.size));
}

/* Ends the output at the limit, so that a wide format costs no more than that. */
static Bytes more_within_limit(void *source)
{
    Reading *reading = source;
    Bytes chunk = reading->output->more(reading->output->source);
    reading->size += chunk.size;
    return reading->size > SITE_ANSWER_BYTES ? (Bytes){0} : chunk;
}

static Ending end_within_limit(void *source)
{
    const Reading *reading = source;
    return reading->size > SITE_ANSWER_BYTES ? (Ending){.status = -1} : reader_finish(reading->output);
}

bool listing_read(SharedListing *listing, const ListingSource *source, Reader *reader)
{
    Reading reading = {{take_header, take_row}, listing, source, reader, 0};
    Reader limited = {.more = more_within_limit, .end = end_within_limit, .source = &reading};
    bool is_understood =
        !source->lists_jobs || source->sharing->cut(source->command, &limited, &reading.sink);
    for (Bytes line; !source->lists_jobs && reader_line(&limited, &line);)
        take_header(&reading.sink, line);
    Ending ending = reader_finish(&limited);
    reader_release(&limited);
    return is_understood && ending.status == 0 && !ending.errors.size;
}

size_t listing_bytes(const SharedListing *listing)
{
    return listing->text.size + listing->count * sizeof *listing->rows;
}

void listing_release(SharedListing *listing)
{
    buffer_release(&listing->text);
    free(listing->rows);
    *listing = (SharedListing){0};
}

const char *listing_permit(const Viewer *viewer, SharedCall *call)
{
    if (call->rows == ROWS_OF_EVERYBODY && viewer->visibility->private_jobs) {
        call->rows = ROWS_OF_ONE_USER;
        call->user = viewer->user;
    }
    bool is_own = call->rows == ROWS_OF_ONE_USER && strcmp(call->user, viewer->user) == 0;
    if (call->rows != ROWS_NONE && !is_own && (!viewer->public_jobs || viewer->visibility->private_jobs))
        return "other users' jobs are not public";
    if (call->rows == ROWS_OF_ONE_USER && call->longest_owner && strlen(call->user) > call->longest_owner)
        return "the user's name is too long for this table";
    return NULL;
}

static uint64_t hash_of(const Visibility *visibility)
{
    uint64_t hash = visibility->private_jobs + 2 * visibility->hides_some_queue;
    for (size_t i = 0; i < visibility->open_queues.count; i++)
        hash = bytes_hash(bytes_of(visibility->open_queues.items[i]), hash);
    return hash;
}

typedef struct {
    size_t chosen;
    size_t of_others; /* chosen or not */
    bool has_restricted;
} Tally;

static Tally add_rows(const SharedListing *listing, const Viewer *viewer, const SharedCall *call,
                      Buffer *answer)
{
    uint64_t own = bytes_hash(bytes_of(viewer->user), 0);
    uint64_t wanted = bytes_hash(bytes_of(call->user), 0);
    Tally tally = {0};
    size_t start = listing->header_size;
    for (size_t i = 0; i < listing->count; start = listing->rows[i++].end) {
        const ListedRow *row = &listing->rows[i];
        tally.of_others += row->owner != own;
        if (call->rows == ROWS_OF_ONE_USER && row->owner != wanted)
            continue;
        tally.chosen++;
        tally.has_restricted |= row->is_restricted;
        buffer_add(answer, (Bytes){listing->text.data + start, row->end - start});
    }
    return tally;
}

static const char *doubt_about(const SharedListing *listing, const Viewer *viewer, const SharedCall *call,
                               Tally tally)
{
    if (!listing->shows_other_accounts)
        return "the service sees no user's jobs";
    if (tally.has_restricted && !call->shows_all_queues)
        return "the listing has jobs in a restricted partition";
    /* A name without rows may be a number, a list, or nobody's. */
    bool is_other = call->rows == ROWS_OF_ONE_USER && strcmp(call->user, viewer->user) != 0;
    return !tally.chosen && (is_other || call->empty == EMPTY_IS_UNKNOWN) ? "the listing is empty" : NULL;
}

const char *listing_select(const SharedListing *listing, const Viewer *viewer, const SharedCall *call,
                           Buffer *answer, uint64_t *kind)
{
    *kind = hash_of(viewer->visibility);
    if (!call->omits_header)
        buffer_add(answer, bytes_head(buffer_bytes(&listing->text), listing->header_size));
    if (call->rows == ROWS_NONE)
        return NULL;
    Tally tally = add_rows(listing, viewer, call, answer);
    const char *doubt = doubt_about(listing, viewer, call, tally);
    if (doubt || (!tally.chosen && call->empty == EMPTY_IS_NOTHING))
        buffer_resize(answer, 0);
    *kind = number_hash((tally.chosen > 0) + 2 * (tally.of_others > 0), *kind);
    return doubt;
}
