#include "proxy/cache/fetch/files.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOK_EVERY SECOND
#define PATIENCE (500 * MILLISECOND)
#define KEEP_CHECK HOUR

typedef struct {
    Task task;
    Words paths;
    uint64_t digest;
    Database *database;
    SettingsSources *sources;
    SettingsUpdate *update;
} Reading;

static FileCheck *check_named(const Fetcher *fetcher, uint64_t id, Moment arrived)
{
    FileCheck *check = (FileCheck *)entry_table_get(fetcher->entries, id, sizeof *check);
    check->entry.keep_until = arrived + KEEP_CHECK;
    return check;
}

/* NULL if the files were read after that moment, or are being read. */
static Reading *read_again(const Fetcher *fetcher, const TaskKind *kind, FileCheck *check, Moment after)
{
    if (check->entry.task || (check->entry.succeeded && check->entry.succeeded > after))
        return NULL;
    Reading *reading = (Reading *)queue_add(fetcher->database->queue, kind, LANE_FILES, &check->entry, NULL);
    reading->database = fetcher->database;
    return reading;
}

static void keep_digest(Task *task)
{
    task->entry->succeeded = task->began;
    if (task->verdict == VERDICT_DATA)
        ((FileCheck *)task->entry)->digest = ((Reading *)task)->digest;
}

static void release(Task *task)
{
    words_release(&((Reading *)task)->paths);
}

static void read_settings(Task *task)
{
    Reading *reading = (Reading *)task;
    reading->update = settings_read_changes(reading->sources);
}

static void apply_settings(Task *task)
{
    Reading *reading = (Reading *)task;
    settings_apply(reading->sources, reading->update);
    keep_digest(task);
}

FileCheck *files_of_settings(const Fetcher *fetcher, SettingsSources *sources, Moment arrived)
{
    static const TaskKind KIND = {.size = sizeof(Reading), .work = read_settings, .finish = apply_settings};
    FileCheck *check = check_named(fetcher, bytes_hash(bytes_of("settings"), 0), arrived);
    Reading *reading = read_again(fetcher, &KIND, check, arrived - LOOK_EVERY);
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
    Reading *reading = (Reading *)task;
    reading->digest = files_digest(&reading->paths);
    task->verdict = VERDICT_DATA;
}

FileCheck *files_of_dialect(const Fetcher *fetcher, const Request *request, Moment arrived)
{
    static const TaskKind KIND = {
        .size = sizeof(Reading), .work = identify_files, .finish = keep_digest, .release = release};
    Words paths = {0};
    if (request->dialect->output_files)
        request->dialect->output_files(&request->invocation, &paths);
    uint64_t id = 0;
    for (size_t i = 0; i < paths.count; i++)
        id = bytes_hash(bytes_of(paths.items[i]), id);
    FileCheck *check = paths.count ? check_named(fetcher, id, arrived) : NULL;
    Reading *reading = check ? read_again(fetcher, &KIND, check, arrived - LOOK_EVERY) : NULL;
    if (reading)
        reading->paths = paths;
    else
        words_release(&paths);
    return check;
}

/* On NFS, only opening a file is sure to show what another host has written. */
static void read_announcement(Task *task)
{
    Reading *reading = (Reading *)task;
    char content[KIB];
    int fd = open(reading->paths.items[0], O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    task->verdict = VERDICT_DATA;
    if (fd < 0)
        return;
    ssize_t got = read(fd, content, sizeof content);
    reading->digest = bytes_hash((Bytes){content, got > 0 ? (size_t)got : 0}, 0);
    close(fd);
}

static void note_announcement(Task *task)
{
    const Reading *reading = (Reading *)task;
    if (task->verdict == VERDICT_DATA && reading->digest != ((FileCheck *)task->entry)->digest) {
        Checkpoint *checkpoint = invalidations_revise(&reading->database->invalidations);
        checkpoint->marked.submit = checkpoint->revised;
    }
    keep_digest(task);
}

FileCheck *files_of_other_hosts(const Fetcher *fetcher, const char *shared_dir, Moment arrived)
{
    static const TaskKind KIND = {
        .size = sizeof(Reading), .work = read_announcement, .finish = note_announcement, .release = release};
    FileCheck *check = check_named(fetcher, bytes_hash(bytes_of(shared_dir), 1), arrived);
    Reading *reading = read_again(fetcher, &KIND, check, arrived);
    if (reading)
        words_adopt(&reading->paths, formatted("%s/changed", shared_dir));
    return check;
}

Moment file_check_deadline(const FileCheck *check)
{
    return check && check->entry.task ? check->entry.task->queued + PATIENCE : 0;
}
