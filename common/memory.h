/* Allocation that cannot fail: it aborts, and a shim whose proxy died runs the real command. */
#ifndef QSHIELD_COMMON_MEMORY_H
#define QSHIELD_COMMON_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zero-filled. */
void *allocate(size_t size) __attribute__((returns_nonnull));
char *duplicate(const char *text) __attribute__((returns_nonnull));
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Returns `items`, moved if need be so that it has room for `count` + 1 of them. */
void *make_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
