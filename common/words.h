#ifndef QSHIELD_COMMON_WORDS_H
#define QSHIELD_COMMON_WORDS_H

#include "common/bytes.h"

/* An owned list of strings, such as arguments. {0} is valid. Once one was added, items[count] is NULL. */
typedef struct {
    char **items;
    size_t count;
    size_t capacity;
} Words;

void words_add(Words *words, const char *word);
void words_add_bytes(Words *words, Bytes word);
/* Takes over an allocated string, such as one from formatted(). */
void words_adopt(Words *words, char *word);
void words_add_all(Words *words, const Words *more);
void words_release(Words *words);

/* The value in a NAME=VALUE entry, or NULL if it has another name. */
const char *entry_value(const char *entry, const char *name);
/* The value of `name` in a NULL-terminated list of NAME=VALUE entries, or NULL. */
const char *environment_get(const char *const *environment, const char *name);
/* Whether a NULL-terminated list, which may itself be NULL, holds `word`. */
bool list_has(const char *const *list, const char *word);

#endif
