#include "proxy/http/routes/selector.h"

#include "common/memory.h"
#include "proxy/http/routes/job_ids.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_word(Bytes text, const char *word)
{
    return word && text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static bool read_states(Selector *selector, Bytes value)
{
    for (Bytes name; bytes_take_field(&value, ',', &name);) {
        unsigned state = 0;
        while (!is_word(bytes_trim(name), job_state_name((JobState)state)))
            if (++state == JOB_STATE_COUNT)
                return false;
        selector->states |= 1U << state;
    }
    return true;
}

static bool read_outcomes(Selector *selector, Bytes value)
{
    for (Bytes name; bytes_take_field(&value, ',', &name);) {
        unsigned outcome = 0;
        while (!is_word(bytes_trim(name), job_outcome_name((JobOutcome)outcome)))
            if (++outcome == JOB_OUTCOME_COUNT)
                return false;
        selector->outcomes |= 1U << outcome;
    }
    return true;
}

static bool read_stuck(Selector *selector, Bytes value)
{
    selector->stuck = is_word(value, "true") ? MATCH_STUCK : is_word(value, "false") ? MATCH_NOT_STUCK : 0;
    return selector->stuck;
}

static bool read_user(Selector *selector, Bytes value)
{
    buffer_set(&selector->user, value);
    return true;
}

static bool read_step(Selector *selector, Bytes value)
{
    buffer_set(&selector->step, value);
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
    {"outcome", read_outcomes,
     "success, exit, signal, timeout, out_of_memory, cancelled, node_failure or not_started, or several with "
     "commas"},
    {"stuck", read_stuck, "true or false"},
    {"queue", read_queue, "the name of a queue"},
    {"user", read_user, "the name of a user"},
    {"step", read_step, "a job's `step`"},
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
        buffer_printf(
            problem,
            "%.64s is not a parameter; there are state, outcome, stuck, queue, user, step, name, id, "
            "limit and cursor",
            name);
    else if (selector->given & 1U << i && PARAMETERS[i].read != read_states &&
             PARAMETERS[i].read != read_outcomes)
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
    buffer_release(&selector->user);
    buffer_release(&selector->step);
    buffer_release(&selector->name);
    buffer_release(&selector->id);
}

static bool is_before(const Dialect *a, const Dialect *b)
{
    for (const Dialect *const *dialect = DIALECTS; b && *dialect != b; dialect++)
        if (*dialect == a)
            return true;
    return false;
}

/* False if no job of this scheduler can match. */
static bool make_filter(const Selector *selector, const Dialect *dialect, JobFilter *filter)
{
    *filter = (JobFilter){.keys = ALL_KEYS,
                          .states = selector->states,
                          .outcomes = selector->outcomes,
                          .stuck = selector->stuck,
                          .user = buffer_bytes(&selector->user),
                          .queue = buffer_bytes(&selector->queue),
                          .name = buffer_bytes(&selector->name)};
    if (selector->id.size) {
        JobKey key = key_of_id(dialect, buffer_bytes(&selector->id));
        if (key == JOB_NONE)
            return false;
        filter->keys = keys_meant_by(key);
    }
    if (dialect == selector->cursor_dialect && selector->cursor_key > filter->keys.first)
        filter->keys.first = selector->cursor_key;
    return !is_before(dialect, selector->cursor_dialect);
}

typedef struct {
    const Selector *selector;
    const Dialect *dialect;
    SelectedVisitor *visit;
    void *context;
    Buffer step;
    bool wants_more;
} Walk;

static bool visit_if_in_step(void *context, const JobInfo *job)
{
    Walk *walk = context;
    Bytes wanted = buffer_bytes(&walk->selector->step);
    if (wanted.size)
        job_step(job->name, &walk->step);
    if (bytes_equal(buffer_bytes(&walk->step), wanted))
        walk->wants_more = walk->visit(walk->context, walk->dialect, job);
    return walk->wants_more;
}

void selector_each_job(const Selector *selector, Store *store, const Sources *sources, SelectedVisitor *visit,
                       void *context)
{
    Walk walk = {.selector = selector, .visit = visit, .context = context, .wants_more = true};
    for (size_t i = 0; i < sources->count && walk.wants_more; i++) {
        JobFilter filter;
        walk.dialect = sources->items[i].dialect;
        if (make_filter(selector, walk.dialect, &filter))
            store_each_job(store, sources->items[i].id, &filter, visit_if_in_step, &walk);
    }
    buffer_release(&walk.step);
}
