#include "proxy/cache/views/asked.h"

#include "common/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORD_BITS = 32, WORDS = 1 << 18, GENERATIONS = 2, ROUNDS_REMEMBERED = 4 };

struct Asked {
    Moment started;    /* the current generation */
    atomic_uint turns; /* before the first, jobs may have been asked of an earlier proxy */
    atomic_uint_least32_t words[GENERATIONS][WORDS];
};

Asked *asked_open(void)
{
    Asked *asked = allocate(sizeof *asked);
    asked->started = clock_now();
    return asked;
}

void asked_close(Asked *asked)
{
    free(asked);
}

Duration asked_horizon(const Settings *settings)
{
    return later_of(10 * MINUTE, ROUNDS_REMEMBERED * settings->interval);
}

void asked_advance(Asked *asked, const Settings *settings, Moment now)
{
    if (now - asked->started < asked_horizon(settings))
        return;
    atomic_uint_least32_t *older = asked->words[(asked->turns + 1) % GENERATIONS];
    /* Pages that were never written take no memory. */
    for (size_t i = 0; i < WORDS; i++)
        if (older[i])
            older[i] = 0;
    asked->turns++;
    asked->started = now;
}

/* Neighbouring numbers get neighbouring bits. */
static size_t bit_of(uint64_t view, JobKey key)
{
    return (size_t)((job_number(key) + view) % ((uint64_t)WORDS * WORD_BITS));
}

void asked_note(Asked *asked, uint64_t view, JobKey key)
{
    size_t bit = bit_of(view, key);
    asked->words[asked->turns % GENERATIONS][bit / WORD_BITS] |= UINT32_C(1) << bit % WORD_BITS;
}

bool asked_lately(const Asked *asked, uint64_t view, JobKey key)
{
    size_t bit = bit_of(view, key);
    uint32_t word = asked->words[0][bit / WORD_BITS] | asked->words[1][bit / WORD_BITS];
    return !asked->turns || (word >> bit % WORD_BITS & 1);
}
