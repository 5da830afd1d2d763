#include "proxy/usage/demand.h"

#include <math.h>
#include <stddef.h>

/* A minute. A lower limit than the first would hold up a person who types. */
static const unsigned RATES[DEMAND_RATES] = {20, 30, 45, 60, 90, 120, 180, 240, 360, 600, 1200, 6000};

void demand_add(Demand *demand, uint64_t commands, Moment now)
{
    /* A moment in the future is from before a reboot. */
    double minutes = demand->counted <= now ? (double)(now - demand->counted) / (double)MINUTE : INFINITY;
    for (size_t i = 0; i < DEMAND_RATES; i++) {
        demand->owed[i] = fmax(demand->owed[i] - RATES[i] * minutes, 0) + (double)commands;
        demand->most_owed[i] = fmax(demand->most_owed[i], demand->owed[i]);
    }
    demand->counted = now;
}

void demand_merge(Demand *demand, const Demand *other)
{
    demand->counted = later_of(demand->counted, other->counted);
    for (size_t i = 0; i < DEMAND_RATES; i++) {
        if (other->owed[i] > demand->owed[i])
            demand->owed[i] = other->owed[i];
        if (other->most_owed[i] > demand->most_owed[i])
            demand->most_owed[i] = other->most_owed[i];
    }
}

unsigned demand_rate(const Demand *demand)
{
    size_t step = 0;
    while (step + 1 < DEMAND_RATES && demand->most_owed[step] > RATES[step])
        step++;
    return demand->most_owed[0] > 0 ? RATES[step] : 0;
}
