/* A view's footer carries what is known only once the whole of its bulk command's output has been read. */
#ifndef QSHIELD_DIALECTS_LSF_FOOTER_H
#define QSHIELD_DIALECTS_LSF_FOOTER_H

#include "common/buffer.h"
#include "common/job.h"

typedef struct {
    bool any_jobs;
    bool has_consistent_exit_code; /* IBM LSF's setting of that name */
    /* Numbers with one row, named like a task: an array of one, or a plain job with an odd name. */
    Bytes unclear;
    Bytes text; /* what the command printed after its last record */
} LsfFooter;

/* `unclear` takes the place of the member. */
void lsf_write_footer(const LsfFooter *facts, const JobKeys *unclear, Buffer *footer);
LsfFooter lsf_read_footer(Bytes footer);
bool lsf_is_unclear(const LsfFooter *footer, JobKey job);

#endif
