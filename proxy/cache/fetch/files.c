#include "proxy/cache/fetch/files.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_EVERY SECOND
/* Paid once when a file hangs. With less, a storm would pass a proxy that is only short of CPU. */
#define PATIENCE (2 * SECOND)
#define KEEP_CHECK HOUR

typedef struct {
    Entry entry;
    uint64_t digest;
} FileEntry;

typedef struct {
    Task task;
    Words paths;
    uint64_t digest;
    Database *database;
    SettingsSources *sources;
    SettingsUpdate *update;
} FileTask;

/* `*started` is the task that this has added, for its starter to fill in, or NULL. */
static FileCheck check_files(const Fetcher *fetcher, const TaskKind *kind, uint64_t id, Moment after,
                             FileTask **started)
{
    FileEntry *files = (FileEntry *)entry_table_get(fetcher->entries, id, sizeof *files);
    Entry *entry = &files->entry;
    entry->keep_until = after + KEEP_CHECK;
    *started = NULL;
    if (entry->succeeded && entry->succeeded > after)
        return (FileCheck){.digest = files->digest};
    if (!entry->task) {
        *started = (FileTask *)queue_add(fetcher->database->queue, kind, LANE_FILES, entry, NULL);
        (*started)->database = fetcher->database;
    }
    return (FileCheck){files->digest, entry, entry->task->queued + PATIENCE};
}

static void keep_digest(Task *task)
{
    task->entry->succeeded = task->began;
    if (task->verdict == VERDICT_DATA)
        ((FileEntry *)task->entry)->digest = ((FileTask *)task)->digest;
}

static void release(Task *task)
{
    words_release(&((FileTask *)task)->paths);
}

static void read_settings(Task *task)
{
    FileTask *reading = (FileTask *)task;
    reading->update = settings_read_changes(reading->sources);
}

static void apply_settings(Task *task)
{
    FileTask *reading = (FileTask *)task;
    settings_apply(reading->sources, reading->update);
    keep_digest(task);
}

FileCheck files_of_settings(const Fetcher *fetcher, SettingsSources *sources, Moment arrived)
{
    static const TaskKind KIND = {.size = sizeof(FileTask), .work = read_settings, .finish = apply_settings};
    FileTask *reading = NULL;
    FileCheck check =
        check_files(fetcher, &KIND, bytes_hash(bytes_of("settings"), 0), arrived - LOOK_EVERY, &reading);
    if (reading)
        reading->sources = sources;
    return check;
}

uint64_t files_digest(const Words *paths)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct stat file;
        if (stat(paths->items[i], &file) != 0)
            continue;
        const int64_t traits[] = {(int64_t)file.st_ino, file.st_size, file.st_mtim.tv_sec,
                                  file.st_mtim.tv_nsec};
        digest = bytes_hash((Bytes){(const char *)traits, sizeof traits}, digest);
    }
    return digest;
}

static void identify_files(Task *task)
{
    FileTask *reading = (FileTask *)task;
    reading->digest = files_digest(&reading->paths);
    task->verdict = VERDICT_DATA;
}

FileCheck files_of_dialect(const Fetcher *fetcher, const Request *request, Moment arrived)
{
    static const TaskKind KIND = {
        .size = sizeof(FileTask), .work = identify_files, .finish = keep_digest, .release = release};
    Words paths = {0};
    if (request->dialect->output_files)
        request->dialect->output_files(&request->invocation, &paths);
    uint64_t id = 0;
    for (size_t i = 0; i < paths.count; i++)
        id = bytes_hash(bytes_of(paths.items[i]), id);
    FileTask *reading = NULL;
    FileCheck check =
        paths.count ? check_files(fetcher, &KIND, id, arrived - LOOK_EVERY, &reading) : (FileCheck){0};
    if (reading)
        reading->paths = paths;
    else
        words_release(&paths);
    return check;
}

/* On NFS, only opening a file is sure to show what another host has written. */
static void read_announcement(Task *task)
{
    FileTask *reading = (FileTask *)task;
    char content[KIB];
    int fd = open(reading->paths.items[0], O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    task->verdict = VERDICT_DATA;
    if (fd < 0)
        return;
    ssize_t got = read(fd, content, sizeof content);
    reading->digest = bytes_hash((Bytes){content, got > 0 ? (size_t)got : 0}, 0);
    close(fd);
}

static void count_as_submit(Database *database)
{
    Checkpoint *checkpoint = invalidations_revise(&database->invalidations);
    checkpoint->marked.submit = checkpoint->revised;
}

static void note_announcement(Task *task)
{
    const FileTask *reading = (FileTask *)task;
    if (task->verdict == VERDICT_DATA && reading->digest != ((FileEntry *)task->entry)->digest)
        count_as_submit(reading->database);
    keep_digest(task);
}

FileCheck files_of_other_hosts(const Fetcher *fetcher, const char *shared_dir, Moment arrived)
{
    static const TaskKind KIND = {
        .size = sizeof(FileTask), .work = read_announcement, .finish = note_announcement, .release = release};
    FileTask *reading = NULL;
    FileCheck check = check_files(fetcher, &KIND, bytes_hash(bytes_of(shared_dir), 1), arrived, &reading);
    if (reading)
        words_adopt(&reading->paths, formatted("%s/" SHARED_CHANGE_FILE, shared_dir));
    if (!check.entry || clock_now() < check.deadline)
        return check;
    count_as_submit(fetcher->database);
    return (FileCheck){0};
}
