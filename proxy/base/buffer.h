#ifndef QSHIELD_BASE_BUFFER_H
#define QSHIELD_BASE_BUFFER_H

#include "proxy/base/bytes.h"

/* Owned, growing bytes. {0} is valid. Once anything was added, data[size] is a NUL. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_add(Buffer *buffer, Bytes bytes);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_char(Buffer *buffer, char c);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Returns room for `size` more bytes; buffer_resize then claims what was written there. */
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_resize(Buffer *buffer, size_t size);
void buffer_set(Buffer *buffer, Bytes bytes);

Bytes buffer_bytes(const Buffer *buffer);
/* Never NULL. */
const char *buffer_text(const Buffer *buffer);
void buffer_release(Buffer *buffer);

#endif
