/* qstat -f -F json. Values are escaped, so the indentation of a line tells its depth. */
#include "common/limits.h"
#include "proxy/dialects/pbs/pbs.h"

#include <time.h>

typedef struct {
    const char *timestamp;
    const char *jobs_open;
    const char *job_open;
    const char *job_close;
    const char *jobs_close;
    const char *end_without_jobs;
} JsonStyle;

static const JsonStyle WITH_TABS = {
    "\t\"timestamp\":\t", "\t\"Jobs\":\t{\n", "\t\t\"", "\t\t}", "\t}\n", "}\n"};
static const JsonStyle WITH_SPACES = {"    \"timestamp\":", "    \"Jobs\":{\n", "        \"",
                                      "        }",          "    }\n",          "}"};

static const JsonStyle *style_of(Bytes indented)
{
    return bytes_starts(indented, "\t") ? &WITH_TABS : &WITH_SPACES;
}

static bool next_line_is(Reader *reader, const char *text)
{
    Bytes line;
    return reader_line(reader, &line) && bytes_is(line, text);
}

/* Reads up to and including the first line that ends in no comma, which it leaves in `last`. */
static bool read_prologue(Reader *reader, Buffer *prologue, Bytes *last)
{
    while (prologue->size <= LIMIT_RECORD_BYTES && reader_line(reader, last)) {
        if (!bytes_ends(*last, ",\n"))
            return true;
        buffer_add(prologue, *last);
    }
    return false;
}

static Bytes string_value(Bytes job, const char *quoted_key)
{
    Bytes line = text_between(job, quoted_key, "\n");
    return text_between(line, "\"", "\"");
}

/* Leaves the job without the comma and newline after it. */
static bool read_job(Reader *reader, const JsonStyle *style, Buffer *job, bool *has_next)
{
    buffer_resize(job, 0);
    for (Bytes line; job->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        if (bytes_take_prefix(&line, style->job_close)) {
            buffer_add_text(job, style->job_close);
            *has_next = bytes_is(line, ",\n");
            return bytes_starts(buffer_bytes(job), style->job_open) && (*has_next || bytes_is(line, "\n"));
        }
        buffer_add(job, line);
    }
    return false;
}

static bool read_jobs(Reader *reader, const JsonStyle *style, RecordSink *sink)
{
    Buffer job = {0};
    bool is_good = true;
    for (bool has_next = true; is_good && has_next;) {
        is_good = read_job(reader, style, &job, &has_next);
        Bytes text = buffer_bytes(&job);
        is_good =
            is_good && emit_record(sink, text_between(text, "\"", "\""), string_value(text, "\"Job_Owner\":"),
                                   string_value(text, "\"job_state\":"), (Record){.bytes = text});
    }
    buffer_release(&job);
    return is_good && next_line_is(reader, style->jobs_close) && next_line_is(reader, "}\n");
}

static bool read_after_timestamp(Reader *reader, const JsonStyle *style, RecordSink *sink, Buffer *prologue)
{
    Bytes line;
    if (!read_prologue(reader, prologue, &line))
        return false;
    if (prologue->size && bytes_is(line, style->jobs_open)) {
        buffer_resize(prologue, prologue->size - 2);
        return read_jobs(reader, style, sink);
    }
    buffer_add(prologue, bytes_head(line, line.size - 1));
    return next_line_is(reader, style->end_without_jobs);
}

bool pbs_read_json(Reader *reader, RecordSink *sink)
{
    Bytes line;
    if (!next_line_is(reader, "{\n") || !reader_line(reader, &line))
        return false;
    const JsonStyle *style = style_of(line);
    Buffer prologue = {0};
    bool is_good = bytes_starts(line, style->timestamp) &&
                   read_after_timestamp(reader, style, sink, &prologue) && !reader_line(reader, &line);
    if (sink->header)
        buffer_set(sink->header, buffer_bytes(&prologue));
    buffer_release(&prologue);
    return is_good;
}

void pbs_open_json(Bytes header, bool has_jobs, Answer *answer)
{
    const JsonStyle *style = style_of(header);
    answer_outf(answer, "{\n%s%lld,\n", style->timestamp, (long long)time(NULL));
    answer_out(answer, header);
    if (has_jobs)
        answer_outf(answer, ",\n%s", style->jobs_open);
}

void pbs_close_json(Bytes header, bool has_jobs, Answer *answer)
{
    const JsonStyle *style = style_of(header);
    if (has_jobs)
        answer_outf(answer, "\n%s}\n", style->jobs_close);
    else
        answer_outf(answer, "\n%s", style->end_without_jobs);
}

bool pbs_json_has_tabs(Bytes header)
{
    return style_of(header) == &WITH_TABS;
}
