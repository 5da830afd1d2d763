/* Runs commands inside a lab through one long-lived `lab run`, as entering a lab takes longer than a call. */
#ifndef QSHIELD_TESTS_RELAY_H
#define QSHIELD_TESTS_RELAY_H

#include "tests/support/process.h"

/* The inner end: serves requests from stdin until it ends. */
int relay_serve(void);

/* Starts `argv`, which must end in relay_serve(). It leaves when this process does. */
void relay_open(const char *const *argv);
/* Without an environment, the command gets the lab's. */
Ran relay_run(Launch launch);

#endif
