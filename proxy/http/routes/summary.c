#include "proxy/http/routes/summary.h"

#include "common/memory.h"
#include "common/table.h"
#include "proxy/http/core/json_text.h"

#include <stdlib.h>

typedef struct {
    Buffer name;
    size_t states[JOB_STATE_COUNT];
    size_t outcomes[JOB_OUTCOME_COUNT];
    size_t stuck;
} Group;

/* In the order in which they first came. */
typedef struct {
    Group *items;
    size_t count;
    size_t capacity;
    NumberTable places; /* by the name's hash, from 1 */
    Group all;
    Buffer step;
} Groups;

static Group *group_named(Groups *groups, Bytes name)
{
    uint64_t *place = numbers_put(&groups->places, bytes_hash(name, 0));
    if (!*place) {
        groups->items = make_room(groups->items, groups->count, &groups->capacity, sizeof(Group));
        groups->items[groups->count] = (Group){0};
        buffer_set(&groups->items[groups->count].name, name);
        *place = ++groups->count;
    }
    return &groups->items[*place - 1];
}

static void groups_release(Groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        buffer_release(&groups->items[i].name);
    free(groups->items);
    numbers_release(&groups->places);
    buffer_release(&groups->step);
}

static void add_count(Buffer *json, const char *name, size_t count)
{
    buffer_add_text(json, json->data[json->size - 1] == '{' ? "\"" : ",\"");
    buffer_add_text(json, name);
    buffer_add_text(json, "\":");
    buffer_add_number(json, count);
}

static void add_states(Buffer *json, const Group *group)
{
    size_t total = 0;
    for (size_t state = 0; state < JOB_STATE_COUNT; state++)
        total += group->states[state];
    add_count(json, "total", total);
    buffer_add_text(json, ",\"states\":{");
    for (size_t state = 0; state < JOB_STATE_COUNT; state++)
        add_count(json, job_state_name((JobState)state), group->states[state]);
    buffer_add_char(json, '}');
}

/* Leaves the group's object open. */
static void add_group(Buffer *json, const char *member, const Groups *groups, size_t index)
{
    const Group *group = &groups->items[index];
    buffer_printf(json, "%s{\"%s\":", index ? "," : "", member);
    if (group->name.size)
        add_json_string(json, buffer_bytes(&group->name));
    else
        buffer_add_text(json, "null");
    add_states(json, group);
}

static void count_in_queue(void *context, Bytes queue, JobState state, size_t count)
{
    Groups *queues = context;
    group_named(queues, queue)->states[state] += count;
    queues->all.states[state] += count;
}

void add_summary(Buffer *json, Store *store, const Sources *sources)
{
    Groups queues = {0};
    for (size_t i = 0; i < sources->count; i++) {
        store_each_count(store, sources->items[i].id, count_in_queue, &queues);
        queues.all.stuck += store_count_stuck(store, sources->items[i].id);
    }
    add_states(json, &queues.all);
    add_count(json, "stuck", queues.all.stuck);
    buffer_add_text(json, ",\"queues\":[");
    for (size_t i = 0; i < queues.count; i++) {
        add_group(json, "queue", &queues, i);
        buffer_add_char(json, '}');
    }
    buffer_add_char(json, ']');
    groups_release(&queues);
}

static bool count_in_step(void *context, const Dialect *dialect, const JobInfo *job)
{
    (void)dialect;
    Groups *steps = context;
    job_step(job->name, &steps->step);
    Bytes name = buffer_bytes(&steps->step);
    bool has_room = steps->count < MOST_STEPS || numbers_find(&steps->places, bytes_hash(name, 0));
    Group *step = group_named(steps, has_room ? name : bytes_of("*"));
    step->states[job->state]++;
    step->outcomes[job->outcome]++;
    step->stuck += job->stuck;
    return true;
}

static void add_outcomes(Buffer *json, const Group *group)
{
    buffer_add_text(json, ",\"outcomes\":{");
    for (size_t outcome = OUTCOME_SUCCESS; outcome < JOB_OUTCOME_COUNT; outcome++)
        if (group->outcomes[outcome])
            add_count(json, job_outcome_name((JobOutcome)outcome), group->outcomes[outcome]);
    buffer_add_char(json, '}');
}

void add_steps(Buffer *json, Store *store, const Sources *sources, const Selector *selector)
{
    Groups steps = {0};
    selector_each_job(selector, store, sources, count_in_step, &steps);
    buffer_add_text(json, "\"steps\":[");
    for (size_t i = 0; i < steps.count; i++) {
        add_group(json, "step", &steps, i);
        add_count(json, "stuck", steps.items[i].stuck);
        add_outcomes(json, &steps.items[i]);
        buffer_add_char(json, '}');
    }
    buffer_add_char(json, ']');
    groups_release(&steps);
}
