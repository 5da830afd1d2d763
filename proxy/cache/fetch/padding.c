#include "proxy/cache/fetch/padding.h"

enum { COLUMNS = PADDING_WORDS * 64 };

typedef struct {
    uint64_t blank[PADDING_WORDS];
    uint64_t filled[PADDING_WORDS];
} Columns;

/* Sets the columns from `first` up to `end`. */
static void set_columns(uint64_t bits[PADDING_WORDS], size_t first, size_t end)
{
    for (; first < end && first < COLUMNS; first += 64 - first % 64)
        bits[first / 64] |= (end - first < 64 ? (UINT64_C(1) << (end - first)) - 1 : UINT64_MAX)
                            << first % 64;
}

/* A blank before a word only separates it, and a line without blanks, such as a rule, has no columns. */
static void add_line(Columns *columns, Bytes line)
{
    const char *blank = memchr(line.data, ' ', line.size);
    size_t done = 0;
    if (!blank)
        return;
    while (blank && done < COLUMNS) {
        size_t first = (size_t)(blank - line.data);
        size_t end = first + 1;
        while (end < line.size && line.data[end] == ' ')
            end++;
        size_t spare_end = end < line.size && line.data[end] == '\n' ? end : end - 1;
        set_columns(columns->filled, done, first);
        set_columns(columns->blank, first, spare_end);
        done = spare_end;
        blank = memchr(line.data + end, ' ', line.size - end);
    }
    set_columns(columns->filled, done, line.size - 1);
}

static void add_lines(Columns *columns, Bytes text)
{
    for (Bytes line; bytes_take_line(&text, &line);)
        add_line(columns, line);
}

Padding padding_of(const Selection *selection)
{
    Columns rows = {0};
    Columns header = {0};
    for (size_t i = 0; i < selection->count; i++)
        add_lines(&rows, selection->pieces[i].piece.bytes);
    if (selection->count)
        add_lines(&header, selection->header);
    Padding padding = {0};
    for (size_t i = 0; i < PADDING_WORDS; i++) {
        padding.slack[i] = rows.blank[i] & ~rows.filled[i];
        if (header.blank[i])
            padding.header = number_hash(header.blank[i], padding.header + i);
    }
    return padding;
}

static bool has_other_header(const Padding *padding, const Padding *proven)
{
    return padding->header && padding->header != proven->header;
}

bool padding_is_proven(const Padding *padding, const Padding *proven)
{
    for (size_t i = 0; i < PADDING_WORDS; i++)
        if (padding->slack[i] & ~proven->slack[i])
            return false;
    return !has_other_header(padding, proven);
}

void padding_prove(const Padding *padding, Padding *proven)
{
    if (has_other_header(padding, proven))
        *proven = *padding;
    for (size_t i = 0; i < PADDING_WORDS; i++)
        proven->slack[i] |= padding->slack[i];
}
