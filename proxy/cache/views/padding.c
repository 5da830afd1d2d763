#include "proxy/cache/views/padding.h"

enum { COLUMNS = PADDING_WORDS * 64 };

typedef struct {
    uint64_t blank[PADDING_WORDS];
    uint64_t filled[PADDING_WORDS];
} Columns;

/* A blank before a word only separates it, and a line without blanks, such as a rule, has no columns. */
static void add_lines(Columns *columns, Bytes text)
{
    for (Bytes line; bytes_take_line(&text, &line);) {
        if (!bytes_has(line, " "))
            continue;
        for (size_t i = 0; i + 1 < line.size && i < COLUMNS; i++) {
            bool is_spare = line.data[i] == ' ' && (line.data[i + 1] == ' ' || line.data[i + 1] == '\n');
            (is_spare ? columns->blank : columns->filled)[i / 64] |= UINT64_C(1) << i % 64;
        }
    }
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
