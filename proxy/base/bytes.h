/* Scheduler output is bytes: it may hold NULs and invalid UTF-8, so it always travels with a size. */
#ifndef QSHIELD_BASE_BYTES_H
#define QSHIELD_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed, and not NUL-terminated. {0} is the empty value. */
typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* For printf's "%.*s". */
#define BYTES_ARG(bytes) (int)(bytes).size, (bytes).data ? (bytes).data : ""

Bytes bytes_of(const char *text);
/* Both clamp to the size. */
Bytes bytes_head(Bytes bytes, size_t size);
Bytes bytes_after(Bytes bytes, size_t offset);
Bytes bytes_trim(Bytes bytes);
/* A NUL-terminated copy, for the caller to free. */
char *bytes_copy(Bytes bytes);

bool bytes_equal(Bytes a, Bytes b);
bool bytes_is(Bytes bytes, const char *text);
bool bytes_starts(Bytes bytes, const char *prefix);
bool bytes_ends(Bytes bytes, const char *suffix);
bool bytes_has(Bytes bytes, const char *needle);
/* The offset of the first `needle`, or bytes.size. */
size_t bytes_find(Bytes bytes, const char *needle);

/* These take from the front of `rest`, and leave it alone when they return false. */
bool bytes_take_prefix(Bytes *rest, const char *prefix);
/* The line keeps its newline, if it has one. */
bool bytes_take_line(Bytes *rest, Bytes *line);
/* Skips white space, then takes up to the next. */
bool bytes_take_word(Bytes *rest, Bytes *word);
/* Takes up to the next `separator` or the end, and drops the separator. False once `rest` is empty. */
bool bytes_take_field(Bytes *rest, char separator, Bytes *field);
/* One to eighteen decimal digits. */
bool bytes_take_number(Bytes *rest, uint64_t *number);

/* Quick, and not cryptographic. Chain calls through `seed`. */
uint64_t bytes_hash(Bytes bytes, uint64_t seed);
uint64_t number_hash(uint64_t number, uint64_t seed);

#endif
