/* qstat's tables: a header that ends in a line of dashes, then a row for each job. */
#include "common/limits.h"
#include "proxy/dialects/pbs_family/records.h"

#include <ctype.h>

typedef struct {
    size_t owner;
    size_t state;
} Columns;

typedef struct {
    Columns columns;
    RecordSink *sink;
    Buffer pending; /* the latest row, with its indented lines */
} Table;

Bytes row_word(Bytes row, size_t index)
{
    Bytes line = {0};
    Bytes word = {0};
    bytes_take_line(&row, &line);
    for (size_t i = 0; i <= index; i++)
        if (!bytes_take_word(&line, &word))
            return (Bytes){0};
    return word;
}

static bool is_row(const Table *table, Bytes line)
{
    if (!isdigit((unsigned char)line.data[0]))
        return false;
    Bytes state = row_word(line, table->columns.state);
    return state.size == 1 && isupper((unsigned char)state.data[0]);
}

static bool is_title(Bytes line)
{
    return bytes_starts(line, "Job id ") || bytes_starts(line, "Job ID ");
}

/* The header is missing when the first id that was asked for is unknown. */
static bool read_header(const Table *table, Reader *reader)
{
    size_t size = 0;
    bool has_title = false;
    bool is_notice = !table->sink->count;
    for (Bytes line; size <= LIMIT_RECORD_BYTES && reader_line(reader, &line); size += line.size) {
        if (is_row(table, line)) {
            reader_unread(reader);
            break;
        }
        if (table->sink->header)
            buffer_add(table->sink->header, line);
        if (has_title)
            return bytes_starts(line, "----") && bytes_ends(line, "\n");
        has_title = is_title(line);
        is_notice = is_notice && !has_title && take_notice(table->sink, line);
    }
    return size == 0 || is_notice;
}

static bool emit_pending(Table *table)
{
    Bytes row = buffer_bytes(&table->pending);
    bool is_good =
        !row.size || emit_record(table->sink, row_word(row, 0), row_word(row, table->columns.owner),
                                 row_word(row, table->columns.state), (Record){.bytes = row});
    buffer_resize(&table->pending, 0);
    return is_good;
}

static bool add_line(Table *table, Reader *reader, Bytes line)
{
    bool continues = table->pending.size && bytes_starts(line, "   ");
    if (!continues && !emit_pending(table))
        return false;
    /* Each server name among the operands gets a header. A bulk command, which keeps its header, has one. */
    if (!continues && !is_row(table, line)) {
        reader_unread(reader);
        return !table->sink->header && read_header(table, reader);
    }
    buffer_add(&table->pending, line);
    return bytes_ends(line, "\n") && table->pending.size <= LIMIT_RECORD_BYTES;
}

static bool read_table(Reader *reader, RecordSink *sink, Columns columns)
{
    Table table = {.columns = columns, .sink = sink};
    bool is_good = read_header(&table, reader);
    for (Bytes line; is_good && reader_line(reader, &line);)
        is_good = add_line(&table, reader, line);
    is_good = is_good && emit_pending(&table);
    buffer_release(&table.pending);
    return is_good;
}

bool read_short_table(Reader *reader, RecordSink *sink)
{
    return read_table(reader, sink, (Columns){.owner = 2, .state = 4});
}

bool read_long_table(Reader *reader, RecordSink *sink)
{
    return read_table(reader, sink, (Columns){.owner = 1, .state = 9});
}
