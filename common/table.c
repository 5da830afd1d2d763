#include "common/table.h"

#include "common/memory.h"

#include <stdlib.h>

static size_t home_of(const NumberTable *table, uint64_t key)
{
    return (size_t)(((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) * table->capacity >> 32);
}

static size_t next_of(const NumberTable *table, size_t place)
{
    return place + 1 == table->capacity ? 0 : place + 1;
}

/* The key's entry, or the free one where it belongs. */
static NumberEntry *entry_of(const NumberTable *table, uint64_t key)
{
    size_t place = home_of(table, key);
    while (table->entries[place].key && table->entries[place].key != key)
        place = next_of(table, place);
    return &table->entries[place];
}

uint64_t *numbers_find(const NumberTable *table, uint64_t key)
{
    NumberEntry *entry = table->count ? entry_of(table, key ? key : 1) : NULL;
    return entry && entry->key ? &entry->value : NULL;
}

void numbers_reserve(NumberTable *table, size_t count)
{
    size_t capacity = count + count / 2 + 8;
    if (capacity <= table->capacity)
        return;
    NumberTable larger = {allocate(capacity * sizeof(NumberEntry)), table->count, capacity};
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].key)
            *entry_of(&larger, table->entries[i].key) = table->entries[i];
    free(table->entries);
    *table = larger;
}

uint64_t *numbers_put(NumberTable *table, uint64_t key)
{
    if (table->count >= table->capacity / 5 * 4)
        numbers_reserve(table, table->capacity);
    key = key ? key : 1;
    NumberEntry *entry = entry_of(table, key);
    table->count += !entry->key;
    entry->key = key;
    return &entry->value;
}

void numbers_release(NumberTable *table)
{
    free(table->entries);
    *table = (NumberTable){0};
}
