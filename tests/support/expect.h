/* Criterion assertions on bytes and outputs. They report the line of their caller. */
#ifndef QSHIELD_TESTS_EXPECT_H
#define QSHIELD_TESTS_EXPECT_H

#include "tests/support/recording.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define expect_output(expected, actual, label)                                                               \
    do {                                                                                                     \
        char *found_difference = output_difference(expected, actual);                                        \
        cr_expect(!found_difference, "%s: %s", label, found_difference);                                     \
        free(found_difference);                                                                              \
    } while (0)

#define expect_bytes(actual, text)                                                                           \
    expect_output(((Output){.out = bytes_of(text)}), ((Output){.out = (actual)}), #actual)

#define expect_text(text, part)                                                                              \
    do {                                                                                                     \
        const char *searched = (text);                                                                       \
        cr_expect(strstr(searched, part), "no \"%s\" in: %s", part, searched);                               \
    } while (0)

#endif
