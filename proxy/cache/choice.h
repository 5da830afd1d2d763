/* Puts what a lookup has found before the planner, and starts the refresh that it chooses. */
#ifndef QSHIELD_CACHE_CHOICE_H
#define QSHIELD_CACHE_CHOICE_H

#include "proxy/cache/candidate.h"

/* What one request has been through, so that nothing is tried for it twice. */
typedef struct {
    bool was_noted; /* in its view's demand */
    bool is_repeat; /* its ids had been asked about before */
    bool is_first_since_sweep;
    bool has_missed;
    bool was_stranger;
    Moment wished; /* when it first asked for its view to be refreshed */
    bool was_verified;
    bool goes_direct; /* a query that only informs the planner has taken too long */
} Attempts;

/* What one look at the store has found. */
typedef struct {
    Reading reading;
    Requester *requester;
    Attempts *attempts;
    Entry *own; /* refreshes the request by itself: its whole answer, or the job list */
    View *view; /* NULL if it is not sliced */
    Candidate sliced;
    Candidate whole;
} Found;

/* The one that can be given if either can, and then the fresher. */
const Candidate *found_best(const Found *found);
Candidate *found_best_to_change(Found *found);
bool found_is_for_job_list(const Found *found);

/* Once for each request, before the store is read: the savings and its view's demand grow. */
void choice_note_call(const Found *found);
/* After each look: notes what a watch would save its entry, and returns that of all entries. */
Cost choice_note_interest(const Found *found);

Choice choice_make(const Found *found, Cost watch_saves);
Entry *choice_entry(const Found *found, Choice choice);
/* Starts the refresh on that entry, which must have no task. */
void choice_start(const Found *found, Choice choice);

#endif
