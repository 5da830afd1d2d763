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

const char *job_outcome_name(JobOutcome outcome)
{
    static const char *const names[JOB_OUTCOME_COUNT] = {NULL,        "success",      "exit",
                                                         "signal",    "timeout",      "out_of_memory",
                                                         "cancelled", "node_failure", "not_started"};
    return (size_t)outcome < COUNT_OF(names) ? names[outcome] : NULL;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t span(Bytes text, const char *characters)
{
    size_t size = 0;
    while (size < text.size && text.data[size] && strchr(characters, text.data[size]))
        size++;
    return size;
}

static bool is_in_word(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Of a hash or UUID at the start of `text`, or 0. */
static size_t hash_size(Bytes text)
{
    enum { SHORTEST_HASH = 8, UUID_SIZE = 36 };
    static const char HEXADECIMAL[] = "0123456789abcdef";
    size_t size = span(text, HEXADECIMAL);
    if (size < SHORTEST_HASH)
        return 0;
    if (size == SHORTEST_HASH && span(text, "0123456789abcdef-") >= UUID_SIZE)
        size = UUID_SIZE;
    return size < text.size && is_in_word(text.data[size]) ? 0 : size;
}

/* Varying parts with only a separator between them are one, as in a date. */
static void add_star(Buffer *step)
{
    if (step->size >= 2 && step->data[step->size - 2] == '*' && strchr("-_.:", step->data[step->size - 1]))
        buffer_resize(step, step->size - 1);
    else if (!step->size || step->data[step->size - 1] != '*')
        buffer_add_char(step, '*');
}

void job_step(Bytes name, Buffer *step)
{
    buffer_resize(step, 0);
    for (size_t at = 0; at < name.size;) {
        Bytes rest = bytes_after(name, at);
        if (at && rest.data[0] == '(') {
            buffer_add_text(step, "(*)");
            return;
        }
        size_t varying = at && is_in_word(name.data[at - 1]) ? 0 : hash_size(rest);
        if (!varying && is_digit(rest.data[0]))
            varying = span(rest, "0123456789");
        if (varying)
            add_star(step);
        else
            buffer_add_char(step, rest.data[0]);
        at += varying ? varying : 1;
    }
}
