#include "proxy/dialects/pbs_family/records.h"

#include <string.h>

enum { LONGEST_NOTICE = 4096 };

Bytes text_between(Bytes text, const char *opening, const char *closing)
{
    Bytes rest = bytes_after(text, bytes_find(text, opening) + strlen(opening));
    size_t size = bytes_find(rest, closing);
    return bytes_head(rest, size < rest.size ? size : 0);
}

bool emit_record(RecordSink *sink, Bytes id, Bytes owner, Bytes state, Record record)
{
    record.id = pbs_read_shown_id(id);
    record.owner = bytes_head(owner, bytes_find(owner, "@"));
    record.state = state.size == 1 ? state.data[0] : '\0';
    if (record.id.key == JOB_NONE)
        return false;
    sink->count++;
    sink->record(sink, &record);
    return true;
}

bool take_notice(RecordSink *sink, Bytes text)
{
    if (!sink->notice || sink->notice->size + text.size > LONGEST_NOTICE)
        return false;
    buffer_add(sink->notice, text);
    return true;
}

bool state_is(char state, const char *states)
{
    return state && strchr(states, state);
}

bool read_id_lines(Reader *reader, RecordSink *sink)
{
    for (Bytes line; reader_line(reader, &line);)
        if (!bytes_ends(line, "\n") ||
            !emit_record(sink, bytes_trim(line), (Bytes){0}, (Bytes){0}, (Record){.bytes = line}))
            return false;
    return true;
}
