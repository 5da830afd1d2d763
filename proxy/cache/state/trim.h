/* Keeps the store bounded, and answers, which may hold jobs' environments, no longer than they are of use. */
#ifndef QSHIELD_CACHE_TRIM_H
#define QSHIELD_CACHE_TRIM_H

#include "proxy/cache/state/database.h"

/* {0} is valid. */
typedef struct {
    Entry entry;
    Duration keep_answers;
    Moment trimmed;
    Moment last_at;     /* with nobody asking, one more trim is due then; 0 after it */
    size_t bytes_added; /* since the latest trim */
} Trimmer;

/* For each request. Returns whether it started a trim, which it does once a minute. */
bool trim_note_request(Trimmer *trimmer, Database *database, const Settings *settings, Moment now);
void trim_note_answer(Trimmer *trimmer, Database *database, size_t bytes);
/* Returns when to call it again. */
Moment trim_advance(Trimmer *trimmer, Database *database);
/* Drops the answers from before a moment, on this thread. */
void trim_now(Database *database, Moment before);

#endif
