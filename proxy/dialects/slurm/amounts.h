/* Times and sizes as squeue and sacct print them. Each gives 0 for what is not one, such as UNLIMITED. */
#ifndef QSHIELD_DIALECTS_SLURM_AMOUNTS_H
#define QSHIELD_DIALECTS_SLURM_AMOUNTS_H

#include "common/bytes.h"

int64_t slurm_whole_number(Bytes text);
/* [DAYS-][HOURS:]MINUTES:SECONDS[.MILLISECONDS] */
int64_t slurm_milliseconds(Bytes text);
/* One item of a list such as "cpu=2,mem=1.50G,node=1", in bytes if it has a unit. `name` ends in "=". */
int64_t slurm_resource(Bytes list, const char *name);

#endif
