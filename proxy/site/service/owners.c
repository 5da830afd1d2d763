/* A diff's line is "KEY STATE OWNER". */
#include "proxy/site/service/owners.h"

#include "common/memory.h"
#include "proxy/cache/run/site_wire.h"

#include <stdlib.h>

#define RESET_LINE "reset\n"
enum { REMOVED = 99 };

void state_diff_reset(Buffer *diff)
{
    buffer_set(diff, bytes_of(RESET_LINE));
}

bool state_diff_resets(Bytes diff)
{
    return bytes_starts(diff, RESET_LINE);
}

static void add_line(Buffer *diff, Bytes owner, JobKey key, unsigned state)
{
    if (!owner.size || key < 0 || memchr(owner.data, '\n', owner.size) || memchr(owner.data, 0, owner.size))
        return;
    buffer_add_number(diff, (uint64_t)key);
    buffer_add_char(diff, ' ');
    buffer_add_number(diff, state);
    buffer_add_char(diff, ' ');
    buffer_add(diff, owner);
    buffer_add_char(diff, '\n');
}

void state_diff_set(Buffer *diff, Bytes owner, JobKey key, JobState state)
{
    add_line(diff, owner, key, state);
}

void state_diff_remove(Buffer *diff, Bytes owner, JobKey key)
{
    add_line(diff, owner, key, REMOVED);
}

static Owner *owner_named(Owners *owners, Bytes name)
{
    uint64_t *place = numbers_put(&owners->by_name, bytes_hash(name, 0));
    if (!*place) {
        owners->items = make_room(owners->items, owners->count, &owners->capacity, sizeof *owners->items);
        owners->items[owners->count++] = (Owner){.name = bytes_copy(name)};
        *place = owners->count;
    }
    return &owners->items[*place - 1];
}

static size_t position_of(const Owner *owner, JobKey key)
{
    size_t low = 0;
    for (size_t high = owner->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (owner->jobs[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `sign` is 1 or -1. */
static void count_job(Owners *owners, Owner *owner, OwnedJob job, int sign)
{
    uint64_t hash = number_hash((uint64_t)job.key, bytes_hash(bytes_of(owner->name), job.state));
    size_t live = job_state_is_final(job.state) ? 0 : (size_t)sign;
    owner->version += (uint64_t)sign * hash;
    owners->version += (uint64_t)sign * hash;
    owner->live += live;
    owners->live += live;
    owners->jobs += (size_t)sign;
}

static void change_job(Owners *owners, Owner *owner, JobKey key, uint64_t state, Moment now)
{
    size_t at = position_of(owner, key);
    bool was_there = at < owner->count && owner->jobs[at].key == key;
    owner->jobs = make_room(owner->jobs, owner->count, &owner->capacity, sizeof *owner->jobs);
    OwnedJob *job = &owner->jobs[at];
    if (state == REMOVED ? was_there && !job_state_is_final(job->state) : !was_there || job->state != state)
        owner->changed = now;
    if (was_there)
        count_job(owners, owner, *job, -1);
    if (state == REMOVED) {
        if (was_there)
            memmove(job, job + 1, (--owner->count - at) * sizeof *job);
        return;
    }
    if (!was_there)
        memmove(job + 1, job, (owner->count++ - at) * sizeof *job);
    *job = (OwnedJob){key, (JobState)state};
    count_job(owners, owner, *job, 1);
}

bool owners_apply(Owners *owners, Bytes diff)
{
    Moment now = clock_now();
    if (bytes_take_prefix(&diff, RESET_LINE))
        owners_release(owners);
    for (Bytes line; bytes_take_field(&diff, '\n', &line);) {
        uint64_t key;
        uint64_t state;
        if (!site_take_number(&line, &key) || key > INT64_MAX || !site_take_number(&line, &state) ||
            (state >= JOB_STATE_COUNT && state != REMOVED))
            return false;
        change_job(owners, owner_named(owners, line), (JobKey)key, state, now);
    }
    return true;
}

void owners_dump(const Owners *owners, Buffer *diff)
{
    state_diff_reset(diff);
    for (size_t i = 0; i < owners->count; i++) {
        const Owner *owner = &owners->items[i];
        for (size_t j = 0; j < owner->count; j++)
            state_diff_set(diff, bytes_of(owner->name), owner->jobs[j].key, owner->jobs[j].state);
    }
}

const Owner *owners_find(const Owners *owners, const char *name)
{
    static const Owner NOBODY = {0};
    const uint64_t *place = numbers_find(&owners->by_name, bytes_hash(bytes_of(name), 0));
    return place && strcmp(owners->items[*place - 1].name, name) == 0 ? &owners->items[*place - 1] : &NOBODY;
}

size_t owners_jobs_of_others(const Owners *owners, const char *name)
{
    return owners->jobs - owners_find(owners, name)->count;
}

void owners_release(Owners *owners)
{
    for (size_t i = 0; i < owners->count; i++) {
        free(owners->items[i].name);
        free(owners->items[i].jobs);
    }
    free(owners->items);
    numbers_release(&owners->by_name);
    *owners = (Owners){0};
}
