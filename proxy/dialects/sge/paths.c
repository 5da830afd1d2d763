#include "proxy/dialects/sge/paths.h"

#include <sys/stat.h>

/* False if the value depends on what is not known here. Other variables stay as they are written. */
static bool expand_variable(const SgeNames *names, Bytes *rest, Buffer *path)
{
    if (bytes_take_prefix(rest, "$HOME")) {
        buffer_add(path, names->home);
        return names->home.size;
    }
    if (bytes_starts(*rest, "$HOSTNAME"))
        return false;
    if (bytes_take_prefix(rest, "$JOB_ID"))
        buffer_add_number(path, job_number(names->key));
    else if (job_is_task(names->key) && bytes_take_prefix(rest, "$TASK_ID"))
        buffer_add_number(path, job_task_index(names->key));
    else if (bytes_take_prefix(rest, "$JOB_NAME"))
        buffer_add(path, names->name);
    else if (bytes_take_prefix(rest, "$USER"))
        buffer_add(path, names->owner);
    else if (bytes_starts(*rest, "$TASK_ID"))
        return false; /* Products differ on it outside an array. */
    else if (bytes_take_prefix(rest, "$"))
        buffer_add_char(path, '$');
    return true;
}

static void expand(const SgeNames *names, Bytes base, Bytes pattern, Buffer *path)
{
    if (bytes_take_prefix(&pattern, "~/"))
        base = names->home;
    bool known = !bytes_starts(pattern, "~");
    buffer_resize(path, 0);
    if (!bytes_starts(pattern, "/") && !bytes_starts(pattern, "$HOME")) {
        known &= base.size > 0;
        buffer_add(path, base);
        if (pattern.size && !bytes_ends(base, "/"))
            buffer_add_char(path, '/');
    }
    while (known && pattern.size) {
        Bytes plain = bytes_head(pattern, bytes_find(pattern, "$"));
        buffer_add(path, plain);
        pattern = bytes_after(pattern, plain.size);
        known = expand_variable(names, &pattern, path);
    }
    if (!known)
        buffer_resize(path, 0);
}

void sge_work_dir(const SgeNames *names, Bytes pattern, Buffer *path)
{
    expand(names, names->home, pattern, path);
}

/* In a directory, the file is named as by default: `align.o12`, or `align.o12.3` for a task. */
void sge_log_path(const SgeNames *names, Bytes work_dir, SgeLog *log, char letter, Buffer *path)
{
    expand(names, work_dir, buffer_bytes(&log->pattern), path);
    if (log->by_host || !path->size) {
        buffer_resize(path, 0);
        return;
    }
    bool has_slash = bytes_ends(buffer_bytes(path), "/");
    struct stat status;
    if (!log->looked_at)
        log->is_directory =
            !log->pattern.size || has_slash || (stat(path->data, &status) == 0 && S_ISDIR(status.st_mode));
    log->looked_at = true;
    if (!log->is_directory)
        return;
    buffer_printf(path, "%s%.*s.%c", has_slash ? "" : "/", BYTES_ARG(names->name), letter);
    sge_add_id(path, names->key);
}
