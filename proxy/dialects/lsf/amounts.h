/* Sizes and times as LSF prints them. Whatever is not understood gives 0. */
#ifndef QSHIELD_DIALECTS_LSF_AMOUNTS_H
#define QSHIELD_DIALECTS_LSF_AMOUNTS_H

#include "common/job.h"

/* `51200 K` or `1.2 Gbytes`, and whatever follows. */
int64_t lsf_read_bytes(Bytes text);
/* `0.5 seconds` or `90.0 min`, and whatever follows. */
int64_t lsf_read_milliseconds(Bytes text);
/* Reads a line of names such as ` CPULIMIT  RUNLIMIT` and the line of values below it, if they are such. */
void lsf_read_limits(Bytes names, Bytes values, JobResources *resources);

#endif
