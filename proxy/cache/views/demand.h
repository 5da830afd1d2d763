/* Decides how a view gets what a caller lacks: by a sweep, a query for some jobs, a check, or not at all. */
#ifndef QSHIELD_VIEWS_DEMAND_H
#define QSHIELD_VIEWS_DEMAND_H

#include "proxy/cache/views/view.h"

/* For every call, also a hit. */
void demand_note_call(View *view, const Caller *caller);
/* Has the next bulk query cover the call's jobs. */
void demand_wish(View *view, const Call *call);
/* The subject to wait on, which has a query unless that has just failed. NULL to have the call cached whole.
 */
Subject *demand_query(View *view, Caller *caller, Lacks lacks);

#endif
