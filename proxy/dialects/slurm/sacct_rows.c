#include "proxy/dialects/slurm/sacct_rows.h"

#include "proxy/dialects/slurm/sacct.h"

#include <string.h>

SacctRows sacct_rows_of(const Call *call, Reader *reader)
{
    const char *style = call->view.items[SACCT_VIEW_STYLE];
    return (SacctRows){
        .reader = reader,
        .delimiter = style[0] ? call->view.items[SACCT_VIEW_DELIMITER] : NULL,
        .delimiter_ends_row = strcmp(style, "-p") == 0,
    };
}

static void split_delimited(SacctRows *rows, Bytes row)
{
    for (size_t i = 0; i < SACCT_KEY_COUNT; i++)
        slurm_take_field(&row, slurm_delimiter(), &rows->keys[i]);
    buffer_resize(&rows->text, 0);
    Bytes field;
    for (size_t i = SACCT_KEY_COUNT; slurm_take_field(&row, slurm_delimiter(), &field);) {
        buffer_add(&rows->text, field);
        if (++i < rows->field_count || rows->delimiter_ends_row)
            buffer_add_text(&rows->text, rows->delimiter);
    }
    buffer_add_char(&rows->text, '\n');
}

static bool split_fixed(SacctRows *rows, Bytes row)
{
    for (size_t i = 0; i < SACCT_KEY_COUNT; i++) {
        rows->keys[i] = bytes_trim(bytes_head(row, rows->key_widths[i]));
        row = bytes_after(row, rows->key_widths[i]);
        if (!bytes_take_prefix(&row, " "))
            return false;
    }
    buffer_set(&rows->text, row);
    return bytes_ends(row, " \n");
}

static bool read_fixed_header(SacctRows *rows, Buffer *header)
{
    Bytes dashes;
    if (!reader_line(rows->reader, &dashes) || dashes.size != rows->row.size)
        return false;
    rows->row_size = dashes.size;
    Bytes rest = dashes;
    for (size_t i = 0; i < SACCT_KEY_COUNT; i++) {
        Bytes column;
        if (!bytes_take_field(&rest, ' ', &column) || !bytes_starts(column, "-"))
            return false;
        rows->key_widths[i] = column.size;
    }
    if (!split_fixed(rows, buffer_bytes(&rows->row)))
        return false;
    buffer_add(header, buffer_bytes(&rows->text));
    buffer_add(header, rest);
    return true;
}

bool sacct_read_header(SacctRows *rows, Buffer *header)
{
    Bytes names;
    if (!reader_line(rows->reader, &names) || !bytes_ends(names, "\n"))
        return false;
    buffer_set(&rows->row, names);
    if (!rows->delimiter)
        return read_fixed_header(rows, header);
    rows->field_count = slurm_count_fields(names, slurm_delimiter());
    if (rows->field_count <= SACCT_KEY_COUNT)
        return false;
    split_delimited(rows, names);
    buffer_add(header, buffer_bytes(&rows->text));
    return true;
}

/* A number may overflow its column. A row with a newline in it is known only by having the exact size. */
static RowOutcome read_fixed_row(SacctRows *rows)
{
    buffer_resize(&rows->row, 0);
    size_t lines = 0;
    for (Bytes line; rows->row.size < rows->row_size && reader_line(rows->reader, &line); lines++)
        buffer_add(&rows->row, line);
    if (!lines)
        return ROW_NONE_LEFT;
    bool sized = rows->row.size == rows->row_size || (lines == 1 && rows->row.size > rows->row_size);
    return sized && split_fixed(rows, buffer_bytes(&rows->row)) ? ROW_READ : ROW_MALFORMED;
}

RowOutcome sacct_read_row(SacctRows *rows)
{
    if (!rows->delimiter)
        return read_fixed_row(rows);
    RowOutcome outcome = slurm_read_row(rows->reader, slurm_delimiter(), rows->field_count, &rows->row);
    if (outcome == ROW_READ)
        split_delimited(rows, buffer_bytes(&rows->row));
    return outcome;
}

void sacct_rows_release(SacctRows *rows)
{
    buffer_release(&rows->row);
    buffer_release(&rows->text);
}
