/* The status calls that workflow tools make: the rows of tests/recordings/calls.tsv. */
#ifndef QSHIELD_TESTS_TOOL_CALLS_H
#define QSHIELD_TESTS_TOOL_CALLS_H

#include "tests/support/pattern.h"

typedef struct {
    Pattern pattern;
    bool per_job; /* else a listing */
} ToolCall;

/* Returns how many rows the dialect has. */
size_t each_tool_call(const char *dialect, void (*visit)(ToolCall call, void *context), void *context);

#endif
