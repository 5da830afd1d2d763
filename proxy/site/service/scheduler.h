/* The scheduler that the service watches, and the one way in which it runs a shared command. */
#ifndef QSHIELD_SERVICE_SCHEDULER_H
#define QSHIELD_SERVICE_SCHEDULER_H

#include "proxy/cache/run/probe.h"
#include "proxy/dialects/sharing.h"

/* Workers only read it. */
typedef struct {
    const Dialect *dialect;
    const Sharing *sharing;
    Buffer version;
    RealProgram program;
    const char *const *environment; /* the service's own */
    char *account;
    char *home;
    atomic_bool is_closing;
} Scheduler;

/* Looks on this process's PATH, for the dialect of that name unless it is NULL. */
bool scheduler_find(Scheduler *scheduler, const char *name, Buffer *problem);
void scheduler_release(Scheduler *scheduler);

/* As if `user` had run the command in the service's environment. */
Invocation scheduler_invocation(const Scheduler *scheduler, const char *command, const char *const *args,
                                size_t arg_count, const char *user);
/* What a proxy's site_output_identity() must give to have the same bytes. 0 if there is no such program. */
uint64_t scheduler_output_identity(const Scheduler *scheduler, const char *program);

/* These block. */
typedef bool OutputReader(void *context, Reader *reader);
bool scheduler_run(const Scheduler *scheduler, const Command *command, OutputReader *read, void *context);
bool scheduler_read_visibility(const Scheduler *scheduler, Visibility *visibility);

#endif
