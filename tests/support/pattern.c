#include "tests/support/pattern.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <inttypes.h>
#include <string.h>

static void add_filled(Words *argv, const char *argument, const Words *ids, size_t chosen)
{
    Buffer filled = {0};
    for (Bytes rest = bytes_of(argument); rest.size;) {
        if (bytes_take_prefix(&rest, "{id}") || bytes_take_prefix(&rest, "{ids...}")) {
            buffer_add_text(&filled, chosen < ids->count ? ids->items[chosen] : "");
        } else if (bytes_take_prefix(&rest, "{ids,}")) {
            for (size_t i = 0; i < ids->count; i++)
                buffer_printf(&filled, "%s%s", i ? "," : "", ids->items[i]);
        } else if (bytes_take_prefix(&rest, "{user}")) {
            buffer_add_text(&filled, "user1");
        } else {
            buffer_add_char(&filled, rest.data[0]);
            rest = bytes_after(rest, 1);
        }
    }
    words_add(argv, buffer_text(&filled));
    buffer_release(&filled);
}

Words pattern_with_ids(Pattern pattern, const Words *ids)
{
    Words argv = {0};
    for (; *pattern; pattern++) {
        size_t repeats = strstr(*pattern, "{ids...}") ? ids->count : 1;
        for (size_t i = 0; i < repeats; i++)
            add_filled(&argv, *pattern, ids, i);
    }
    return argv;
}

Words pattern_with_numbers(Pattern pattern, const uint64_t *numbers, size_t count)
{
    Words ids = {0};
    for (size_t i = 0; i < count; i++)
        words_adopt(&ids, formatted("%" PRIu64, numbers[i]));
    Words argv = pattern_with_ids(pattern, &ids);
    words_release(&ids);
    return argv;
}
