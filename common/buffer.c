#include "common/buffer.h"

#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(Buffer *buffer, size_t size)
{
    buffer->data = make_room(buffer->data, buffer->size + size, &buffer->capacity, 1);
}

void buffer_set(Buffer *buffer, Bytes bytes)
{
    buffer->size = 0;
    buffer_add(buffer, bytes);
}

void buffer_add_number(Buffer *buffer, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    buffer_add(buffer, (Bytes){digits + first, sizeof digits - first});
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

const char *buffer_text(const Buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_release(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
