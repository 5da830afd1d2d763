/*
 * After `qsub` prints 12, `qstat -j 12` may deny the job for a moment, so such a denial holds only briefly. A
 * job that ends at once is never shown at all; its accounting record then ends that grace early.
 */
#ifndef QSHIELD_CACHE_SUBMIT_GRACE_H
#define QSHIELD_CACHE_SUBMIT_GRACE_H

#include "proxy/cache/fetch/cluster.h"

/* Inside a task's transaction: whether a job submitted within `grace` before it has never been shown. */
bool submit_grace_is_open(const Task *task, Duration grace);
/* For that task's finish. It looks in the accounting file, which may be slow, with nobody waiting. */
void submit_grace_look_up(const ClusterTask *ended);

#endif
