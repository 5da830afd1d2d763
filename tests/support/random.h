/* Seeded choices, the same on every machine. */
#ifndef QSHIELD_TESTS_RANDOM_H
#define QSHIELD_TESTS_RANDOM_H

#include "common/bytes.h"
#include "common/memory.h"

typedef struct {
    uint64_t state; /* start it at the seed */
} Random;

/* SplitMix64. */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    uint64_t mixed = random->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}

static inline bool random_one_in(Random *random, uint64_t chances)
{
    return random_below(random, chances) == 0;
}

#define RANDOM_OF(random, array) ((array)[random_below(random, COUNT_OF(array))])

#endif
