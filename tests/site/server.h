/* Debian's redis-server on loopback, under the ACL that we ship. One for each test. */
#ifndef QSHIELD_TESTS_SITE_SERVER_H
#define QSHIELD_TESTS_SITE_SERVER_H

#include "tests/support/process.h"

#define SERVER_PASSWORD "PASSWORD"

/* Returns its address for shared_budget. Skips the test if there is no server or no hiredis. */
const char *server_start(void);
void server_signal(int signal);
/* Runs redis-cli as a user who has read the password. */
Ran server_command(const char *const *command);
void server_end(void);

#endif
