#include "tests/support/tool_calls.h"

#include "common/files.h"
#include "common/limits.h"
#include "tests/support/recording.h"

#include <err.h>
#include <jansson.h>

#define TABLE "tests/recordings/calls.tsv"

static Words pattern_in(Bytes field)
{
    json_t *array = json_loadb(field.data, field.size, 0, NULL);
    if (!json_array_size(array))
        errx(1, "not an argv in " TABLE ": %.*s", BYTES_ARG(field));
    Words pattern = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        words_add(&pattern, json_string_value(json_array_get(array, i)));
    json_decref(array);
    return pattern;
}

size_t each_tool_call(const char *dialect, void (*visit)(ToolCall call, void *context), void *context)
{
    Buffer table = {0};
    if (!read_file(TABLE, MIB, &table))
        err(1, "cannot read " TABLE);
    size_t visited = 0;
    Bytes row;
    for (Bytes rest = buffer_bytes(&table); bytes_take_field(&rest, '\n', &row);) {
        enum { CLIENT, SCHEDULER, PATTERN, KIND, COLUMNS };
        Bytes fields[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            if (!bytes_take_field(&row, '\t', &fields[i]))
                errx(1, "a row of " TABLE " has only %zu columns", i);
        if (!bytes_is(fields[SCHEDULER], dialect))
            continue;
        Words pattern = pattern_in(fields[PATTERN]);
        visit((ToolCall){words_list(&pattern), bytes_is(fields[KIND], "per-job")}, context);
        words_release(&pattern);
        visited++;
    }
    buffer_release(&table);
    return visited;
}
