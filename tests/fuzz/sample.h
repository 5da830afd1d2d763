/*
 * A fuzzer's input, read as one call and its output: three bytes that choose dialect, exit status and bulk
 * variant, then version, variables, argv, stderr and stdout, each ending in 0xfe. NULs end list entries.
 */
#ifndef QSHIELD_FUZZ_SAMPLE_H
#define QSHIELD_FUZZ_SAMPLE_H

#include "tests/support/replay.h"

typedef struct {
    char *version;
    unsigned variant;
    Classified classified;
    Output output; /* inside the input */
} Sample;

/* False if the input names no command of its dialect. */
bool sample_read(Bytes input, Sample *sample);
void sample_write(size_t dialect_index, const char *version, const Recorded *recorded, Buffer *input);
void sample_release(Sample *sample);

/* Aborts, for libFuzzer to keep the input. */
void require(bool holds, const char *property);
/* Reads every byte, so that AddressSanitizer checks the range. */
void touch(Bytes bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
