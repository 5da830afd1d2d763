/* The parts of the neutral job model that OpenPBS, PBS Professional and Torque fill alike. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_JOBS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_JOBS_H

#include "common/buffer.h"
#include "common/job.h"

/* For a job that has not ended. */
JobState pbs_live_state(char state);
/* Makes the job done or failed, if `text` is a number. */
void pbs_set_exit_status(JobInfo *job, Bytes text);
/* Turns `a/0*2+a/1+b/0` into `a,b`. */
void pbs_list_hosts(Bytes exec_host, Buffer *hosts);

#endif
