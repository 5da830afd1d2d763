/* Sizes past which a call goes to the real command or is refused. docs/performance.md lists them. */
#ifndef QSHIELD_COMMON_LIMITS_H
#define QSHIELD_COMMON_LIMITS_H

#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define LIMIT_OUTPUT_BYTES (2048 * MIB) /* stdout of one real command */
#define LIMIT_ERROR_BYTES (16 * MIB)    /* its stderr, which can hold a line for each id */
#define LIMIT_RECORD_BYTES (8 * MIB)    /* one line, one job's record, a header or a footer */
#define LIMIT_SLICE_BYTES (8 * MIB)   /* an answer put together from records; larger ones are cached whole */
#define LIMIT_REQUEST_BYTES (4 * MIB) /* arguments and environment of one call */
#define LIMIT_ARGUMENT_BYTES (120 * KIB) /* one argument of a bulk command; the kernel allows 128 KiB */
#define LIMIT_IDS_PER_CALL ((size_t)100000)
#define LIMIT_JOBS_PER_VIEW ((size_t)2000000)
#define LIMIT_VIEWS ((size_t)64)
#define LIMIT_WHOLE_ANSWERS ((size_t)20000)
#define LIMIT_WHOLE_BYTES (128 * MIB) /* all whole answers together, besides the largest */
#define LIMIT_WAITING_CALLERS ((size_t)20000)
#define LIMIT_WAITING_BYTES (512 * MIB) /* their arguments and environments together */

#endif
