#include "proxy/base/buffer.h"

#include "proxy/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_reserve(Buffer *buffer, size_t size)
{
    buffer->data = make_room(buffer->data, buffer->size + size, &buffer->capacity, 1);
    return buffer->data + buffer->size;
}

void buffer_resize(Buffer *buffer, size_t size)
{
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

void buffer_add(Buffer *buffer, Bytes bytes)
{
    char *room = buffer_reserve(buffer, bytes.size);
    if (bytes.size)
        memcpy(room, bytes.data, bytes.size);
    buffer_resize(buffer, buffer->size + bytes.size);
}

void buffer_set(Buffer *buffer, Bytes bytes)
{
    buffer->size = 0;
    buffer_add(buffer, bytes);
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, bytes_of(text));
}

void buffer_add_char(Buffer *buffer, char c)
{
    buffer_add(buffer, (Bytes){&c, 1});
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    size_t room = 128;
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        size_t needed = length < 0 ? 0 : (size_t)length;
        if (needed <= room) {
            buffer_resize(buffer, buffer->size + needed);
            return;
        }
        room = needed;
    }
}

Bytes buffer_bytes(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_release(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
