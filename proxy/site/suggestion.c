#include "proxy/site/suggestion.h"

#include "common/memory.h"

#include <stdlib.h>

const char *const SUGGESTED_RATE_NAMES[SUGGESTION_KINDS] = {"max_rate", "max_submit_rate"};
const char *const SUGGESTED_BURST_NAMES[SUGGESTION_KINDS] = {"max_burst", "max_submit_burst"};

unsigned rate_needed_by(const UserUsage *user, SuggestionKind kind)
{
    return demand_rate(kind == SUGGEST_FOR_STATUS ? &user->record.status_demand
                                                  : &user->record.submit_demand);
}

static int ascending(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left;
    unsigned b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

/* The share is rounded down, so that among few users one runaway does not set the limit. */
unsigned suggested_rate(const UsageReport *report, SuggestionKind kind)
{
    unsigned *rates = allocate((report->count + 1) * sizeof *rates);
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++) {
        rates[count] = rate_needed_by(&report->users[i], kind);
        count += rates[count] > 0;
    }
    qsort(rates, count, sizeof *rates, ascending);
    size_t spared = count * 9 / 10;
    unsigned rate = rates[spared ? spared - 1 : 0];
    free(rates);
    return rate;
}
