#include "proxy/cache/state/trim.h"

#include "common/limits.h"
#include "store/views.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define TRIM_EVERY MINUTE
#define KEEP_AT_LEAST HOUR
#define KEEP_LIVE_FACTS (30 * 24 * HOUR)
enum { MEMOS_KEPT = 2000, TRIMS_PER_LIMIT = 8 };

typedef struct {
    Task task;
    Duration keep_answers;
} Trim;

/* Files get their names inside a write transaction too, so none is caught between its name and its row. */
static void remove_answer_files(int runtime, const JobKeys *kept)
{
    int fd = openat(runtime, RUNTIME_ANSWERS, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));)
        if (file->d_name[0] != '.' && !keys_has(kept, strtoll(file->d_name, NULL, 10)))
            unlinkat(fd, file->d_name, 0);
    closedir(folder);
}

static void drop_answers(Store *store, const Runtime *runtime, Moment before)
{
    JobKeys files = {0};
    store_trim_views(store, before, LIMIT_VIEWS);
    store_trim_wholes(store, before, LIMIT_WHOLE_ANSWERS, LIMIT_WHOLE_BYTES, &files);
    store_shrink(store);
    keys_sort(&files);
    remove_answer_files(runtime->fd, &files);
    keys_release(&files);
}

static void trim(Task *task)
{
    task_begin_writing(task);
    store_trim_memos(task->store, MEMOS_KEPT);
    /* This one reads every row, so it runs once an hour. */
    if (task->began / HOUR != store_value(task->store, "facts_trimmed"))
        store_trim_facts(task->store, task->began - LONGEST_MEMORY, task->began - KEEP_LIVE_FACTS);
    store_set_value(task->store, "facts_trimmed", task->began / HOUR);
    drop_answers(task->store, task->tools->runtime, task->began - ((Trim *)task)->keep_answers);
    task_end_transaction(task);
    store_empty_log(task->store);
    malloc_trim(0);
}

static void start(Trimmer *trimmer, Database *database, Moment now)
{
    static const TaskKind KIND = {.size = sizeof(Trim), .uses_store = true, .work = trim};
    trimmer->trimmed = now;
    if (trimmer->entry.task || database->state != DATABASE_IN_USE)
        return;
    trimmer->bytes_added = 0;
    Task *task = queue_add(database->queue, &KIND, LANE_STORE, &trimmer->entry, NULL);
    ((Trim *)task)->keep_answers = trimmer->keep_answers;
}

bool trim_note_request(Trimmer *trimmer, Database *database, const Settings *settings, Moment now)
{
    Duration useful = earlier_of(later_of(settings->max_stale, 4 * settings->interval), LONGEST_MEMORY);
    trimmer->keep_answers = later_of(trimmer->keep_answers, later_of(useful, KEEP_AT_LEAST));
    trimmer->last_at = now + trimmer->keep_answers + TRIM_EVERY;
    bool is_due = !trimmer->trimmed || now - trimmer->trimmed >= TRIM_EVERY;
    if (is_due)
        start(trimmer, database, now);
    return is_due;
}

void trim_note_answer(Trimmer *trimmer, Database *database, size_t bytes)
{
    trimmer->bytes_added += bytes;
    if (trimmer->bytes_added > LIMIT_WHOLE_BYTES / TRIMS_PER_LIMIT)
        start(trimmer, database, clock_now());
}

Moment trim_advance(Trimmer *trimmer, Database *database)
{
    Moment now = trimmer->last_at ? clock_now() : 0;
    if (trimmer->last_at && now >= trimmer->last_at) {
        trimmer->last_at = 0;
        start(trimmer, database, now);
    }
    return trimmer->last_at ? trimmer->last_at : MOMENT_NEVER_DUE;
}

void trim_now(Database *database, Moment before)
{
    if (database->state != DATABASE_IN_USE)
        return;
    store_begin_writing(database->store);
    drop_answers(database->store, database->runtime, before);
    store_end(database->store);
}
