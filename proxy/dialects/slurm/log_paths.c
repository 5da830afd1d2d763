#include "proxy/dialects/slurm/log_paths.h"

#include "common/memory.h"
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/version.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDEST_NUMBER = 10, DECIMAL = 10 };

static bool number_for(const LogOwner *owner, char letter, uint64_t *number)
{
    static const uint64_t NO_TASK = UINT32_MAX - 1;
    bool is_task = owner->id.form == ID_TASK;
    uint64_t task = is_task ? owner->id.index : NO_TASK;
    Bytes restarts = owner->row->fields[FIELD_RESTARTS];
    switch (letter) {
    case 'A':
        *number = is_task ? owner->id.number : owner->raw;
        return true;
    case 'a':
        *number = task;
        return true;
    case 'b':
        *number = task % DECIMAL;
        return slurm_has(owner->invocation, SLURM_HAS_TASK_DIGIT);
    case 'J':
    case 'j':
        *number = owner->raw;
        return owner->raw != 0;
    case 'r':
        *number = (uint64_t)slurm_whole_number(restarts);
        return restarts.size && slurm_has(owner->invocation, SLURM_HAS_RESTART_COUNT);
    default: /* the script is the first task on the first node */
        *number = 0;
        return letter == 'n' || letter == 't';
    }
}

static Bytes text_for(const LogOwner *owner, char letter)
{
    const Bytes *fields = owner->row->fields;
    switch (letter) {
    case 'N':
        if (!owner->hosts.size || !bytes_has(owner->hosts, ","))
            return owner->hosts;
        return fields[FIELD_BATCH_HOST];
    case 's':
        return bytes_of("batch");
    case 'u':
        return fields[FIELD_USER];
    case 'x':
        return fields[FIELD_NAME];
    default:
        return (Bytes){0};
    }
}

/* Takes what follows a percent sign. Releases differ in what they make of a letter that they do not know. */
static bool expand_symbol(const LogOwner *owner, Bytes *rest, Buffer *path)
{
    if (bytes_take_prefix(rest, "%")) {
        buffer_add_char(path, '%');
        return true;
    }
    uint64_t width = 0;
    bytes_take_number(rest, &width);
    if (!rest->size)
        return false;
    char letter = rest->data[0];
    *rest = bytes_after(*rest, 1);
    uint64_t number;
    if (number_for(owner, letter, &number)) {
        buffer_printf(path, "%0*" PRIu64, width < WIDEST_NUMBER ? (int)width : WIDEST_NUMBER, number);
        return true;
    }
    Bytes text = text_for(owner, letter);
    buffer_add(path, text);
    return text.size > 0;
}

/* A backslash anywhere is dropped, and turns off all symbols. Releases differ in what two of them give. */
static bool expand_pattern(const LogOwner *owner, Bytes pattern, Buffer *path)
{
    bool literal = bytes_has(pattern, "\\");
    const char *mark = literal ? "\\" : "%";
    bool known = !bytes_has(pattern, "\\\\");
    while (known && pattern.size) {
        size_t plain = bytes_find(pattern, mark);
        buffer_add(path, bytes_head(pattern, plain));
        pattern = bytes_after(pattern, plain);
        if (bytes_take_prefix(&pattern, mark) && !literal)
            known = expand_symbol(owner, &pattern, path);
    }
    return known;
}

/* Where none was given, squeue before 24.05 makes up a path that is wrong for a task. */
static bool was_given(const JobRow *row, Bytes pattern)
{
    char *made_up = formatted("%.*s/slurm-%.*s.out", BYTES_ARG(row->fields[FIELD_WORK_DIR]),
                              BYTES_ARG(row->fields[FIELD_RAW_ID]));
    bool given = pattern.size && !bytes_is(pattern, made_up);
    free(made_up);
    return given;
}

static Bytes pattern_of(const LogOwner *owner, JobField stream)
{
    const Bytes *fields = owner->row->fields;
    if (bytes_is(fields[FIELD_IS_BATCH], "0"))
        return (Bytes){0};
    if (was_given(owner->row, fields[stream]))
        return fields[stream];
    if (was_given(owner->row, fields[FIELD_STDOUT]))
        return fields[FIELD_STDOUT];
    if (!fields[FIELD_IS_BATCH].size && !fields[FIELD_STDOUT].size)
        return (Bytes){0};
    return bytes_of(owner->id.form == ID_TASK ? "slurm-%A_%a.out" : "slurm-%j.out");
}

void slurm_log_path(const LogOwner *owner, JobField stream, Buffer *path)
{
    Bytes pattern = pattern_of(owner, stream);
    Bytes work_dir = owner->row->fields[FIELD_WORK_DIR];
    buffer_resize(path, 0);
    if (!bytes_starts(pattern, "/") && work_dir.size) {
        buffer_add(path, work_dir);
        buffer_add_text(path, bytes_ends(work_dir, "/") ? "" : "/");
    }
    if (!pattern.size || !expand_pattern(owner, pattern, path) || !bytes_starts(buffer_bytes(path), "/"))
        buffer_resize(path, 0);
}
