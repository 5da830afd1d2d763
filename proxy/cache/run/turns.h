/* The order in which tasks get a token. Turns go round the calling programs, so a runaway delays only itself.
 */
#ifndef QSHIELD_CACHE_TURNS_H
#define QSHIELD_CACHE_TURNS_H

#include "proxy/cache/run/task.h"

/* {0} is valid. */
typedef struct {
    List lines;      /* next first */
    bool was_urgent; /* the latest turn; two such in a row could starve the rest */
} Turns;

/* The task leaves by list_leave() of its `in_queue`. */
void turns_join(Turns *turns, Task *task);
/* The next task whose kind of spending is not in `blocked`, which has a bit for each. NULL if none is. */
Task *turns_next(Turns *turns, unsigned blocked);
/* Before the task leaves with its token. */
void turns_pass_on(Turns *turns, const Task *task);
/* How many tokens it takes until this task has had one. */
size_t turns_until(const Turns *turns, const Task *task);

#endif
