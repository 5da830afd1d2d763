/*
 * qstat -x: for each operand a document, `<Data><Job>...</Job>...</Data>`, all on one line. Values hold raw
 * control characters and invalid UTF-8, which an XML parser would refuse, but `<`, `>` and `&` are escaped.
 */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/torque/torque.h"

#include <stdio.h>

Bytes torque_element(Bytes job, const char *name)
{
    char opening[64];
    snprintf(opening, sizeof opening, "<%s>", name);
    return text_between(job, opening, "<");
}

void torque_unescape(Bytes text, Buffer *plain)
{
    static const char *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};
    static const char characters[] = "<>&\"'";
    while (text.size) {
        size_t i = 0;
        while (i < COUNT_OF(entities) && !bytes_take_prefix(&text, entities[i]))
            i++;
        if (i < COUNT_OF(entities)) {
            buffer_add_char(plain, characters[i]);
        } else {
            buffer_add_char(plain, text.data[0]);
            text = bytes_after(text, 1);
        }
    }
}

static bool read_job(Reader *reader, RecordSink *sink, Buffer *job)
{
    buffer_set(job, bytes_of("<Job>"));
    for (Bytes tag; job->size <= LIMIT_RECORD_BYTES && reader_until(reader, '>', &tag);) {
        buffer_add(job, tag);
        if (!bytes_is(tag, "</Job>"))
            continue;
        Bytes text = buffer_bytes(job);
        return emit_record(sink, torque_element(text, "Job_Id"), torque_element(text, "Job_Owner"),
                           torque_element(text, "job_state"), (Record){.bytes = text});
    }
    return false;
}

static bool read_jobs(Reader *reader, RecordSink *sink)
{
    Buffer job = {0};
    Bytes tag = {0};
    bool is_good = true;
    while (is_good && reader_until(reader, '>', &tag) && bytes_is(tag, "<Job>"))
        is_good = read_job(reader, sink, &job);
    buffer_release(&job);
    return is_good && bytes_is(tag, "</Data>");
}

/* Older versions print no declaration. */
static bool read_document(Reader *reader, RecordSink *sink, Bytes tag)
{
    if (sink->header)
        buffer_set(sink->header, tag);
    if (bytes_starts(tag, "<?xml ")) {
        if (!reader_until(reader, '>', &tag) || !bytes_take_prefix(&tag, "\n"))
            return false;
        if (sink->header)
            buffer_printf(sink->header, "\n%.*s", BYTES_ARG(tag));
    }
    Bytes line;
    return bytes_is(tag, "<Data>") && read_jobs(reader, sink) && reader_line(reader, &line) &&
           bytes_is(line, "\n");
}

bool torque_read_xml(Reader *reader, RecordSink *sink)
{
    bool has_begun = false;
    for (Bytes tag; reader_until(reader, '>', &tag);) {
        size_t start = bytes_find(tag, bytes_has(tag, "<?xml ") ? "<?xml " : "<Data>");
        if (start && (has_begun || !take_notice(sink, bytes_head(tag, start))))
            return false;
        has_begun |= start < tag.size;
        if (has_begun && !read_document(reader, sink, bytes_after(tag, start)))
            return false;
    }
    return true;
}
