/* The arguments of qstat and qselect, as OpenPBS, PBS Professional and Torque read them. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_FLAGS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_FLAGS_H

#include "proxy/dialects/pbs_family/ids.h"

#include <limits.h>

typedef struct {
    char letters[64];                 /* in the order given, with repeats */
    const char *values[CHAR_MAX + 1]; /* the last value of each letter */
    unsigned naming;                  /* the Naming of all operands together */
} Flags;

/* Adds the jobs named to `call`. False for an option that is not among getopt's `letters`. */
bool read_flags(const Invocation *invocation, const char *letters, Flags *flags, Call *call);
bool has_any_flag(const Flags *flags, const char *letters);
bool has_only_flags(const Flags *flags, const char *letters);
/* How many of `letters` were given. */
size_t count_flags(const Flags *flags, const char *letters);
/* Adds those of `letters` that were given, each as an argument. */
void add_flags(const Flags *flags, const char *letters, Words *args);

/* Whether -u names the caller, and nobody else. */
bool selects_caller(const Invocation *invocation, const Flags *flags);
/* What a call without job operands lists, if the options in `filters` hide jobs. */
Listing listing_of(const Invocation *invocation, const Flags *flags, const char *filters);

#endif
