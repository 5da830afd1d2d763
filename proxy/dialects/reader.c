#include "proxy/dialects/reader.h"

#include "common/limits.h"

static bool refill(Reader *reader)
{
    if (reader->drained)
        return false;
    reader->unread = reader->more(reader->source);
    reader->drained = reader->unread.size == 0;
    return !reader->drained;
}

/* Takes unread bytes up to and including `end`. False if they ran out first. */
static bool take_through(Reader *reader, char end, Bytes *part)
{
    Bytes all = reader->unread;
    *part = (Bytes){0};
    bytes_take_field(&reader->unread, end, part);
    bool is_complete = part->size < all.size;
    *part = bytes_head(all, part->size + 1);
    return is_complete;
}

static Bytes next_part(Reader *reader, char end)
{
    Bytes part;
    if (take_through(reader, end, &part))
        return part;
    buffer_set(&reader->joined, part);
    for (bool is_complete = false;
         !is_complete && reader->joined.size <= LIMIT_RECORD_BYTES && refill(reader);) {
        is_complete = take_through(reader, end, &part);
        buffer_add(&reader->joined, part);
    }
    return buffer_bytes(&reader->joined);
}

bool reader_until(Reader *reader, char end, Bytes *part)
{
    if (reader->overlong)
        return false;
    if (!reader->repeat)
        reader->last_line = next_part(reader, end);
    reader->repeat = false;
    reader->overlong = reader->last_line.size > LIMIT_RECORD_BYTES;
    *part = reader->last_line;
    return part->size && !reader->overlong;
}

bool reader_line(Reader *reader, Bytes *line)
{
    return reader_until(reader, '\n', line);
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
    Ending ending = reader->end(reader->source);
    if (reader->overlong)
        ending.status = -1;
    return ending;
}

void reader_release(Reader *reader)
{
    buffer_release(&reader->joined);
}
