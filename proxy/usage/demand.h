/* Which limit a user's commands would never have waited for: what `qshield report` suggests limits from. */
#ifndef QSHIELD_USAGE_DEMAND_H
#define QSHIELD_USAGE_DEMAND_H

#include "common/clock.h"

enum { DEMAND_RATES = 12 };

/* For each of a ladder of rates, a token bucket upside down: the tokens that are spent and not yet back. */
typedef struct {
    Moment counted;
    double owed[DEMAND_RATES];
    double most_owed[DEMAND_RATES];
} Demand;

void demand_add(Demand *demand, uint64_t commands, Moment now);
/* Keeps the higher peaks. `other` may hold any bytes at all. */
void demand_merge(Demand *demand, const Demand *other);
/*
 * The lowest rate of the ladder that, with as large a burst, would have delayed no command. It is 0 if there
 * was no command, and the top of the ladder if none would do.
 */
unsigned demand_rate(const Demand *demand);

#endif
