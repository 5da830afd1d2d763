#include "proxy/dialects/reader.h"

#include "proxy/base/limits.h"

Reader reader_over(Bytes output, Bytes errors, int status)
{
    return (Reader){.unread = output, .drained = true, .ending = {errors, status}};
}

static bool refill(Reader *reader)
{
    if (reader->drained)
        return false;
    reader->unread = reader->more(reader->source);
    reader->drained = reader->unread.size == 0;
    return !reader->drained;
}

static bool is_complete(Bytes line)
{
    return line.size && line.data[line.size - 1] == '\n';
}

static Bytes next_line(Reader *reader)
{
    Bytes part = {0};
    if (bytes_take_line(&reader->unread, &part) && is_complete(part))
        return part;
    buffer_set(&reader->joined, part);
    while (reader->joined.size <= LIMIT_RECORD_BYTES && !is_complete(buffer_bytes(&reader->joined)) &&
           refill(reader)) {
        bytes_take_line(&reader->unread, &part);
        buffer_add(&reader->joined, part);
    }
    return buffer_bytes(&reader->joined);
}

bool reader_line(Reader *reader, Bytes *line)
{
    if (reader->overlong)
        return false;
    if (!reader->repeat)
        reader->last_line = next_line(reader);
    reader->repeat = false;
    reader->overlong = reader->last_line.size > LIMIT_RECORD_BYTES;
    *line = reader->last_line;
    return line->size && !reader->overlong;
}

void reader_unread(Reader *reader)
{
    reader->repeat = true;
}

Ending reader_finish(Reader *reader)
{
    while (refill(reader))
        continue;
    reader->unread = (Bytes){0};
    reader->repeat = false;
    Ending ending = reader->end ? reader->end(reader->source) : reader->ending;
    if (reader->overlong)
        ending.status = -1;
    return ending;
}

void reader_release(Reader *reader)
{
    buffer_release(&reader->joined);
}
