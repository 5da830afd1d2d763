#include "proxy/http/routes/listing.h"

#include "common/limits.h"
#include "proxy/http/routes/job_json.h"
#include "shims/commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A page ends here even before its limit, so that long names and lists of hosts cannot exhaust memory. */
#define LARGEST_PAGE (4 * MIB)

typedef struct {
    Buffer *json;
    const Dialect *dialect;
    size_t room;
    size_t count;
    JobKey next;
} Page;

/* A script passes on what its submit printed, such as the 12.1-10:1 of `qsub -terse`. */
JobKey key_of_id(const Dialect *dialect, Bytes id)
{
    JobKey key = dialect->parse_id(id);
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; key == JOB_NONE && command->name; command++) {
        if (command->role != ROLE_SUBMIT || strcmp(command->dialect, dialect->name) != 0)
            continue;
        Buffer line = {0};
        JobKeys submitted = {0};
        buffer_printf(&line, "%.*s\n", BYTES_ARG(id));
        dialect->submitted_jobs(command->name, buffer_bytes(&line), &submitted);
        key = submitted.count == 1 ? submitted.items[0] : JOB_NONE;
        keys_release(&submitted);
        buffer_release(&line);
    }
    return key;
}

bool is_job_id(const Sources *sources, Bytes id)
{
    for (size_t i = 0; i < sources->count; i++)
        if (key_of_id(sources->items[i].dialect, id) != JOB_NONE)
            return true;
    return false;
}

static bool add_to_page(void *context, const JobInfo *job)
{
    Page *page = context;
    if (page->count == page->room || page->json->size > LARGEST_PAGE) {
        page->next = job->key;
        return false;
    }
    buffer_add_text(page->json, page->count++ ? ",\n{" : "\n{");
    add_job_members(page->json, page->dialect->name, job);
    buffer_add_char(page->json, '}');
    return true;
}

static bool is_before(const Dialect *a, const Dialect *b)
{
    for (const Dialect *const *dialect = DIALECTS; b && *dialect != b; dialect++)
        if (*dialect == a)
            return true;
    return false;
}

/* False if no job of this scheduler can match. */
static bool make_filter(const Selector *selector, const Dialect *dialect, JobFilter *filter)
{
    *filter = (JobFilter){ALL_KEYS, selector->states, buffer_bytes(&selector->queue),
                          buffer_bytes(&selector->name)};
    if (selector->id.size) {
        JobKey key = key_of_id(dialect, buffer_bytes(&selector->id));
        if (key == JOB_NONE)
            return false;
        filter->keys = keys_meant_by(key);
    }
    if (dialect == selector->cursor_dialect && selector->cursor_key > filter->keys.first)
        filter->keys.first = selector->cursor_key;
    return !is_before(dialect, selector->cursor_dialect);
}

void add_job_list(Buffer *json, Store *store, const Sources *sources, const Selector *selector)
{
    Page page = {.json = json, .room = selector->limit ? selector->limit : USUAL_PAGE_JOBS, .next = JOB_NONE};
    buffer_add_text(json, "\"jobs\":[");
    for (size_t i = 0; i < sources->count && page.next == JOB_NONE; i++) {
        JobFilter filter;
        page.dialect = sources->items[i].dialect;
        if (make_filter(selector, page.dialect, &filter))
            store_each_job(store, sources->items[i].id, &filter, add_to_page, &page);
    }
    buffer_add_text(json, page.count ? "\n],\"next\":" : "],\"next\":");
    if (page.next == JOB_NONE)
        buffer_add_text(json, "null");
    else
        buffer_printf(json, "\"%s-%" PRIu64 "-%" PRId64 "\"", page.dialect->name, job_number(page.next),
                      page.next & JOB_SLOT_MASK);
}

static bool add_alone(void *context, const JobInfo *job)
{
    const Page *page = context;
    add_job_members(page->json, page->dialect->name, job);
    return false;
}

static bool note_any(void *found, const JobInfo *job)
{
    (void)job;
    *(bool *)found = true;
    return false;
}

OneJob add_one_job(Buffer *json, Store *store, const Sources *sources, Bytes id)
{
    bool has_tasks = false;
    for (const Source *source = sources->items; source < sources->items + sources->count; source++) {
        JobKey key = key_of_id(source->dialect, id);
        if (key == JOB_NONE)
            continue;
        if (store_find_job(store, source->id, key, add_alone,
                           &(Page){.json = json, .dialect = source->dialect}))
            return ONE_JOB_FOUND;
        store_each_job(store, source->id, &(JobFilter){.keys = keys_meant_by(key)}, note_any, &has_tasks);
    }
    return has_tasks ? ONE_JOB_IS_ARRAY : ONE_JOB_MISSING;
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

static json_t *new_group(json_t *queue)
{
    json_t *states = json_object();
    for (JobState state = 0; state < (JobState)JOB_STATE_COUNT; state++)
        json_object_set_new(states, job_state_name(state), json_integer(0));
    return json_pack("{s:o*, s:i, s:o}", "queue", queue, "total", 0, "states", states);
}

static void raise_member(json_t *object, const char *name, size_t count)
{
    json_t *member = json_object_get(object, name);
    json_integer_set(member, json_integer_value(member) + (json_int_t)count);
}

static void add_to_group(json_t *group, JobState state, size_t count)
{
    raise_member(group, "total", count);
    raise_member(json_object_get(group, "states"), job_state_name(state), count);
}

static void add_to_summary(void *summary, Bytes queue, JobState state, size_t count)
{
    json_t *queues = json_object_get(summary, "queues");
    json_t *name = queue.size ? json_text(queue) : json_null();
    size_t place = json_array_size(queues);
    while (place > 0 && !json_equal(json_object_get(json_array_get(queues, place - 1), "queue"), name))
        place--;
    if (place == 0) {
        json_array_append_new(queues, new_group(json_incref(name)));
        place = json_array_size(queues);
    }
    json_decref(name);
    add_to_group(json_array_get(queues, place - 1), state, count);
    add_to_group(summary, state, count);
}

void add_summary(Buffer *json, Store *store, const Sources *sources)
{
    json_t *summary = new_group(NULL);
    json_object_set_new(summary, "queues", json_array());
    for (size_t i = 0; i < sources->count; i++)
        store_each_count(store, sources->items[i].id, add_to_summary, summary);
    char *members = json_dumps(summary, JSON_COMPACT | JSON_EMBED);
    buffer_add_text(json, members ? members : "");
    free(members);
    json_decref(summary);
}
