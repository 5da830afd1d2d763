/* Counts of the stored jobs. These add members to a JSON object, without the braces, in the caller's
 * transaction. */
#ifndef QSHIELD_HTTP_SUMMARY_H
#define QSHIELD_HTTP_SUMMARY_H

#include "proxy/http/routes/selector.h"

/* The jobs of further steps are counted together, as the step `*`. */
enum { MOST_STEPS = 1000 };

/* By state and queue. It reads no job. */
void add_summary(Buffer *json, Store *store, const Sources *sources);
/* By step. It reads every selected job, so it is not for the event loop. */
void add_steps(Buffer *json, Store *store, const Sources *sources, const Selector *selector);

#endif
