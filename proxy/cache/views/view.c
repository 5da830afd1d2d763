#include "proxy/cache/views/view.h"

#include "common/memory.h"
#include "proxy/cache/core.h"
#include "proxy/cache/validity.h"
#include "proxy/cache/views/demand.h"

#include <stdlib.h>

void views_open(Views *views)
{
    *views = (Views){.asked = asked_open()};
}

static void view_release(View *view)
{
    if (!view)
        return;
    buffer_release(&view->command);
    keys_release(&view->wishes);
    numbers_release(&view->misses.calls);
    free(view);
}

void views_release(Views *views)
{
    for (size_t i = 0; i < LIMIT_VIEWS; i++)
        view_release(views->items[i]);
    asked_close(views->asked);
}

static View *view_open(const Caller *caller)
{
    const Request *request = caller->request;
    View *view = allocate(sizeof *view);
    view->subject.id = request->view_id;
    describe_command(&view->command, request->wire.command, (const char *const *)request->call.view.items,
                     request->call.view.count);
    if (!trust_load(&view->trust, caller->cache->store, request->view_id))
        view->only_call = request->whole_id;
    demand_wish(view, &request->call);
    return view;
}

/* The place of the view, or else a free one, or that of the idle view that was used longest ago. */
static View **place_for(Views *views, uint64_t id)
{
    View **spare = NULL;
    for (View **place = views->items; place < views->items + LIMIT_VIEWS; place++) {
        const View *view = *place;
        if (!view || view->subject.id == id)
            return place;
        if (!view->subject.query && !view->subject.waiters.count && (!spare || view->used < (*spare)->used))
            spare = place;
    }
    return spare;
}

/* A call that is the only one of its view gains nothing from slicing. */
View *view_of(const Caller *caller)
{
    const Request *request = caller->request;
    Views *views = &caller->cache->views;
    View **place = request->call.operand_count ? place_for(views, request->view_id) : NULL;
    if (!place)
        return NULL;
    if (!*place || (*place)->subject.id != request->view_id) {
        view_release(*place);
        *place = view_open(caller);
    }
    View *view = *place;
    view->used = caller->arrived;
    asked_advance(views->asked, &request->settings, caller->arrived);
    for (size_t i = 0; i < request->call.operand_count; i++)
        asked_note(views->asked, request->view_id, request->call.operands[i].key);
    demand_note_call(view, caller);
    if (view->only_call != request->whole_id)
        view->only_call = 0;
    return view->only_call || trust_is_rejected(&view->trust) ? NULL : view;
}

/* The last piece about a job tells how it stands. */
static Lacks lacks_for_pieces(const Caller *caller, const Selected *pieces, size_t count, JobKey job,
                              Moment stamp)
{
    Lacks lacks = 0;
    bool all_ended = true;
    for (size_t i = 0; i < count; i++) {
        const Piece *piece = &pieces[i].piece;
        if (i + 1 < count && pieces[i + 1].piece.job == piece->job)
            continue;
        all_ended = all_ended && piece->ended;
        if (piece->job != job)
            lacks |= lacks_for_job(caller, piece->job, piece->ended ? SHOWN_ENDED : SHOWN_LIVE, stamp);
        if (piece->alias)
            lacks |= lacks_for_job(caller, piece->alias, SHOWN_ENDED, stamp);
    }
    return lacks | lacks_for_job(caller, job,
                                 !count      ? SHOWN_ABSENT
                                 : all_ended ? SHOWN_ENDED
                                             : SHOWN_LIVE,
                                 stamp);
}

static void judge_slice(const View *view, const Caller *caller, const Slice *slice, Draft *draft)
{
    const Call *call = &caller->request->call;
    const Selection *selection = &slice->selection;
    draft->stamp = MOMENT_NEVER_DUE;
    for (size_t i = 0, end = 0; i < call->operand_count; i++) {
        size_t first = end;
        Lifetime lifetime = KEEP_USUAL;
        for (; end < selection->count && selection->pieces[end].operand == i; end++)
            if (selection->pieces[end].piece.lifetime > lifetime)
                lifetime = selection->pieces[end].piece.lifetime;
        Moment stamp = slice->stamps[i];
        draft->stamp = earlier_of(draft->stamp, stamp);
        draft->lacks |= lacks_by_age(caller, &view->subject, stamp, lifetime) |
                        lacks_for_pieces(caller, end > first ? selection->pieces + first : NULL, end - first,
                                         call->operands[i].job, stamp);
    }
}

static void assemble_draft(const View *view, const Caller *caller, Slice *slice, Draft *draft)
{
    Answer *answer = &draft->answer;
    Case met;
    answer->streams = request_streams(caller->request);
    if (trust_assemble(&view->trust, caller->request, slice, answer, &met) != ASSEMBLED)
        draft->lacks |= LACKS_SLICE;
    else if (!trust_covers(&view->trust, &met))
        draft->lacks |= LACKS_TRUST;
    if (answer->streams != STREAMS_APART && answer->out.size && answer->err.size) {
        buffer_set(&answer->out, answer_mixed(answer));
        buffer_release(&answer->err);
    }
}

Draft view_draft(View *view, Caller *caller)
{
    static const Lacks LACKS_BY_STATE[] = {
        [SLICE_SCATTERED] = LACKS_NEWS, [SLICE_UNCOVERED] = LACKS_COVER, [SLICE_IMPOSSIBLE] = LACKS_SLICE};
    Slice slice = slice_gather(caller->cache->store, &caller->cache->notes, caller->request);
    view->swept = slice.view.swept;
    view->size = slice.view.size;
    view->records = slice.view.records;
    caller->is_unexplained = slice.is_unexplained;
    Draft draft = {.lacks = LACKS_BY_STATE[slice.state]};
    if (slice.state == SLICE_COMPLETE) {
        judge_slice(view, caller, &slice, &draft);
        assemble_draft(view, caller, &slice, &draft);
    }
    slice_release(&slice);
    return draft;
}

static const char *reason_of(const View *view)
{
    if (trust_is_rejected(&view->trust))
        return view->trust.reason;
    bool is_doubtful = subject_is_failing(&view->subject) && view->subject.failure == VERDICT_DOUBTFUL;
    return is_doubtful ? "its bulk command gave nothing that could be cut; the log has the cause" : NULL;
}

void cache_each_format(const Cache *cache, void (*visit)(void *context, const FormatReport *view),
                       void *context)
{
    for (size_t i = 0; i < LIMIT_VIEWS && cache->views.items[i]; i++) {
        const View *view = cache->views.items[i];
        const char *reason = reason_of(view);
        visit(context, &(FormatReport){buffer_text(&view->command), reason, !reason && view->trust.case_count,
                                       view->size});
    }
}
