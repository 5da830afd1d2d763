#include "proxy/cache/fetch/verify.h"

#include "common/log.h"
#include "proxy/cache/fetch/bulk.h"
#include "proxy/cache/fetch/compare.h"
#include "proxy/cache/fetch/whole.h"

/* A job may change during one check. If all do, the format has something that we do not know to tick. */
enum { MOST_UNDECIDED = 3 };

typedef enum { AGREES, DIFFERS, UNDECIDED, NOTHING_TO_CHECK } Finding;

typedef struct {
    ClusterTask base;
    const RecentIds *recent_ids;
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
    Task *task = &check->base.task;
    const Request *request = task->requester.request;
    store_begin_reading(task->store);
    Slice slice = slice_gather(task->store, &(Invalidations){0}, request);
    Answer answer = {.streams = request_streams(request) == STREAMS_APART ? STREAMS_APART : STREAMS_ONE_FILE};
    Finding finding = NOTHING_TO_CHECK;
    if (task_end_transaction(task) && slice.state == SLICE_COMPLETE &&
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
    Task *task = &check->base.task;
    check->fetched = (Fetched){0};
    whole_fetch(&check->base,
                (WholeWishes){.in_memory = LIMIT_SLICE_BYTES,
                              .with_mixed = request_streams(task->requester.request) != STREAMS_APART},
                &check->fetched);
    task->verdict = check->fetched.verdict == VERDICT_FAILED ? VERDICT_FAILED : VERDICT_DATA;
    return task->verdict == VERDICT_DATA;
}

/* A sweep, since a bulk command for only these jobs would hide what the others do to the layout. */
static Finding look_again(Check *check)
{
    Task *task = &check->base.task;
    bulk_fetch(&check->base, &(BulkOrder){.recent_ids = check->recent_ids, .sweeps = true});
    Finding finding = task->verdict == VERDICT_DATA ? compare_slice(check) : NOTHING_TO_CHECK;
    if (finding != DIFFERS)
        return finding;
    Whole first = check->fetched.whole;
    finding = fetch_real(check) ? compare_slice(check) : NOTHING_TO_CHECK;
    Buffer between = {0};
    if (finding == DIFFERS &&
        compare_with_real(task->requester.request, &check->fetched.whole, &first, &between) != AGREES)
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
    const WireRequest *wire = &check->base.task.requester.request->wire;
    describe_command(&command, wire->command, wire->args, wire->arg_count);
    log_line("caching calls like `%s` whole for an hour: %s", buffer_text(&command), reason);
    trust_reject(&check->trust, reason);
    buffer_release(&command);
}

static void work(Task *task)
{
    Check *check = (Check *)task;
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
    task_begin_writing(task);
    trust_store(&check->trust, task->store, task->requester.request->view_id);
    task_end_transaction(task);
}

static void finish(Task *task)
{
    Check *check = (Check *)task;
    View *view = (View *)task->entry;
    view->trust = check->trust;
    view->undecided = check->undecided % MOST_UNDECIDED;
    whole_conclude(&check->base, &check->fetched);
}

static void release(Task *task)
{
    Check *check = (Check *)task;
    whole_release(&check->fetched.whole);
    buffer_release(&check->difference);
}

void verify_start(Cluster *cluster, View *view, const Requester *requester)
{
    static const TaskKind KIND = {.size = sizeof(Check),
                                  .uses_store = true,
                                  .is_shared = true,
                                  .work = work,
                                  .finish = finish,
                                  .release = release};
    Check *check =
        (Check *)cluster_add_task(cluster, &KIND, lane_for(requester->request), &view->entry, requester);
    check->recent_ids = cluster->fetcher->recent_ids;
    check->trust = view->trust;
    check->undecided = view->undecided;
}
