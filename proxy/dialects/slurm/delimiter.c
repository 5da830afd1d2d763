#include "proxy/dialects/slurm/delimiter.h"

#include "common/limits.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { PUBLIC, SECRET, KINDS };
static char delimiters[KINDS][sizeof "@0123456789abcdef"];

/* squeue would read a leading digit as part of a width, and any "C" in a format as a request for detail. */
static void choose_delimiters(void)
{
    uint64_t random[KINDS] = {0};
    if (getrandom(random, sizeof random, 0) != sizeof random)
        abort();
    for (size_t i = 0; i < KINDS; i++)
        snprintf(delimiters[i], sizeof delimiters[i], "@%016" PRIx64, random[i]);
}

static const char *delimiter_of(size_t kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_delimiters);
    return delimiters[kind];
}

const char *slurm_delimiter(void)
{
    return delimiter_of(PUBLIC);
}

const char *slurm_secret_delimiter(void)
{
    return delimiter_of(SECRET);
}

bool slurm_take_field(Bytes *rest, const char *delimiter, Bytes *field)
{
    size_t size = bytes_find(*rest, delimiter);
    if (size == rest->size)
        return false;
    *field = bytes_head(*rest, size);
    *rest = bytes_after(*rest, size + strlen(delimiter));
    return true;
}

size_t slurm_count_fields(Bytes row, const char *delimiter)
{
    size_t count = 0;
    for (Bytes field; slurm_take_field(&row, delimiter, &field);)
        count++;
    return count;
}

RowOutcome slurm_read_row(Reader *reader, const char *delimiter, size_t field_count, Buffer *row)
{
    buffer_resize(row, 0);
    size_t found = 0;
    Bytes line = {0};
    while (found < field_count && row->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line)) {
        buffer_add(row, line);
        found += slurm_count_fields(line, delimiter);
    }
    if (!row->size)
        return ROW_NONE_LEFT;
    Bytes text = buffer_bytes(row);
    bool closed = bytes_ends(text, "\n") && bytes_ends(bytes_head(text, text.size - 1), delimiter);
    return found == field_count && closed ? ROW_READ : ROW_MALFORMED;
}
