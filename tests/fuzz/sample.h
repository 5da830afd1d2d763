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
/* Writes the call into CORPUS/arguments, and with its output into CORPUS/outputs. */
void sample_save(const char *corpus, const Classified *call, unsigned variant, Output output);
void sample_release(Sample *sample);

/* Creates a file in CORPUS/FUZZER that is named after `content`. -1 if it is there already. */
int seed_create(const char *corpus, const char *fuzzer, Bytes content);
void seed_save(const char *corpus, const char *fuzzer, Bytes content);

/* Aborts, for libFuzzer to keep the input. */
void require(bool holds, const char *property);
/* Reads every byte, so that AddressSanitizer checks the range. */
void touch(Bytes bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
