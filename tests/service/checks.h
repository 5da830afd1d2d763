/* What the service's tests expect again and again. */
#ifndef QSHIELD_TESTS_SERVICE_CHECKS_H
#define QSHIELD_TESTS_SERVICE_CHECKS_H

#include "tests/service/cluster.h"
#include "tests/support/expect.h"

#define USER(number) ((Place){.user = (number)})

/* Skips the test unless we are root. */
void begin_on_stand_in(void);
bool has_state(SiteReply reply, uint64_t number, JobState state);
/* Has users 1 and 2 ask on the socket until the service gives `user` an answer. */
SiteReply await_answer(unsigned user, const char *const *argv);
/* Runs the call through the shims with nothing cached, and directly. Returns whether the user ran a command.
 */
bool expect_same_bytes(Place place, const char *const *argv);
/* The same, until the user's proxy takes the service's answer. */
void expect_shared(Place place, const char *const *argv);

#endif
