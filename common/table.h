/* A hash table of numbers, at 16 bytes an entry. Keys 0 and 1 are the same key. */
#ifndef QSHIELD_COMMON_TABLE_H
#define QSHIELD_COMMON_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key; /* 0 if the entry is free */
    uint64_t value;
} NumberEntry;

/* {0} is valid. */
typedef struct {
    NumberEntry *entries;
    size_t count;
    size_t capacity;
} NumberTable;

/* Pointers to values are valid until the table is next added to. NULL if it is not there. */
uint64_t *numbers_find(const NumberTable *table, uint64_t key);
/* A new key has the value 0. */
uint64_t *numbers_put(NumberTable *table, uint64_t key) __attribute__((returns_nonnull));
/* Growing holds the old and the new entries at once, which a large table avoids by this. */
void numbers_reserve(NumberTable *table, size_t count);
void numbers_release(NumberTable *table);

#endif
