/*
 * A site for one test, in a mount namespace: its own /etc, /dev/shm and syslog, the users user1 and user2,
 * and a scheduler that holds jobs and counts commands. That is the stand-in, or with SITE_REAL_SCHEDULER=1
 * the Grid Engine that the environment names.
 */
#ifndef QSHIELD_TESTS_SITE_WORLD_H
#define QSHIELD_TESTS_SITE_WORLD_H

#include "tests/support/process.h"

enum { WORLD_JOBS = 3 };

/* Gives the test a mount namespace and no more. Skips it unless we are root, as world_begin() does. */
void world_isolate(void);
void world_begin(void);
/* Ends the proxies, and the shared budget's server if there is one. */
void world_end(void);
void world_set_site_file(const char *text);
/* The id of one of user1's held jobs. */
const char *world_job(unsigned index);
/* How many status commands have reached the scheduler. */
size_t world_real_commands(void);
/* Waits for syslog to have received `text`. */
bool syslog_gets(const char *text);

/* Gives the calling thread and its children a /dev/shm of their own, as another host has. */
void become_another_host(void);
/* Runs through the shims, with a QSHIELD_DIR for each `place`. `argv` may start with NAME=VALUE. Thread-safe.
 */
Ran run_as(const char *user, unsigned place, const char *const *argv);
/* The same; true if it succeeded and printed `text`. With no text to look for, a failure is shown. */
bool prints(const char *user, unsigned place, const char *const *argv, const char *text);

#endif
