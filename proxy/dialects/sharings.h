/* Each scheduler's rules for sharing. */
#ifndef QSHIELD_DIALECTS_SHARINGS_H
#define QSHIELD_DIALECTS_SHARINGS_H

#include "proxy/dialects/sharing.h"

extern const Sharing SLURM_SHARING;

/* NULL for a dialect that shares nothing. */
const Sharing *sharing_of(const Dialect *dialect);

#endif
