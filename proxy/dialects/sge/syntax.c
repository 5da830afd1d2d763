/* The small notations in Grid Engine's arguments and output. */
#include "proxy/dialects/sge/sge.h"

#include "common/memory.h"

/*
 * The documents are read by line, as no XML parser takes them: values hold raw bytes, and 8.1.9 writes `<` as
 * `%lt;`. That escape is also why no value can imitate a tag.
 */
bool sge_xml_value(Bytes line, const char *tag, Bytes *value)
{
    Bytes rest = bytes_trim(line);
    if (!bytes_take_prefix(&rest, "<") || !bytes_take_prefix(&rest, tag) || !bytes_take_prefix(&rest, ">"))
        return false;
    *value = bytes_head(rest, bytes_find(rest, "<"));
    return value->size < rest.size;
}

static const struct {
    const char *escape;
    char plain;
} ENTITIES[] = {{"&amp;", '&'}, {"&lt;", '<'},   {"%lt;", '<'},
                {"&gt;", '>'},  {"&quot;", '"'}, {"&apos;", '\''}};

static char take_character(Bytes *text)
{
    char first = text->data[0];
    for (size_t i = 0; i < COUNT_OF(ENTITIES); i++)
        if (first == ENTITIES[i].escape[0] && bytes_take_prefix(text, ENTITIES[i].escape))
            return ENTITIES[i].plain;
    *text = bytes_after(*text, 1);
    return first;
}

void sge_xml_unescape(Bytes text, Buffer *plain)
{
    buffer_resize(plain, 0);
    while (text.size)
        buffer_add_char(plain, take_character(&text));
}

bool sge_starts_xml(Reader *reader)
{
    Bytes line;
    if (!reader_line(reader, &line))
        return false;
    reader_unread(reader);
    return bytes_starts(line, "<?xml");
}

bool sge_starts_member(Bytes line)
{
    return bytes_starts(line, "      <");
}

bool sge_is_silent(Reader *reader)
{
    Bytes line;
    if (!reader_line(reader, &line))
        return true;
    reader_unread(reader);
    return false;
}

bool sge_skip_notices(Reader *reader, const char *start, const char *other_start)
{
    for (Bytes line; reader_line(reader, &line);) {
        if (bytes_starts(line, start) || bytes_starts(line, other_start)) {
            reader_unread(reader);
            return true;
        }
    }
    return false;
}

/* Larger numbers wrap around in the real commands. */
static bool take_positive(Bytes *rest, uint64_t *number)
{
    return take_job_number(rest, number) && *number > 0 && *number <= UINT32_MAX;
}

bool sge_number(Bytes text, uint64_t *number)
{
    return take_positive(&text, number) && !text.size;
}

int64_t sge_time(Bytes text)
{
    static const char *const LAYOUTS[] = {"%Y-%m-%dT%T", "%a %b %d %T %Y", "%m/%d/%Y %T", "%Y-%m-%d %T"};
    int64_t time = 0;
    for (size_t i = 0; i < COUNT_OF(LAYOUTS) && !time; i++)
        time = read_utc_time(text, LAYOUTS[i]);
    return time;
}

/* Univa counts milliseconds and Cluster Scheduler microseconds. */
int64_t sge_whole_seconds(uint64_t time)
{
    while (time > UINT64_C(100000000000))
        time /= 1000;
    return (int64_t)time;
}

bool sge_take_range(Bytes *rest, SgeRange *range)
{
    Bytes text = *rest;
    if (!take_positive(&text, &range->first))
        return false;
    range->last = range->first;
    range->step = 1;
    if (bytes_take_prefix(&text, "-") && !take_positive(&text, &range->last))
        return false;
    if (bytes_take_prefix(&text, ":") && !take_positive(&text, &range->step))
        return false;
    if (text.size && !bytes_take_prefix(&text, ","))
        return false;
    *rest = text;
    return true;
}

bool sge_job_spec(Bytes spec, uint64_t *number)
{
    Bytes head;
    SgeRange range;
    if (!bytes_take_field(&spec, '.', &head) || !sge_number(head, number))
        return false;
    return !spec.size || (sge_take_range(&spec, &range) && !spec.size);
}

void sge_add_id(Buffer *text, JobKey key)
{
    buffer_add_number(text, job_number(key));
    if (job_is_task(key)) {
        buffer_add_char(text, '.');
        buffer_add_number(text, job_task_index(key));
    }
}

void sge_report(JobSink *sink, JobKey key, JobInfo job)
{
    Buffer id = {0};
    sge_add_id(&id, key);
    job.key = key;
    job.id = buffer_bytes(&id);
    sink->job(sink, &job);
    buffer_release(&id);
}

JobKey sge_parse_id(Bytes id)
{
    uint64_t number = 0;
    uint64_t task = 0;
    if (!take_positive(&id, &number))
        return JOB_NONE;
    if (!id.size)
        return job_plain(number);
    return bytes_take_prefix(&id, ".") && sge_number(id, &task) ? job_task(number, task) : JOB_NONE;
}
