/* The parameters of `GET /v1/jobs`. */
#include "proxy/http/routes/listing.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_state(Bytes name, unsigned *states)
{
    for (JobState state = 0; state < (JobState)JOB_STATE_COUNT; state++) {
        const char *known = job_state_name(state);
        if (name.size == strlen(known) && strncasecmp(name.data, known, name.size) == 0) {
            *states |= 1U << state;
            return true;
        }
    }
    return false;
}

static bool read_states(Selector *selector, Bytes value)
{
    for (Bytes name; bytes_take_field(&value, ',', &name);)
        if (!read_state(bytes_trim(name), &selector->states))
            return false;
    return true;
}

static bool read_queue(Selector *selector, Bytes value)
{
    buffer_set(&selector->queue, value);
    return true;
}

static bool read_id(Selector *selector, Bytes value)
{
    buffer_set(&selector->id, value);
    return true;
}

/* From a shell's pattern to SQL's, which negates with `^` and has no backslash. */
static bool read_glob(Selector *selector, Bytes value)
{
    Buffer *glob = &selector->name;
    while (value.size) {
        if (bytes_take_prefix(&value, "[")) {
            bool negated = bytes_take_prefix(&value, "!") || bytes_take_prefix(&value, "^");
            size_t end = 1 + bytes_find(bytes_after(value, 1), "]");
            if (end >= value.size)
                return false;
            buffer_printf(glob, "[%s%.*s]", negated ? "^" : "", (int)end, value.data);
            value = bytes_after(value, end + 1);
            continue;
        }
        bool escaped = value.size > 1 && bytes_take_prefix(&value, "\\");
        buffer_printf(glob, escaped && strchr("*?[", value.data[0]) ? "[%c]" : "%c", value.data[0]);
        value = bytes_after(value, 1);
    }
    return true;
}

static bool read_limit(Selector *selector, Bytes value)
{
    uint64_t limit = 0;
    bool is_number = bytes_take_number(&value, &limit) && !value.size;
    selector->limit = (size_t)limit;
    return is_number && limit >= 1 && limit <= MOST_PAGE_JOBS;
}

/* DIALECT-NUMBER-SLOT: the first job of the page. */
static bool read_cursor(Selector *selector, Bytes value)
{
    Bytes name = {0};
    bytes_take_field(&value, '-', &name);
    char *dialect = bytes_copy(name);
    selector->cursor_dialect = dialect_named(dialect);
    free(dialect);
    uint64_t number = 0;
    uint64_t slot = 0;
    if (!bytes_take_number(&value, &number) || !bytes_take_prefix(&value, "-") ||
        !bytes_take_number(&value, &slot) || value.size || number > JOB_MAX_NUMBER || slot > JOB_SLOT_MASK)
        return false;
    selector->cursor_key = job_plain(number) + (JobKey)slot;
    return selector->cursor_dialect;
}

static const struct {
    const char *name;
    bool (*read)(Selector *selector, Bytes value);
    const char *expected;
} PARAMETERS[] = {
    {"state", read_states, "queued, held, running, suspended, done, failed or ended, or several with commas"},
    {"queue", read_queue, "the name of a queue"},
    {"name", read_glob, "a pattern such as align-* or run[0-9]"},
    {"id", read_id, "the id of a job or an array"},
    {"limit", read_limit, "a number from 1 to 10000"},
    {"cursor", read_cursor, "the value of `next` in an earlier answer"},
};

bool selector_add(Selector *selector, const char *name, Bytes value, Buffer *problem)
{
    size_t i = 0;
    while (i < COUNT_OF(PARAMETERS) && strcmp(PARAMETERS[i].name, name) != 0)
        i++;
    if (i == COUNT_OF(PARAMETERS))
        buffer_printf(problem, "%.64s is not a parameter; there are state, queue, name, id, limit and cursor",
                      name);
    else if (selector->given & 1U << i && PARAMETERS[i].read != read_states)
        buffer_printf(problem, "%s is given twice", name);
    else if (value.size > LONGEST_FILTER)
        buffer_printf(problem, "%s is longer than %d bytes", name, LONGEST_FILTER);
    else if (!value.size || memchr(value.data, '\0', value.size) || !PARAMETERS[i].read(selector, value))
        buffer_printf(problem, "%s must be %s, not \"%.*s\"", name, PARAMETERS[i].expected,
                      BYTES_ARG(bytes_head(value, 64)));
    else
        selector->given |= 1U << i;
    return !problem->size;
}

void selector_release(Selector *selector)
{
    buffer_release(&selector->queue);
    buffer_release(&selector->name);
    buffer_release(&selector->id);
}
