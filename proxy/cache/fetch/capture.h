/* Runs a caller's own command, keeps all that it prints, and has the dialect judge it. For a task's work. */
#ifndef QSHIELD_CACHE_CAPTURE_H
#define QSHIELD_CACHE_CAPTURE_H

#include "proxy/cache/run/command.h"

typedef struct {
    Task *task; /* set these three, and `file` to -1 */
    Whole *whole;
    size_t in_memory;

    Judging judging;
    JobKeys shown[SHOWN_UNSURE]; /* by Presence; sorted */
    Reader *source;
    int file; /* -1 while stdout is in memory */
    bool is_incomplete;
} Capture;

/* Gives VERDICT_DATA, VERDICT_DOUBTFUL or VERDICT_FAILED. */
Verdict capture_run(Capture *capture, bool with_mixed);
/* Links a large stdout into the runtime directory, under the task's stamp. */
bool capture_name_file(const Capture *capture);
/* Leaves `whole` alone. */
void capture_release(Capture *capture);

#endif
