/*
 * Tells the user's other hosts of a submit or change, by rewriting a file in `shared_dir`. A process of its
 * own does it, as that folder may hang. Nothing here can fail.
 */
#ifndef QSHIELD_SHIMS_ANNOUNCER_H
#define QSHIELD_SHIMS_ANNOUNCER_H

#include <stdbool.h>
#include <sys/types.h>

/* {0} is valid. */
typedef struct {
    pid_t pid;
    int socket;
    bool is_ready; /* the process waits for the word */
} Announcer;

/* Optional: starts the process while the real command runs, so that the caller does not wait for that. */
void announcer_prepare(Announcer *announcer);
/* Returns once the file is written, or after a second; at once if the folder was that slow the last time. */
void announce(Announcer *announcer);
void announcer_release(Announcer *announcer);

#endif
