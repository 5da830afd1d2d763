#include "proxy/dialects/slurm/delimiter.h"

#include "common/limits.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static char delimiter[sizeof "@0123456789abcdef"];

/* squeue would read a leading digit as part of a width, and any "C" in a format as a request for detail. */
static void choose_delimiter(void)
{
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        abort();
    snprintf(delimiter, sizeof delimiter, "@%016" PRIx64, random);
}

const char *slurm_delimiter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_delimiter);
    return delimiter;
}

bool slurm_take_field(Bytes *rest, Bytes *field)
{
    size_t size = bytes_find(*rest, slurm_delimiter());
    if (size == rest->size)
        return false;
    *field = bytes_head(*rest, size);
    *rest = bytes_after(*rest, size + strlen(delimiter));
    return true;
}

size_t slurm_count_fields(Bytes row)
{
    size_t count = 0;
    for (Bytes field; slurm_take_field(&row, &field);)
        count++;
    return count;
}

RowOutcome slurm_read_row(Reader *reader, size_t field_count, Buffer *row)
{
    buffer_resize(row, 0);
    size_t found = 0;
    Bytes line = {0};
    while (found < field_count && row->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line)) {
        buffer_add(row, line);
        found += slurm_count_fields(line);
    }
    if (!row->size)
        return ROW_NONE_LEFT;
    Bytes text = buffer_bytes(row);
    bool closed = bytes_ends(text, "\n") && bytes_ends(bytes_head(text, text.size - 1), slurm_delimiter());
    return found == field_count && closed ? ROW_READ : ROW_MALFORMED;
}
