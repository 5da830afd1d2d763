/* Job ids: `12`, `12[3]` and, as arguments, `12[1-9:2,14]`. */
#ifndef QSHIELD_DIALECTS_LSF_IDS_H
#define QSHIELD_DIALECTS_LSF_IDS_H

#include "common/buffer.h"
#include "common/job.h"
#include "common/words.h"

/* LSF keeps a job number in an int. */
#define LSF_MAX_NUMBER ((uint64_t)INT32_MAX)

/* Takes `12` or `12[3]`. JOB_NONE, with `rest` left alone, for anything else. */
JobKey lsf_take_id(Bytes *rest);
JobKey lsf_parse_id(Bytes id);
/* Adds each job that an argument names, in order. False if it is not understood or names too many. */
bool lsf_expand_id(Bytes id, JobKeys *jobs);
/* The task that a job's name suggests, as in `align[3]`; else `job`. A plain job can have such a name too. */
JobKey lsf_task_in_name(JobKey job, Bytes name);

void lsf_print_id(Buffer *text, JobKey job);
/* Adds the numbers of the first sorted `keys`, one to an argument. Returns how many keys it took. */
size_t lsf_add_numbers(Words *args, const JobKey *keys, size_t key_count);

#endif
