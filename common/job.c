#include "common/job.h"

#include "common/memory.h"

#include <stdlib.h>

void keys_add(JobKeys *keys, JobKey key)
{
    keys->items = make_room(keys->items, keys->count, &keys->capacity, sizeof *keys->items);
    keys->items[keys->count++] = key;
}

static int compare_keys(const void *a, const void *b)
{
    JobKey left = *(const JobKey *)a;
    JobKey right = *(const JobKey *)b;
    return (left > right) - (left < right);
}

void keys_sort(JobKeys *keys)
{
    size_t in_order = 1;
    while (in_order < keys->count && keys->items[in_order - 1] < keys->items[in_order])
        in_order++;
    if (in_order >= keys->count)
        return;
    qsort(keys->items, keys->count, sizeof *keys->items, compare_keys);
    size_t kept = 1;
    for (size_t i = 1; i < keys->count; i++)
        if (keys->items[i] != keys->items[kept - 1])
            keys->items[kept++] = keys->items[i];
    keys->count = kept;
}

size_t keys_position(const JobKeys *keys, JobKey key)
{
    size_t low = 0;
    size_t high = keys->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (keys->items[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < keys->count && keys->items[low] == key ? low : keys->count;
}

bool keys_has(const JobKeys *keys, JobKey key)
{
    return keys_position(keys, key) < keys->count;
}

void keys_release(JobKeys *keys)
{
    free(keys->items);
    *keys = (JobKeys){0};
}

const char *job_state_name(JobState state)
{
    static const char *const names[JOB_STATE_COUNT] = {"queued", "held",   "running", "suspended",
                                                       "done",   "failed", "ended"};
    return (size_t)state < COUNT_OF(names) ? names[state] : "ended";
}

bool job_state_is_final(JobState state)
{
    return state >= JOB_DONE;
}
