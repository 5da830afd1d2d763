#include "proxy/http/routes/listing.h"

#include "common/limits.h"
#include "proxy/http/routes/job_json.h"

#include <inttypes.h>

/* A page ends here even before its limit, so that long names and lists of hosts cannot exhaust memory. */
#define LARGEST_PAGE (4 * MIB)

typedef struct {
    Buffer *json;
    size_t room;
    size_t count;
    const Dialect *next_dialect; /* NULL on the last page */
    JobKey next;
} Page;

static bool add_to_page(void *context, const Dialect *dialect, const JobInfo *job)
{
    Page *page = context;
    if (page->count == page->room || page->json->size > LARGEST_PAGE) {
        page->next_dialect = dialect;
        page->next = job->key;
        return false;
    }
    buffer_add_text(page->json, page->count++ ? ",\n{" : "\n{");
    add_job_members(page->json, dialect->name, job);
    buffer_add_char(page->json, '}');
    return true;
}

void add_job_list(Buffer *json, Store *store, const Sources *sources, const Selector *selector)
{
    Page page = {.json = json, .room = selector->limit ? selector->limit : USUAL_PAGE_JOBS};
    buffer_add_text(json, "\"jobs\":[");
    selector_each_job(selector, store, sources, add_to_page, &page);
    buffer_add_text(json, page.count ? "\n],\"next\":" : "],\"next\":");
    if (page.next_dialect)
        buffer_printf(json, "\"%s-%" PRIu64 "-%" PRId64 "\"", page.next_dialect->name, job_number(page.next),
                      page.next & JOB_SLOT_MASK);
    else
        buffer_add_text(json, "null");
}

static void add_count(void *counts, Bytes queue, JobState state, size_t count)
{
    (void)queue;
    ((size_t *)counts)[state] += count;
}

void count_jobs(Store *store, const Sources *sources, size_t counts[JOB_STATE_COUNT])
{
    for (size_t i = 0; i < sources->count; i++)
        store_each_count(store, sources->items[i].id, add_count, counts);
}
