#include "proxy/cache/fetch/view.h"

#include "common/memory.h"

#include <stdlib.h>

enum { MOST_WISHES = 4 * LIMIT_IDS_PER_CALL };

static void view_release(View *view)
{
    if (!view)
        return;
    buffer_release(&view->command);
    keys_release(&view->wishes);
    demand_release(&view->demand);
    free(view);
}

void views_release(Views *views)
{
    for (size_t i = 0; i < LIMIT_VIEWS; i++)
        view_release(views->items[i]);
}

View *views_find(const Views *views, uint64_t id)
{
    for (size_t i = 0; i < LIMIT_VIEWS && views->items[i]; i++)
        if (views->items[i]->entry.id == id)
            return views->items[i];
    return NULL;
}

static View **spare_place(Views *views)
{
    View **spare = NULL;
    for (View **place = views->items; place < views->items + LIMIT_VIEWS; place++) {
        if (!*place)
            return place;
        if (entry_is_idle(&(*place)->entry) && (!spare || (*place)->used < (*spare)->used))
            spare = place;
    }
    return spare;
}

View *views_add(Views *views, Store *store, const Request *request)
{
    View **place = spare_place(views);
    if (!place)
        return NULL;
    view_release(*place);
    View *view = *place = allocate(sizeof *view);
    view->entry.id = request->view_id;
    view->jobs_per_id = 1;
    describe_command(&view->command, request->wire.command, (const char *const *)request->call.view.items,
                     request->call.view.count);
    trust_load(&view->trust, store, request->view_id);
    return view;
}

void view_wish(View *view, const Call *call)
{
    if (call->scope == SCOPE_USER)
        return;
    if (view->wishes.count > MOST_WISHES) {
        keys_sort(&view->wishes);
        view->wishes.count = view->wishes.count > MOST_WISHES / 2 ? 0 : view->wishes.count;
    }
    for (size_t i = 0; i < call->operand_count; i++)
        keys_add(&view->wishes, call->operands[i].key);
}

const char *view_problem(const View *view, Moment now)
{
    if (trust_is_rejected(&view->trust))
        return view->trust.reason;
    bool is_doubtful = entry_is_failing(&view->entry, now) && view->entry.failure == VERDICT_DOUBTFUL;
    return is_doubtful ? "its bulk command gave nothing that could be cut; the log has the cause" : NULL;
}
