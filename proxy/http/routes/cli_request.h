/* The body of a request under /cli: the command's operands, an empty field, and its environment. */
#ifndef QSHIELD_HTTP_CLI_REQUEST_H
#define QSHIELD_HTTP_CLI_REQUEST_H

#include "common/buffer.h"
#include "common/words.h"

#define CLI_JOBS_PATH "/cli/jobs"
#define CLI_JOB_PATH "/cli/job"
#define CLI_STEPS_PATH "/cli/steps"
#define CLI_WAIT_PATH "/cli/wait"
#define CLI_DASHBOARD_PATH "/cli/dashboard"
#define CLI_STOP_PATH "/cli/stop"
/* The operand that is no address. */
#define CLI_DASHBOARD_CLOSE "close"

/* No operand may be empty. */
void cli_request_encode(const Words *operands, const char *const *environment, Buffer *body);
void cli_request_decode(Bytes body, Words *operands, Words *environment);

#endif
