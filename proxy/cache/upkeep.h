/* Keeps the store sound and bounded. */
#ifndef QSHIELD_CACHE_UPKEEP_H
#define QSHIELD_CACHE_UPKEEP_H

#include "proxy/cache/query.h"

/* No answer is used beyond this age, so the facts that could expire it need not be kept for longer. */
#define LONGEST_MEMORY (24 * HOUR)

typedef enum { STORE_IN_USE, STORE_MENDING, STORE_UNAVAILABLE } StoreState;

/* {0} is valid. */
typedef struct {
    StoreState state;
    bool set_aside;
    Moment retry_at;
    uint64_t files; /* tells whether the store's files are still the ones that were opened */
    Subject mended; /* wakes its waiters when mending ends */

    Subject trimming;
    Moment trim_at;
    Duration keep_answers;
} Upkeep;

void upkeep_open_store(Cache *cache);
/* Call it after a failure. The store is opened anew once no query uses it. */
void upkeep_mend_store(Cache *cache, StoreHealth health, const char *cause);
/* Notices files that a cleaner has removed. */
void upkeep_check_files(Cache *cache);
/* Whether `cache->store` can be read now. If not, and it is being mended, wait on `mended`. */
bool upkeep_store_is_usable(Cache *cache);
/* Ends a reading transaction on `cache->store`. If that gives false, nothing that was read counts. */
bool upkeep_end_reading(Cache *cache);
void upkeep_advance(Cache *cache);

/* Trims the store now and then. It is driven by requests, so that an idle proxy never wakes. */
void upkeep_note_request(Cache *cache, const Settings *settings);
void upkeep_trim_soon(Cache *cache);

#endif
