/* Where a job runs and writes. A path stays empty unless the record settles it. */
#ifndef QSHIELD_DIALECTS_LSF_PATHS_H
#define QSHIELD_DIALECTS_LSF_PATHS_H

#include "proxy/dialects/call.h"
#include "proxy/dialects/lsf/long_record.h"

typedef struct {
    Buffer work_dir;
    Buffer out;
    Buffer err;
} LsfPaths;

LsfPaths lsf_paths(const Invocation *invocation, JobKey job, const LsfLongRecord *facts);
void lsf_paths_release(LsfPaths *paths);

#endif
