/* Child processes, for the parts of a measure that run at the same time, and the users that they act as. */
#ifndef QSHIELD_BENCH_WORKERS_H
#define QSHIELD_BENCH_WORKERS_H

#include <stdbool.h>
#include <stddef.h>

/* Runs work(0) to work(count - 1), each in a child with no session yet. All must succeed. */
void side_by_side(size_t count, void (*work)(size_t index, void *context), void *context);
/* Zero-filled memory that children share with their parent. */
void *allocate_shared(size_t size);

/* Whether this process was started by root. If not, there is only its own user, and act_as() does nothing. */
bool has_other_users(void);
/* Until the next call. Programs that it starts cannot become root again. */
void act_as(const char *user);

#endif
