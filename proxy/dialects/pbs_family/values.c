#include "proxy/dialects/pbs_family/values.h"

#include <ctype.h>
#include <inttypes.h>

#define INDEX_PATTERN "^array_index^"
enum { WORD_BYTES = 8, MOST_CLOCK_FIELDS = 3 };

int64_t pbs_read_count(Bytes text)
{
    uint64_t count = 0;
    return bytes_take_number(&text, &count) && !text.size ? (int64_t)count : 0;
}

static bool take_letter(Bytes *rest, char letter)
{
    bool is_there = rest->size && tolower((unsigned char)rest->data[0]) == letter;
    *rest = bytes_after(*rest, is_there);
    return is_there;
}

int64_t pbs_read_size(Bytes text)
{
    static const char PREFIXES[] = "kmgtp";
    uint64_t number = 0;
    if (!bytes_take_number(&text, &number))
        return 0;
    uint64_t unit = 1;
    for (unsigned i = 0; PREFIXES[i] && unit == 1; i++)
        if (take_letter(&text, PREFIXES[i]))
            unit <<= 10 * (i + 1);
    if (!take_letter(&text, 'b') && take_letter(&text, 'w'))
        unit *= WORD_BYTES;
    return text.size || number > INT64_MAX / unit ? 0 : (int64_t)(number * unit);
}

int64_t pbs_read_duration(Bytes text)
{
    int64_t seconds = 0;
    for (int i = 0; i < MOST_CLOCK_FIELDS; i++) {
        uint64_t field = 0;
        if (!bytes_take_number(&text, &field) || field > UINT32_MAX)
            return 0;
        seconds = seconds * 60 + (int64_t)field;
        if (!bytes_take_prefix(&text, ":"))
            break;
    }
    return text.size ? 0 : seconds;
}

static void add_expanded(Bytes pattern, JobKey job, Buffer *path)
{
    while (job_is_task(job) && bytes_has(pattern, INDEX_PATTERN)) {
        size_t at = bytes_find(pattern, INDEX_PATTERN);
        buffer_add(path, bytes_head(pattern, at));
        buffer_add_number(path, job_task_index(job));
        pattern = bytes_after(pattern, at + strlen(INDEX_PATTERN));
    }
    buffer_add(path, pattern);
}

/* qsub -k leaves the file under its default name where the job ran, whatever path was asked for. */
static void add_kept_path(const PbsStream *stream, Buffer *path)
{
    if (!bytes_starts(stream->job_dir, "/") || !stream->name.size)
        return;
    buffer_printf(path, "%.*s/%.*s.%c%" PRIu64, BYTES_ARG(stream->job_dir), BYTES_ARG(stream->name),
                  stream->letter, job_number(stream->job));
    if (job_is_task(stream->job))
        buffer_printf(path, ".%" PRIu64, job_task_index(stream->job));
}

void pbs_stream_path(const PbsStream *stream, Buffer *path)
{
    if (bytes_has(stream->keep_files, (const char[]){stream->letter, '\0'}) &&
        !bytes_has(stream->keep_files, "d")) {
        add_kept_path(stream, path);
        return;
    }
    Bytes file = stream->path;
    if (!bytes_starts(file, "/"))
        file = bytes_after(file, bytes_find(file, ":") + 1);
    /* A backslash may be qstat's escape or the name's own. */
    if (!bytes_starts(file, "/") || bytes_has(file, "\\"))
        return;
    add_expanded(file, stream->job, path);
    if (bytes_ends(file, "/"))
        buffer_printf(path, "%.*s.%s", BYTES_ARG(stream->full_id), stream->letter == 'o' ? "OU" : "ER");
}
