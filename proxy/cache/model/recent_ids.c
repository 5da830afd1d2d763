#include "proxy/cache/model/recent_ids.h"

#include "common/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORD_BITS = 32, WORDS = 1 << 18, HALVES = 2, INTERVALS_REMEMBERED = 4, TASK_STRIDE = 1000003 };

struct RecentIds {
    Moment started; /* the newer half */
    unsigned turns;
    atomic_uint_least32_t words[HALVES][WORDS];
};

RecentIds *recent_ids_open(void)
{
    RecentIds *recent = allocate(sizeof *recent);
    recent->started = clock_now();
    return recent;
}

void recent_ids_close(RecentIds *recent)
{
    free(recent);
}

unsigned recent_ids_advance(RecentIds *recent, Duration interval, Moment now)
{
    if (now - recent->started < later_of(10 * MINUTE, INTERVALS_REMEMBERED * interval))
        return recent->turns;
    atomic_uint_least32_t *older = recent->words[++recent->turns % HALVES];
    /* Pages that were never written take no memory. */
    for (size_t i = 0; i < WORDS; i++)
        if (older[i])
            older[i] = 0;
    recent->started = now;
    return recent->turns;
}

/* Neighbouring jobs get neighbouring bits, and so do an array's tasks. */
static size_t bit_of(uint64_t view, JobKey key)
{
    uint64_t place = job_is_task(key) ? job_number(key) * TASK_STRIDE + job_task_index(key) : job_number(key);
    return (size_t)((place + view) % ((uint64_t)WORDS * WORD_BITS));
}

bool recent_ids_note(RecentIds *recent, uint64_t view, JobKey key)
{
    size_t bit = bit_of(view, key);
    uint32_t mask = UINT32_C(1) << bit % WORD_BITS;
    return !(atomic_fetch_or(&recent->words[recent->turns % HALVES][bit / WORD_BITS], mask) & mask);
}

bool recent_ids_has(const RecentIds *recent, uint64_t view, JobKey key)
{
    size_t bit = bit_of(view, key);
    return (recent->words[0][bit / WORD_BITS] | recent->words[1][bit / WORD_BITS]) >> bit % WORD_BITS & 1;
}
