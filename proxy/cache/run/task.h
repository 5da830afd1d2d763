/*
 * Work that may block: real commands, the store's writer, files that may be on a network. A task waits in the
 * queue for its turn and its token, works on one of the pool's threads, and ends on the event loop, which
 * then wakes its entry's waiters.
 */
#ifndef QSHIELD_CACHE_TASK_H
#define QSHIELD_CACHE_TASK_H

#include "proxy/cache/model/entry.h"
#include "proxy/cache/model/request.h"
#include "proxy/cache/model/stats.h"
#include "proxy/cache/run/budget.h"
#include "proxy/cache/run/runner.h"

/* Each lane has a number of places of its own, so that what hangs in one holds up no other. */
typedef enum {
    LANE_STORE,
    LANE_FILES,
    LANE_PROBE,
    LANE_READER, /* commands that read the scheduler's files, such as qacct */
    LANE_SERVER, /* commands that ask a server; only these take a token */
    LANES,
} Lane;

/* On whose behalf a task runs. */
typedef struct {
    Request *request; /* whose binary and environment it uses */
    Settings settings;
    ProcessName program;
    Spending spending;
    bool is_urgent;   /* a person waits */
    bool is_for_rest; /* and for no shim */
} Requester;

/* NULL if it is not known. */
const char *requester_program(const Requester *requester);

/* What tasks work with. All of it is safe on any thread. */
typedef struct {
    const Runner *runner;
    Budget *budget;
    const Runtime *runtime;
    const char *user;
} Tools;

/* All but `size` are optional. */
typedef struct {
    size_t size; /* of the struct that starts with the Task */
    bool uses_store;
    bool is_refresh;             /* its commands fetch data: it counts in the statistics */
    bool is_shared;              /* it serves the callers of all programs, and has a turn of its own */
    void (*prepare)(Task *task); /* on the loop, just before the work */
    void (*work)(Task *task);    /* on a worker; it sets `verdict` */
    void (*finish)(Task *task);  /* on the loop, after the work and before the waiters wake */
    void (*release)(Task *task); /* last of all, whether it ran or not */
} TaskKind;

/* A task's latest real command. */
typedef struct {
    Buffer line;       /* printable */
    bool is_of_caller; /* the program that the caller called */
    bool has_printed;  /* to stdout */
    int status;
    Buffer errors; /* their start, if the verdict was not VERDICT_DATA */
} LatestCommand;

struct Task {
    const TaskKind *kind;
    const Tools *tools;
    Requester requester; /* zero for a task that runs no command */
    Entry *entry;        /* may be NULL */
    Entry *pinned;       /* one more that must outlive the task; may be NULL */
    Lane lane;
    Moment queued;
    Moment began; /* the stamp of all that it finds; 0 while it is queued */
    atomic_bool cancelled;
    Verdict verdict; /* starts as VERDICT_FAILED */
    Store *store;    /* during the work, if it `uses_store` */
    StoreHealth health;

    LatestCommand latest;
    unsigned commands[REAL_ENDINGS];
    unsigned retries;
    Duration in_scheduler;
    Duration in_cutting;
    Duration in_storing;
    Moment storing_since;

    /* The rest belongs to the queue. */
    struct Queue *queue;
    ListLink in_queue;
    ListLink in_pool;
    bool is_prepaid;
    void *hook_data;
};

/* For the queue. */
void task_release(Task *task);

/* Where the request's own command and its bulk command run. */
Lane lane_for(const Request *request);

/* These are for the work. */
void task_begin_writing(Task *task);
/* Ends a transaction of either kind. False if it failed; the cache then looks after the store. */
bool task_end_transaction(Task *task);
/* An unnamed file in the runtime directory, or -1. */
int task_scratch_file(const Task *task);

/* Adds the latest command, its exit status and the first line of its stderr, all printable. */
void task_describe_failure(const Task *task, Buffer *text);

#endif
