#include "common/words.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

void words_adopt(Words *words, char *word)
{
    words->items = make_room(words->items, words->count + 1, &words->capacity, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(Words *words, const char *word)
{
    words_adopt(words, duplicate(word));
}

void words_add_bytes(Words *words, Bytes word)
{
    words_adopt(words, bytes_copy(word));
}

void words_add_all(Words *words, const Words *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

void words_release(Words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

const char *entry_value(const char *entry, const char *name)
{
    while (*name && *name == *entry)
        name++, entry++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

const char *environment_get(const char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; !value && environment && *environment; environment++)
        value = entry_value(*environment, name);
    return value;
}

bool list_has(const char *const *list, const char *word)
{
    for (; list && *list; list++)
        if (strcmp(*list, word) == 0)
            return true;
    return false;
}
