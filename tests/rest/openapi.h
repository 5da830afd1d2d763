/*
 * Holds responses against proxy/http/openapi.json. It is stricter than JSON Schema: a member that no schema
 * describes is a fault, and so is a keyword that it does not know.
 */
#ifndef QSHIELD_TESTS_OPENAPI_H
#define QSHIELD_TESTS_OPENAPI_H

#include "tests/system/http.h"

const json_t *openapi(void);
/* These give a line for each fault, or "". The text lasts until the next call. */
const char *faults_by_schema(const char *schema_name, const json_t *value);
/* `line` is the request's, such as "GET /v1/jobs?limit=1". */
const char *faults_of_response(const char *line, const Response *response);

#endif
