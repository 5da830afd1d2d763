/* A session in the lab that main() brought up, and what the suite does there with the driver's help. */
#ifndef QSHIELD_TESTS_LAB_H
#define QSHIELD_TESTS_LAB_H

#include "tests/system/driver.h"

/* main() hands these to Criterion's workers. */
#define LAB_SCRIPT_VARIABLE "TEST_LAB_SCRIPT"
#define LAB_STAGE_VARIABLE "TEST_LAB_STAGE"

void lab_session_begin(void);
/* Also deletes the session's jobs. */
void lab_session_end(void);

/* Sets the job's number. A job without a name gets one that no other job has or contains. */
void submit_job(Route route, Job *job);
void submit_jobs(Route route, Population *population, Plan plan, size_t count);
/* Waits until the short jobs have left the queue and have their final records. */
void await_short_jobs(const Population *population);
void await_server(void);

const Ran *ask(Route route, Pattern pattern, const Job *job);
/* NULL if the shim gives what the real command does, but for ticking fields; else the difference. */
char *difference_from_real(Streams streams, const char *const *argv);

#endif
