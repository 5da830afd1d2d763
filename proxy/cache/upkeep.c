#include "proxy/cache/core.h"

#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define TRIM_EVERY MINUTE
#define KEEP_AT_LEAST HOUR
#define KEEP_LIVE_FACTS (30 * 24 * HOUR)
#define ANSWER_FILE_BYTES (2 * LIMIT_OUTPUT_BYTES)
enum { MEMOS_KEPT = 2000 };

static uint64_t identify_files(const Cache *cache)
{
    static const char *const NAMES[] = {RUNTIME_STORE, RUNTIME_STORE "-wal", RUNTIME_STORE "-shm"};
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        struct stat file;
        bool exists = fstatat(cache->setup.runtime->fd, NAMES[i], &file, 0) == 0;
        identity = number_hash(exists ? file.st_ino : 0, identity);
    }
    return identity;
}

void upkeep_open_store(Cache *cache)
{
    Buffer boot = {0};
    read_file("/proc/sys/kernel/random/boot_id", KIB, &boot);
    cache->store = store_prepare(cache->store_path, buffer_text(&boot));
    buffer_release(&boot);
    store_begin_reading(cache->store);
    cache->upkeep.state = store_end(cache->store) == STORE_OK ? STORE_IN_USE : STORE_UNAVAILABLE;
    cache->upkeep.retry_at = clock_now() + SECOND;
    cache->upkeep.files = identify_files(cache);
}

void upkeep_mend_store(Cache *cache, StoreHealth health, const char *cause)
{
    Upkeep *upkeep = &cache->upkeep;
    if (health == STORE_DAMAGED && !upkeep->set_aside)
        log_line("setting the store %s aside: %s", cache->store_path, cause);
    upkeep->set_aside |= health == STORE_DAMAGED;
    upkeep->state = STORE_MENDING;
    gate_cancel_running(&cache->gate);
}

void upkeep_check_files(Cache *cache)
{
    if (cache->upkeep.state == STORE_IN_USE && identify_files(cache) != cache->upkeep.files)
        upkeep_mend_store(cache, STORE_DAMAGED, "one of its files was removed or replaced");
}

bool upkeep_store_is_usable(Cache *cache)
{
    if (cache->upkeep.state == STORE_UNAVAILABLE && clock_now() > cache->upkeep.retry_at)
        upkeep_mend_store(cache, STORE_FAILED, "");
    return cache->upkeep.state == STORE_IN_USE;
}

/* Reading needs no disk space, so a store that cannot be read is not one to keep. */
bool upkeep_end_reading(Cache *cache)
{
    bool is_sound = store_end(cache->store) == STORE_OK;
    if (!is_sound && cache->upkeep.state == STORE_IN_USE)
        upkeep_mend_store(cache, STORE_DAMAGED, store_problem(cache->store));
    return is_sound;
}

void upkeep_advance(Cache *cache)
{
    Upkeep *upkeep = &cache->upkeep;
    if (upkeep->state != STORE_MENDING || cache->gate.running.count)
        return;
    store_close(cache->store);
    /* If the directory is gone, the path may lead to the next proxy's store. */
    struct stat directory;
    if (upkeep->set_aside && fstat(cache->setup.runtime->fd, &directory) == 0 && directory.st_nlink > 0)
        store_set_aside(cache->store_path);
    upkeep->set_aside = false;
    upkeep_open_store(cache);
    cache->notes.landmarks.barrier = notes_revise(&cache->notes)->revised;
    subject_wake_all(&upkeep->mended);
}

typedef struct {
    Query query;
    Duration keep_answers;
} Trimming;

/* Files get their names inside a write transaction too, so none is caught between its name and its row. */
static void remove_answer_files(int runtime, const JobKeys *kept)
{
    int fd = openat(runtime, RUNTIME_ANSWERS, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && !keys_has(kept, strtoll(entry->d_name, NULL, 10)))
            unlinkat(fd, entry->d_name, 0);
    closedir(folder);
}

static void trim(Query *query)
{
    Moment oldest = query->began - ((Trimming *)query)->keep_answers;
    JobKeys files = {0};
    query_begin_writing(query);
    store_trim_views(query->store, oldest, LIMIT_VIEWS);
    store_trim_wholes(query->store, oldest, LIMIT_WHOLE_ANSWERS, ANSWER_FILE_BYTES, &files);
    store_trim_memos(query->store, MEMOS_KEPT);
    /* This one reads every row, so it runs once an hour. */
    if (query->began / HOUR != store_value(query->store, "facts_trimmed"))
        store_trim_facts(query->store, query->began - LONGEST_MEMORY, query->began - KEEP_LIVE_FACTS);
    store_set_value(query->store, "facts_trimmed", query->began / HOUR);
    keys_sort(&files);
    remove_answer_files(query->cache->setup.runtime->fd, &files);
    query_end_transaction(query);
    keys_release(&files);
    malloc_trim(0);
}

void upkeep_trim_soon(Cache *cache)
{
    static const TaskKind KIND = {.size = sizeof(Trimming), .uses_store = true, .work = trim};
    Upkeep *upkeep = &cache->upkeep;
    if (upkeep->trimming.query || upkeep->state != STORE_IN_USE)
        return;
    Query *query = query_start(cache, &KIND, NULL, &upkeep->trimming, COST_NONE, RANK_BULK);
    ((Trimming *)query)->keep_answers = later_of(upkeep->keep_answers, KEEP_AT_LEAST);
}

void upkeep_note_request(Cache *cache, const Settings *settings)
{
    Upkeep *upkeep = &cache->upkeep;
    Duration useful = earlier_of(later_of(settings->max_stale, 4 * settings->interval), LONGEST_MEMORY);
    upkeep->keep_answers = later_of(upkeep->keep_answers, useful);
    Moment now = clock_now();
    if (now < upkeep->trim_at)
        return;
    upkeep->trim_at = now + TRIM_EVERY;
    subjects_forget_idle(&cache->subjects);
    upkeep_trim_soon(cache);
}
