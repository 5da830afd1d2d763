#include "proxy/cache/state/database.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"

#include <malloc.h>
#include <stdlib.h>

/* Longer than the watch's shortest gap. After that, an idle proxy should have the memory back. */
#define KEEP_SPARE (3 * SECOND)

static uint64_t identify_files(const Database *database)
{
    static const char *const NAMES[] = {RUNTIME_STORE, RUNTIME_STORE "-wal", RUNTIME_STORE "-shm"};
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        struct stat file;
        bool exists = fstatat(database->runtime->fd, NAMES[i], &file, 0) == 0;
        identity = number_hash(exists ? file.st_ino : 0, identity);
    }
    return identity;
}

static void open_store(Database *database)
{
    Buffer boot = {0};
    read_file("/proc/sys/kernel/random/boot_id", KIB, &boot);
    database->store = store_prepare(database->path, buffer_text(&boot));
    buffer_release(&boot);
    store_begin_reading(database->store);
    database->state = store_end(database->store) == STORE_OK ? DATABASE_IN_USE : DATABASE_UNAVAILABLE;
    database->retry_at = clock_now() + SECOND;
    database->files = identify_files(database);
}

void database_open(Database *database, const Runtime *runtime, Queue *queue)
{
    *database = (Database){.runtime = runtime,
                           .queue = queue,
                           .path = formatted("%s/" RUNTIME_STORE, runtime->path),
                           .journal = journal_open(runtime->fd)};
    open_store(database);
    store_begin_reading(database->store);
    invalidations_load(&database->invalidations, database->store);
    if (!database_end_reading(database))
        invalidations_release(&database->invalidations);
    /* These marks earn no tokens, as the proxy before this one may have been paid for them. */
    journal_read(&database->journal, &database->invalidations);
}

static void set_spare(Database *database, Store *store)
{
    store_close(database->spare);
    database->spare = store;
    database->spare_until = clock_now() + KEEP_SPARE;
}

void database_close(Database *database)
{
    set_spare(database, NULL);
    if (database->state == DATABASE_IN_USE) {
        store_begin_writing(database->store);
        invalidations_store(&database->invalidations, database->store);
        store_end(database->store);
    }
    store_close(database->store);
    invalidations_release(&database->invalidations);
    journal_close(&database->journal);
    free(database->path);
}

static void mend(Database *database, StoreHealth health, const char *cause)
{
    if (health == STORE_DAMAGED && !database->sets_aside)
        log_line("setting the store %s aside: %s", database->path, cause);
    database->sets_aside |= health == STORE_DAMAGED;
    database->state = DATABASE_MENDING;
    queue_cancel_running(database->queue);
}

bool database_begin_reading(Database *database)
{
    if (database->state == DATABASE_UNAVAILABLE && clock_now() > database->retry_at)
        mend(database, STORE_FAILED, "");
    if (database->state == DATABASE_IN_USE)
        store_begin_reading(database->store);
    return database->state == DATABASE_IN_USE;
}

/* Reading needs no disk space, so a store that cannot be read is not one to keep. */
bool database_end_reading(Database *database)
{
    bool is_sound = store_end(database->store) == STORE_OK;
    if (!is_sound && database->state == DATABASE_IN_USE)
        mend(database, STORE_DAMAGED, store_problem(database->store));
    return is_sound;
}

Facts database_facts(const Database *database, uint64_t cluster, JobKey job)
{
    return invalidations_facts(&database->invalidations, database->store, cluster, job);
}

void database_check_files(Database *database)
{
    if (database->state == DATABASE_IN_USE && identify_files(database) != database->files)
        mend(database, STORE_DAMAGED, "one of its files was removed or replaced");
}

static void reopen(Database *database)
{
    set_spare(database, NULL);
    store_close(database->store);
    /* If the directory is gone, the path may lead to the next proxy's store. */
    struct stat directory;
    if (database->sets_aside && fstat(database->runtime->fd, &directory) == 0 && directory.st_nlink > 0)
        store_set_aside(database->path);
    database->sets_aside = false;
    open_store(database);
    invalidations_add_all(&database->invalidations, clock_now());
    wait_list_wake(&database->mended);
}

Moment database_advance(Database *database)
{
    if (database->state == DATABASE_MENDING && !database->queue->running_on_store)
        reopen(database);
    if (database->spare && clock_now() >= database->spare_until) {
        set_spare(database, NULL);
        malloc_trim(0);
    }
    return database->spare ? database->spare_until : MOMENT_NEVER_DUE;
}

typedef struct {
    Invalidations invalidations;
    bool are_stored;
} Briefing;

void database_brief_task(Database *database, Task *task)
{
    task->store = database->spare;
    database->spare = NULL;
    if (database->invalidations.stored == database->invalidations.checkpoint.revised)
        return;
    Briefing *briefing = task->hook_data = allocate(sizeof *briefing);
    briefing->invalidations = invalidations_copy(&database->invalidations);
}

void database_connect_task(const Database *database, Task *task)
{
    Briefing *briefing = task->hook_data;
    if (!task->store)
        task->store = store_connect(database->path);
    if (briefing) {
        task_begin_writing(task);
        invalidations_store(&briefing->invalidations, task->store);
        briefing->are_stored = task_end_transaction(task);
    }
}

void database_end_task(Database *database, Task *task)
{
    Briefing *briefing = task->hook_data;
    if (briefing && briefing->are_stored)
        invalidations_forget(&database->invalidations, briefing->invalidations.checkpoint.revised);
    if (briefing)
        invalidations_release(&briefing->invalidations);
    free(briefing);
    if (task->store && !store_problem(task->store)[0])
        set_spare(database, task->store);
    else
        store_close(task->store);
    task->store = NULL;
    if (task->health == STORE_DAMAGED)
        mend(database, STORE_DAMAGED, "it is damaged");
}
