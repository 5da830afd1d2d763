/*
 * Command lines with placeholders, as in tests/recordings/calls.tsv. Inside an argument, {id} is the first
 * id, {ids,} is all of them joined by commas, and {user} is user1. An argument with {ids...} is repeated for
 * each id.
 */
#ifndef QSHIELD_TESTS_PATTERN_H
#define QSHIELD_TESTS_PATTERN_H

#include "common/words.h"

/* NULL-terminated, such as ARGV("qstat", "-j", "{id}"). */
typedef const char *const *Pattern;

Words pattern_with_ids(Pattern pattern, const Words *ids);
Words pattern_with_numbers(Pattern pattern, const uint64_t *numbers, size_t count);

#endif
