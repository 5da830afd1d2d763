#include "proxy/settings/source.h"

#include "common/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

typedef struct {
    char *path;
    uid_t owner;
    uint64_t known_stamp;
    Source source;
    atomic_bool is_left; /* by the reader or its waiter; the second to leave frees it */
} Reading;

static atomic_int hung_readings;

uint64_t file_stamp(const char *path)
{
    struct stat file = {0};
    if (stat(path, &file) != 0)
        file = (struct stat){0};
    const int64_t facts[] = {(int64_t)file.st_ino, file.st_size,        file.st_mode,
                             file.st_uid,          file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    return bytes_hash((Bytes){(const char *)facts, sizeof facts}, 0);
}

void source_release(Source *source)
{
    entries_release(&source->entries);
    words_release(&source->problems);
}

static void reading_free(Reading *reading)
{
    source_release(&reading->source);
    free(reading->path);
    free(reading);
}

static void read_if_changed(Reading *reading)
{
    Source *source = &reading->source;
    source->stamp = file_stamp(reading->path);
    if (source->stamp != reading->known_stamp)
        settings_file_read(reading->path, FILE_OF_USER, reading->owner, &source->entries, &source->problems);
}

static void *read_on_thread(void *context)
{
    Reading *reading = context;
    read_if_changed(reading);
    if (atomic_exchange(&reading->is_left, true)) {
        reading_free(reading);
        hung_readings--;
    }
    return NULL;
}

static bool start_thread(pthread_t *thread, Reading *reading)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool started = pthread_create(thread, NULL, read_on_thread, reading) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* False if the thread is still at it, and now owns `reading`. */
static bool read_in_time(Reading *reading)
{
    pthread_t thread;
    if (!start_thread(&thread, reading)) {
        read_if_changed(reading);
        return true;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    if (atomic_exchange(&reading->is_left, true))
        return true;
    hung_readings++;
    return false;
}

static Source copy_of(const Source *source)
{
    Source copy = {.stamp = source->stamp};
    entries_copy(&copy.entries, &source->entries);
    words_add_all(&copy.problems, &source->problems);
    return copy;
}

Source own_source_read(const char *path, uid_t owner, const Source *before)
{
    Source source = {0};
    if (path && hung_readings <= 0) {
        Reading *reading = allocate(sizeof *reading);
        *reading = (Reading){.path = duplicate(path), .owner = owner, .known_stamp = before->stamp};
        if (read_in_time(reading)) {
            source = reading->source;
            reading->source = (Source){0};
            reading_free(reading);
        }
    }
    if (!source.stamp || source.stamp == before->stamp)
        source = copy_of(before);
    source.path = path;
    return source;
}
