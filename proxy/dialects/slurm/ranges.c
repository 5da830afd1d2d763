#include "proxy/dialects/slurm/ranges.h"

#include "common/limits.h"

#include <inttypes.h>

enum { MOST_BRACKETS = 8 };

size_t slurm_first_item_size(Bytes list)
{
    bool in_brackets = false;
    size_t size = 0;
    for (; size < list.size && (in_brackets || list.data[size] != ','); size++)
        in_brackets = list.data[size] == '[' || (in_brackets && list.data[size] != ']');
    return size;
}

bool slurm_take_range(Bytes *rest, NumberRange *range)
{
    Bytes after = *rest;
    *range = (NumberRange){.step = 1};
    if (!bytes_take_number(&after, &range->first))
        return false;
    range->digits = (int)(rest->size - after.size);
    range->last = range->first;
    if (bytes_take_prefix(&after, "-") && !bytes_take_number(&after, &range->last))
        return false;
    if (bytes_take_prefix(&after, ":") && !bytes_take_number(&after, &range->step))
        return false;
    if (range->last < range->first || !range->step)
        return false;
    bytes_take_prefix(&after, ",");
    *rest = after;
    return true;
}

/* Adds each name that `pattern` can give after the part that is in `name` already. */
static bool expand_pattern(Bytes pattern, Buffer *name, size_t depth, Buffer *hosts)
{
    size_t plain = bytes_find(pattern, "[");
    buffer_add(name, bytes_head(pattern, plain));
    if (plain == pattern.size) {
        buffer_printf(hosts, "%s%s", hosts->size ? "," : "", buffer_text(name));
        return hosts->size <= MIB;
    }
    Bytes ranges = bytes_after(pattern, plain + 1);
    Bytes tail = bytes_after(ranges, bytes_find(ranges, "]") + 1);
    size_t stem = name->size;
    for (NumberRange range; depth < MOST_BRACKETS && slurm_take_range(&ranges, &range);) {
        for (uint64_t number = range.first; number <= range.last; number += range.step) {
            buffer_resize(name, stem);
            buffer_printf(name, "%0*" PRIu64, range.digits, number);
            if (!expand_pattern(tail, name, depth + 1, hosts))
                return false;
        }
    }
    return name->size > stem && bytes_starts(ranges, "]");
}

void slurm_expand_hosts(Bytes list, Buffer *hosts)
{
    Buffer name = {0};
    bool expanded = true;
    for (Bytes rest = list; expanded && rest.size;) {
        size_t size = slurm_first_item_size(rest);
        buffer_resize(&name, 0);
        expanded = expand_pattern(bytes_head(rest, size), &name, 0, hosts);
        rest = bytes_after(rest, size + 1);
    }
    if (!expanded)
        buffer_set(hosts, list);
    buffer_release(&name);
}
