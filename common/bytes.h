/* Scheduler output is bytes: it may hold NULs and invalid UTF-8, so it always travels with a size. */
#ifndef QSHIELD_COMMON_BYTES_H
#define QSHIELD_COMMON_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Borrowed, and not NUL-terminated. {0} is the empty value. */
typedef struct {
    const char *data;
    size_t size;
} Bytes;

/* For printf's "%.*s". */
#define BYTES_ARG(bytes) (int)(bytes).size, (bytes).data ? (bytes).data : ""

/* What runs for each line of a bulk output is inline, so that the compiler folds the literals. */
static inline Bytes bytes_of(const char *text)
{
    return (Bytes){text, text ? strlen(text) : 0};
}

/* Both clamp to the size. */
static inline Bytes bytes_head(Bytes bytes, size_t size)
{
    return (Bytes){bytes.data, size < bytes.size ? size : bytes.size};
}

static inline Bytes bytes_after(Bytes bytes, size_t offset)
{
    if (offset > bytes.size)
        offset = bytes.size;
    return offset ? (Bytes){bytes.data + offset, bytes.size - offset} : bytes;
}

Bytes bytes_trim(Bytes bytes);
/* A NUL-terminated copy, for the caller to free. */
char *bytes_copy(Bytes bytes);

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_is(Bytes bytes, const char *text)
{
    return bytes_equal(bytes, bytes_of(text));
}

static inline bool bytes_starts(Bytes bytes, const char *prefix)
{
    Bytes wanted = bytes_of(prefix);
    return bytes_equal(bytes_head(bytes, wanted.size), wanted);
}

bool bytes_ends(Bytes bytes, const char *suffix);
bool bytes_has(Bytes bytes, const char *needle);
/* The offset of the first `needle`, or bytes.size. */
size_t bytes_find(Bytes bytes, const char *needle);

/* These take from the front of `rest`, and leave it alone when they return false. */
static inline bool bytes_take_prefix(Bytes *rest, const char *prefix)
{
    if (!bytes_starts(*rest, prefix))
        return false;
    *rest = bytes_after(*rest, strlen(prefix));
    return true;
}

/* The line keeps its newline, if it has one. */
bool bytes_take_line(Bytes *rest, Bytes *line);
/* Skips white space, then takes up to the next. */
bool bytes_take_word(Bytes *rest, Bytes *word);
/* Takes up to the next `separator` or the end, and drops the separator. False once `rest` is empty. */
static inline bool bytes_take_field(Bytes *rest, char separator, Bytes *field)
{
    if (!rest->size)
        return false;
    const char *end = memchr(rest->data, separator, rest->size);
    *field = bytes_head(*rest, end ? (size_t)(end - rest->data) : rest->size);
    *rest = bytes_after(*rest, field->size + 1);
    return true;
}

/* One to eighteen decimal digits. */
bool bytes_take_number(Bytes *rest, uint64_t *number);

/* Quick, and not cryptographic. Chain calls through `seed`. */
uint64_t bytes_hash(Bytes bytes, uint64_t seed);
uint64_t number_hash(uint64_t number, uint64_t seed);

#endif
