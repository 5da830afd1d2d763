/*
 * Recorded calls to real schedulers: one JSON object a line, with `argv`, `user`, `env`, `stdout`, `stderr`
 * and `exit`. All lines of a file saw the same jobs.
 *
 * Raw bytes are written \udc80 to \udcff for 0x80 to 0xff, as Python's "surrogateescape" does. The loader
 * takes them as they are, so a recording needs no conversion. U+EF80 to U+EFFF may not occur.
 */
#ifndef QSHIELD_TESTS_RECORDING_H
#define QSHIELD_TESTS_RECORDING_H

#include "common/buffer.h"
#include "common/words.h"

/* A NULL-terminated list: ARGV("qstat", "-j", "4"). */
#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    Bytes out;
    Bytes err;
    int status; /* -1 if the command was killed */
} Output;

typedef struct {
    Words argv;
    char *user;
    Words environment; /* NAME=VALUE */
    Output output;
    char *label; /* file, line and command, for messages */
} Recorded;

typedef struct {
    Recorded *calls;
    size_t count;
    size_t capacity;
} Recording;

/* `name` is below tests/recordings, such as "sge/mixed.jsonl". Both abort with a message on a bad file. */
Recording recording_load(const char *name);
Recording recording_load_path(const char *path);
/* The first call by `user` (NULL for anyone) with this argv and no variables, or NULL. */
const Recorded *recording_find(const Recording *recording, const char *user, const char *const *argv);
void recording_release(Recording *recording);

Output output_of(const char *out, const char *err, int status);
/* NULL if they are equal; else the first difference in words, for the caller to free. */
char *output_difference(Output expected, Output actual);

/* Always NULL-terminated, unlike the items of empty Words. */
const char *const *words_list(const Words *words);
Words words_from(const char *const *list);
bool words_are(const Words *words, const char *const *list);
/* Joined by blanks, for the caller to free. */
char *words_joined(const Words *words);

#endif
