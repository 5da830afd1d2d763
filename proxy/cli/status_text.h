/* What GET /v1/status says of trouble, in the words that `status` and `doctor` share. */
#ifndef QSHIELD_CLI_STATUS_TEXT_H
#define QSHIELD_CLI_STATUS_TEXT_H

#include "common/buffer.h"

#include <jansson.h>

/* A member of an object; empty or 0 if there is none. */
const char *status_text(const json_t *object, const char *key);
double status_number(const json_t *object, const char *key);

/* False, and nothing is added, if no call waits for the budget or has lately. */
bool describe_throttling(Buffer *text, const json_t *status);
/* For one of the status's `outages`. */
void describe_outage(Buffer *text, const json_t *outage);

#endif
