#include "proxy/dialects/common.h"

#include "common/files.h"
#include "common/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

bool take_job_number(Bytes *rest, uint64_t *number)
{
    Bytes after = *rest;
    if (!bytes_take_number(&after, number) || *number > JOB_MAX_NUMBER)
        return false;
    if (rest->data[0] == '0' && rest->size - after.size > 1)
        return false;
    *rest = after;
    return true;
}

bool has_any(Bytes bytes, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (bytes_has(bytes, *phrases))
            return true;
    return false;
}

void add_all_words(Words *words, const char *const *list)
{
    for (; *list; list++)
        words_add(words, *list);
}

/* Without its comment and its quotes. */
static Bytes setting_value(Bytes text)
{
    text = bytes_trim(bytes_head(text, bytes_find(text, "#")));
    return bytes_take_prefix(&text, "\"") ? bytes_head(text, bytes_find(text, "\"")) : text;
}

void read_setting(const Invocation *invocation, const char *path, const char *name, Buffer *value)
{
    const char *chosen = environment_get(invocation->environment, name);
    Buffer file = {0};
    if (chosen)
        buffer_set(value, bytes_of(chosen));
    else if (read_file(path, MIB, &file))
        for (Bytes rest = buffer_bytes(&file), line, key; bytes_take_line(&rest, &line);)
            if (bytes_take_field(&line, '=', &key) && bytes_is(bytes_trim(key), name))
                buffer_set(value, setting_value(line));
    buffer_release(&file);
}

int signal_in_status(int status)
{
    enum { SHELL_BASE = 128, PBS_BASE = 256, LAST_SIGNAL = 64 };
    int signal = status > PBS_BASE ? status - PBS_BASE : status > SHELL_BASE ? status - SHELL_BASE : 0;
    return signal <= LAST_SIGNAL ? signal : 0;
}

size_t add_number_list(Words *args, const JobKey *keys, size_t key_count)
{
    Buffer list = {0};
    size_t taken = 0;
    for (; taken < key_count; taken++) {
        if (taken && job_family(keys[taken]) == job_family(keys[taken - 1]))
            continue;
        if (list.size > LIMIT_ARGUMENT_BYTES)
            break;
        buffer_printf(&list, "%s%" PRIu64, taken ? "," : "", job_number(keys[taken]));
    }
    words_add(args, buffer_text(&list));
    buffer_release(&list);
    return taken;
}

static int compare_sizes(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_operand(const void *operand, const void *selected)
{
    return compare_sizes(*(const size_t *)operand, ((const Selected *)selected)->operand);
}

bool selection_has(const Selection *selection, size_t operand)
{
    return selection->count &&
           bsearch(&operand, selection->pieces, selection->count, sizeof *selection->pieces, compare_operand);
}

static int compare_ranks(const void *a, const void *b)
{
    return compare_sizes(((const Selected *)a)->rank, ((const Selected *)b)->rank);
}

void selection_in_bulk_order(Selection *selection)
{
    if (selection->count < 2)
        return;
    qsort(selection->pieces, selection->count, sizeof *selection->pieces, compare_ranks);
    size_t kept = 1;
    for (size_t i = 1; i < selection->count; i++)
        if (selection->pieces[i].rank != selection->pieces[kept - 1].rank)
            selection->pieces[kept++] = selection->pieces[i];
    selection->count = kept;
}

int64_t read_utc_time(Bytes text, const char *format)
{
    char *terminated = bytes_copy(bytes_trim(text));
    struct tm time = {0};
    bool fits = strptime(terminated, format, &time) != NULL;
    free(terminated);
    return fits ? timegm(&time) : 0;
}
