/* Where tasks wait for a free place and a token, and from where they go to the pool. For the event loop. */
#ifndef QSHIELD_CACHE_QUEUE_H
#define QSHIELD_CACHE_QUEUE_H

#include "proxy/cache/run/pool.h"
#include "proxy/cache/run/turns.h"

enum { MOST_READERS = 2 };

/* How the queue's owner takes part in each task. */
typedef struct {
    void *context;
    /* The settings may have changed while the task waited for its token. */
    void (*resolve)(void *context, Requester *requester);
    void (*before_stamp)(void *context, Task *task);
    /* On the worker, for a task that `uses_store`. It sets the store, which `after_work` takes back. */
    void (*connect)(void *context, Task *task);
    void (*after_work)(void *context, Task *task);
    /* For tests, in place of the pool. It must see to it that queue_perform() is called. May be NULL. */
    void (*start_work)(Task *task);
} QueueHooks;

typedef struct Queue {
    Tools tools;
    QueueHooks hooks;
    Pool pool;
    List unpaid[LANE_SERVER];
    Turns turns;
    List running;
    size_t running_in[LANES];
    size_t running_on_store;
    size_t waiting_to_pay;
    bool has_newcomer;

    Moment token_due[SPEND_SUBMIT]; /* by Spending; no token comes before, unless one is earned */
    Moment shared_due[SPEND_SUBMIT];
    bool is_asking_shared;
    bool has_shared;

    /* Shims that became a reader of files, and hold a place until they end. */
    struct {
        pid_t pid;
        Moment until;
    } passed_readers[MOST_READERS];
} Queue;

void queue_open(Queue *queue, Tools tools, QueueHooks hooks);
/*
 * Cancels everything. False if a task hangs in a file that cannot be interrupted: nothing that tasks use may
 * then be freed.
 */
bool queue_close(Queue *queue);

/* Adds a zeroed task of this kind, which starts no sooner than the next queue_advance(). */
Task *queue_add(Queue *queue, const TaskKind *kind, Lane lane, Entry *entry, const Requester *requester)
    __attribute__((returns_nonnull));
/* Drops a task that has not begun. One that has is told to stop, and ends as usual. */
void queue_cancel(Task *task);
/* Drops a command that has not begun and that nobody wants any more, before it costs anything. */
bool queue_drop_if_unwanted(Task *task);
void queue_cancel_running(Queue *queue);
/* Moves a task that waits for a token to the bucket and turn of a requester who needs it more. */
void queue_promote(Task *task, const Requester *requester);
/* When the task will have begun, as far as the budget decides that. */
Moment queue_expected_start(const Task *task, Moment now);
void queue_hold_reader_place(Queue *queue, pid_t pid);
/* Call it when tokens were earned. */
void queue_look_at_budget(Queue *queue);

/* Ends the tasks whose work is done, and wakes their waiters. False if there was none. */
bool queue_collect(Queue *queue);
/* Starts what may start. Returns when to call it again. */
Moment queue_advance(Queue *queue);
/* Does a task's work on this thread, and hands it back. */
void queue_perform(Task *task);

#endif
