#include "proxy/cache/views/check.h"

#include "common/log.h"
#include "proxy/cache/fetch.h"
#include "proxy/cache/views/bulk.h"
#include "proxy/cache/views/compare.h"

/* A job may change during one check. If all do, the format has something that we do not know to tick. */
enum { MOST_UNDECIDED = 3 };

typedef enum { AGREES, DIFFERS, UNDECIDED, NOTHING_TO_CHECK } Finding;

typedef struct {
    Query query;
    View *view; /* for the loop alone */
    Trust trust;
    unsigned undecided;
    Fetched fetched; /* the latest real answer */
    Case met;
    Buffer difference;
} Check;

static bool has_order(const Request *request, const Whole *real)
{
    return request_streams(request) != STREAMS_APART && real->out.size && real->err.size;
}

static Finding compare_with_real(const Request *request, const Whole *real, const Whole *other,
                                 Buffer *difference)
{
    buffer_resize(difference, 0);
    if (real->file_size)
        return UNDECIDED;
    if (!outputs_agree(request, buffer_bytes(&real->out), buffer_bytes(&other->out), difference) ||
        !outputs_agree(request, buffer_bytes(&real->err), buffer_bytes(&other->err), difference))
        return DIFFERS;
    if (real->status != other->status) {
        buffer_printf(difference, "the real command's exit status was %d, not %d", real->status,
                      other->status);
        return DIFFERS;
    }
    if (!has_order(request, real))
        return AGREES;
    if (!real->mixed.size || !other->mixed.size)
        return UNDECIDED;
    return outputs_agree(request, buffer_bytes(&real->mixed), buffer_bytes(&other->mixed), difference)
               ? AGREES
               : DIFFERS;
}

/* The real command ran with a pipe, also for a caller at a terminal. */
static Finding compare_slice(Check *check)
{
    Query *query = &check->query;
    const Request *request = query->request;
    store_begin_reading(query->store);
    Slice slice = slice_gather(query->store, &(Notes){0}, request);
    Answer answer = {.streams = request_streams(request) == STREAMS_APART ? STREAMS_APART : STREAMS_ONE_FILE};
    Finding finding = NOTHING_TO_CHECK;
    if (query_end_transaction(query) && slice.state == SLICE_COMPLETE &&
        trust_assemble(&check->trust, request, &slice, &answer, &check->met) == ASSEMBLED) {
        answer_flush(&answer);
        Whole sliced = {.status = answer.status, .out = answer.out, .err = answer.err, .mixed = answer.mixed};
        finding = compare_with_real(request, &check->fetched.whole, &sliced, &check->difference);
    }
    answer_release(&answer);
    slice_release(&slice);
    return finding;
}

static bool fetch_real(Check *check)
{
    Query *query = &check->query;
    check->fetched = (Fetched){0};
    fetch_whole(query, (FetchWishes){LIMIT_SLICE_BYTES, request_streams(query->request) != STREAMS_APART},
                &check->fetched);
    query->verdict = check->fetched.verdict == VERDICT_FAILED ? VERDICT_FAILED : VERDICT_DATA;
    return query->verdict == VERDICT_DATA;
}

/* A sweep, since a bulk command for only these jobs would hide what the others do to the layout. */
static Finding look_again(Check *check)
{
    Query *query = &check->query;
    bulk_fetch(query, &(BulkOrder){.sweeps = true});
    Finding finding = query->verdict == VERDICT_DATA ? compare_slice(check) : NOTHING_TO_CHECK;
    if (finding != DIFFERS)
        return finding;
    Whole first = check->fetched.whole;
    finding = fetch_real(check) ? compare_slice(check) : NOTHING_TO_CHECK;
    Buffer between = {0};
    if (finding == DIFFERS &&
        compare_with_real(query->request, &check->fetched.whole, &first, &between) != AGREES)
        finding = UNDECIDED;
    buffer_release(&between);
    whole_release(&first);
    return finding;
}

static bool shows_a_job(const Whole *real)
{
    return real->presence.size &&
           (real->presence.data[0] == SHOWN_LIVE || real->presence.data[0] == SHOWN_ENDED);
}

static void reject(Check *check, const char *reason)
{
    Buffer command = {0};
    const WireRequest *wire = &check->query.request->wire;
    describe_command(&command, wire->command, wire->args, wire->arg_count);
    log_line("caching calls like `%s` whole for an hour: %s", buffer_text(&command), reason);
    trust_reject(&check->trust, reason);
    buffer_release(&command);
}

static void work(Query *query)
{
    Check *check = (Check *)query;
    const Whole *real = &check->fetched.whole;
    Finding finding = fetch_real(check) ? compare_slice(check) : NOTHING_TO_CHECK;
    if (finding == DIFFERS)
        finding = look_again(check);
    if (finding == NOTHING_TO_CHECK)
        return;
    check->undecided = finding == UNDECIDED ? check->undecided + 1 : 0;
    if (finding == AGREES)
        trust_accept(&check->trust, &check->met);
    else if (finding == DIFFERS && (shows_a_job(real) || !trust_learn(&check->trust, &check->met, real)))
        reject(check, buffer_text(&check->difference));
    else if (check->undecided >= MOST_UNDECIDED)
        reject(check, "the real command's output differs from one call to the next");
    query_begin_writing(query);
    trust_store(&check->trust, query->store, query->request->view_id);
    query_end_transaction(query);
}

static void finish(Query *query)
{
    Check *check = (Check *)query;
    check->view->trust = check->trust;
    check->view->undecided = check->undecided % MOST_UNDECIDED;
    fetch_hand_over(query, &check->fetched);
}

static void release(Query *query)
{
    Check *check = (Check *)query;
    whole_release(&check->fetched.whole);
    buffer_release(&check->difference);
}

void check_start(View *view, const Caller *caller)
{
    static const TaskKind KIND = {
        .size = sizeof(Check), .uses_store = true, .work = work, .finish = finish, .release = release};
    Request *request = caller->request;
    Check *check = (Check *)query_start(caller->cache, &KIND, request, &view->subject,
                                        request->call.reads_files ? COST_FILES : COST_TOKEN, RANK_BULK);
    check->view = view;
    check->trust = view->trust;
    check->undecided = view->undecided;
}
