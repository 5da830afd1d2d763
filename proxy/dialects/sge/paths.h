/* Where a job runs and writes, by the execution daemon's rules. */
#ifndef QSHIELD_DIALECTS_SGE_PATHS_H
#define QSHIELD_DIALECTS_SGE_PATHS_H

#include "proxy/dialects/sge/sge.h"

/* What `$JOB_ID` and the like stand for. `home` is empty if it is not known. */
typedef struct {
    JobKey key;
    Bytes name;
    Bytes owner;
    Bytes home;
} SgeNames;

/* The value of -o or -e. {0} stands for the default. */
typedef struct {
    Buffer pattern;
    bool by_host;      /* it differs from host to host */
    bool looked_at;    /* once for all the tasks of an array */
    bool is_directory; /* known once it was looked at */
} SgeLog;

/* These leave `path` empty where it cannot be known. `letter` is `o` or `e`. */
void sge_work_dir(const SgeNames *names, Bytes pattern, Buffer *path);
void sge_log_path(const SgeNames *names, Bytes work_dir, SgeLog *log, char letter, Buffer *path);

#endif
