/* A view's footer carries what is known only once the whole of its bulk command's output has been read. */
#ifndef QSHIELD_DIALECTS_LSF_FOOTER_H
#define QSHIELD_DIALECTS_LSF_FOOTER_H

#include "common/buffer.h"
#include "common/job.h"

typedef struct {
    bool any_jobs;
    /* Numbers with one row, named like a task: an array of one, or a plain job with an odd name. */
    Bytes unclear;
    Bytes text; /* what the command printed after its last record */
} LsfFooter;

void lsf_write_footer(Buffer *footer, bool any_jobs, const JobKeys *unclear, Bytes text);
LsfFooter lsf_read_footer(Bytes footer);
bool lsf_is_unclear(const LsfFooter *footer, JobKey job);

#endif
