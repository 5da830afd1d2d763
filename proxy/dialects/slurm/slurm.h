/* Slurm. srun and salloc have no shim: they are the job itself, and poll nothing. */
#ifndef QSHIELD_DIALECTS_SLURM_SLURM_H
#define QSHIELD_DIALECTS_SLURM_SLURM_H

#include "proxy/dialects/dialect.h"

extern const Dialect SLURM_DIALECT;

#endif
