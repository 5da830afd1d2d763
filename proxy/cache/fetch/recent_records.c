#include "proxy/cache/fetch/recent_records.h"

#include "common/clock.h"
#include "common/limits.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SHORTEST_TAIL ((off_t)(64 * KIB))
#define LONGEST_TAIL ((off_t)(64 * MIB))

typedef struct {
    FILE *file;
    const AccountingFormat *format;
    char *text;
    size_t capacity;
    Bytes line;
    uint64_t number;
    int64_t end_time;
} Records;

static bool next_line(Records *records)
{
    ssize_t size = getline(&records->text, &records->capacity, records->file);
    records->line = (Bytes){records->text, size > 0 ? (size_t)size : 0};
    return bytes_ends(records->line, "\n");
}

static bool next_record(Records *records)
{
    while (next_line(records))
        if (records->format->read_line(records->line, &records->number, &records->end_time))
            return true;
    return false;
}

static void seek_line(Records *records, off_t offset)
{
    if (fseeko(records->file, offset, SEEK_SET) == 0 && offset)
        next_line(records);
}

/* Records are added as jobs end, so their end times are nearly in order. */
static bool starts_before(Records *records, off_t offset, int64_t since)
{
    seek_line(records, offset);
    while (next_record(records))
        if (records->end_time)
            return records->end_time < since;
    return false;
}

static bool has_word(Bytes line, const char *word)
{
    for (size_t at = 0; (at += bytes_find(bytes_after(line, at), word)) < line.size; at++) {
        size_t end = at + strlen(word);
        if ((!at || !isalnum((unsigned char)line.data[at - 1])) &&
            (end == line.size || !isalnum((unsigned char)line.data[end])))
            return true;
    }
    return false;
}

/* A job that never started has no end time. Its record is older than the next, or than the file's last
 * change. */
static void date_timeless(JobKeys *timeless, bool are_recent, NumberTable *ends)
{
    for (size_t i = 0; are_recent && i < timeless->count; i++)
        numbers_put(ends, (uint64_t)timeless->items[i]);
    timeless->count = 0;
}

static void collect(Records *records, const char *user, int64_t since, int64_t changed, NumberTable *ends)
{
    JobKeys timeless = {0};
    while (next_record(records)) {
        if (records->end_time)
            date_timeless(&timeless, records->end_time >= since, ends);
        JobKey key = job_plain(records->number);
        if (key <= 0 || (records->end_time && records->end_time < since) || !has_word(records->line, user))
            continue;
        if (!records->end_time) {
            keys_add(&timeless, key);
            continue;
        }
        uint64_t *end = numbers_put(ends, (uint64_t)key);
        *end = (uint64_t)later_of((int64_t)*end, records->end_time);
    }
    date_timeless(&timeless, changed >= since, ends);
    keys_release(&timeless);
}

static FILE *open_first(const AccountingFormat *format, const Invocation *invocation)
{
    Words paths = {0};
    format->paths(invocation, &paths);
    FILE *file = NULL;
    for (size_t i = 0; !file && i < paths.count; i++)
        file = fopen(paths.items[i], "re");
    words_release(&paths);
    return file;
}

static RecordsFound read_tail(Records *records, const char *user, int64_t since, NumberTable *ends)
{
    struct stat status;
    if (fstat(fileno(records->file), &status) != 0)
        return RECORDS_UNREADABLE;
    off_t tail = SHORTEST_TAIL;
    bool reaches;
    while (!(reaches = tail >= status.st_size || starts_before(records, status.st_size - tail, since)) &&
           tail < LONGEST_TAIL)
        tail *= 2;
    seek_line(records, later_of(status.st_size - tail, 0));
    collect(records, user, since, status.st_mtime, ends);
    return ferror(records->file) ? RECORDS_UNREADABLE : reaches ? RECORDS_ALL : RECORDS_SOME;
}

RecordsFound find_recent_records(const AccountingFormat *format, const Invocation *invocation, int64_t since,
                                 NumberTable *ends)
{
    Records records = {.file = open_first(format, invocation), .format = format};
    if (!records.file)
        return RECORDS_UNREADABLE;
    RecordsFound found = read_tail(&records, invocation->user, since, ends);
    fclose(records.file);
    free(records.text);
    return found;
}
