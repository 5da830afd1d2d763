/* Counts by name in bounded room. Names come from users, so they are cleaned on the way in. */
#ifndef QSHIELD_USAGE_TALLY_H
#define QSHIELD_USAGE_TALLY_H

#include <stddef.h>
#include <stdint.h>

enum { TALLY_NAME_SIZE = 32 };

/* Cut short, and with `?` for all but letters, digits and `+-._:`, so it is safe anywhere. */
typedef struct {
    char text[TALLY_NAME_SIZE];
} CleanName;

/* `name` may be NULL, and needs no NUL if it fills TALLY_NAME_SIZE. */
CleanName clean_name(const char *name);

/* A tally is an array of these, all zero at first. */
typedef struct {
    CleanName name;
    uint64_t weight;
} TallySlot;

/*
 * Adds to the weight of `name`, and returns its slot. A new name takes over the lightest slot and its weight
 * (the Space-Saving algorithm), so a heavy name is never lost.
 */
size_t tally_add(TallySlot *slots, size_t count, const CleanName *name, uint64_t weight);
/* Empty if nothing was added. */
const char *tally_top(const TallySlot *slots, size_t count);

/* Sums stop where JSON's and Prometheus's numbers stop being exact. */
uint64_t capped_sum(uint64_t a, uint64_t b);

#endif
