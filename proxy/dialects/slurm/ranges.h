/* Slurm's lists in brackets: tasks as in 12_[1-9:2,20%4], and hosts as in n[01-04,7],login. */
#ifndef QSHIELD_DIALECTS_SLURM_RANGES_H
#define QSHIELD_DIALECTS_SLURM_RANGES_H

#include "common/buffer.h"

typedef struct {
    uint64_t first;
    uint64_t last;
    uint64_t step;
    int digits; /* of the first, leading zeros included */
} NumberRange;

/* The size of what stands before the first comma outside brackets. */
size_t slurm_first_item_size(Bytes list);
/* Takes one range and the comma after it. False at a bracket, a throttle or anything else. */
bool slurm_take_range(Bytes *rest, NumberRange *range);
/* Fills an empty `hosts` with each host, with commas between them. A list that gives more than a megabyte is
 * left as it is. */
void slurm_expand_hosts(Bytes list, Buffer *hosts);

#endif
