/*
 * The few settings that a shim acts on. Reading them takes inih and the user database, so `qshield pass
 * --policy` does it, and the shim keeps the result in the runtime directory until a settings file changes.
 */
#ifndef QSHIELD_SHIMS_POLICY_H
#define QSHIELD_SHIMS_POLICY_H

#include <stdbool.h>
#include <stdint.h>

#define PASS_POLICY "--policy"

typedef enum {
    POLICY_CACHED,
    POLICY_UNCACHED, /* by the user's choice: the site's limits hold */
    POLICY_EXEMPT,   /* by the site's choice, or as root: a plain exec */
} Caching;

typedef struct {
    uint64_t own_stamp;
    Caching caching;
    bool paces_submits;
    char shared_dir[512]; /* empty for none */
} Policy;

typedef enum {
    /*
     * Keeps out of the user's home, which may hang, while the user is cached: a proxy that runs sees an edit
     * there by itself. `shared_dir` may be missing.
     */
    LOOK_QUICKLY,
    LOOK_FULLY,
} Look;

Policy policy_find(Look look);
/* Changes with the user's settings file. */
uint64_t stamp_of_own_file(void);

#endif
