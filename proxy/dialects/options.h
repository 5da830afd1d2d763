/* GNU getopt_long's grammar, without its global state or its reordering of the arguments. */
#ifndef QSHIELD_DIALECTS_OPTIONS_H
#define QSHIELD_DIALECTS_OPTIONS_H

#include "proxy/dialects/call.h"

typedef enum { VALUE_NONE, VALUE_REQUIRED, VALUE_OPTIONAL } OptionValue;

typedef struct {
    const char *name;
    OptionValue value;
    int code; /* a short option's letter, or a number above 255 */
} LongOption;

enum { OPTION_END = -1, OPTION_OPERAND = -2, OPTION_INVALID = -3 };

typedef struct {
    const Invocation *invocation;
    const char *letters;
    const LongOption *long_options;
    bool stop_at_operand;
    bool only_operands;
    size_t next;
    const char *cluster;
    /* The option's value or the operand; NULL if there is none. */
    const char *value;
} Options;

/*
 * `letters` is as for getopt: "a", "b:" with a value, "c::" with an optional one, and a leading "+" to stop
 * at the first operand, as POSIXLY_CORRECT also does. `long_options` ends in {0}, or is NULL.
 */
Options options_of(const Invocation *invocation, const char *letters, const LongOption *long_options);
/* The next option's code, or one of the OPTION_ values. */
int options_next(Options *options);

#endif
