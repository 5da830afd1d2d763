#ifndef QSHIELD_COMMON_BUFFER_H
#define QSHIELD_COMMON_BUFFER_H

#include "common/bytes.h"

/* Owned, growing bytes. {0} is valid. Once anything was added, data[size] is a NUL. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

/* For buffer_reserve. */
void buffer_grow(Buffer *buffer, size_t size);

/* Returns room for `size` more bytes; buffer_resize then claims what was written there. */
static inline char *buffer_reserve(Buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity)
        buffer_grow(buffer, size);
    return buffer->data + buffer->size;
}

static inline void buffer_resize(Buffer *buffer, size_t size)
{
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

static inline void buffer_add(Buffer *buffer, Bytes bytes)
{
    char *room = buffer_reserve(buffer, bytes.size);
    if (bytes.size)
        memcpy(room, bytes.data, bytes.size);
    buffer_resize(buffer, buffer->size + bytes.size);
}

static inline void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, bytes_of(text));
}

static inline void buffer_add_char(Buffer *buffer, char c)
{
    buffer_add(buffer, (Bytes){&c, 1});
}

static inline Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

/* In decimal, at a tenth of printf's cost. */
void buffer_add_number(Buffer *buffer, uint64_t number);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_set(Buffer *buffer, Bytes bytes);

/* Never NULL. */
const char *buffer_text(const Buffer *buffer);
void buffer_release(Buffer *buffer);

#endif
