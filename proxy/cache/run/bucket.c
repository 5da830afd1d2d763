#include "proxy/cache/run/bucket.h"

#include "common/bytes.h"
#include "common/runtime.h"
#include "proxy/usage/usage_directory.h"

#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <unistd.h>

#define READ_PERIOD (100 * MILLISECOND)

static uint64_t checksum_of(const Level *level)
{
    return bytes_hash((Bytes){(const char *)level, offsetof(Level, checksum)}, 0);
}

static int open_file(const Bucket *bucket)
{
    int of_host = bucket->is_of_site || bucket->runtime_directory < 0 ? usage_directory_open() : -1;
    int fd = runtime_file_open(of_host >= 0 ? of_host : bucket->runtime_directory, bucket->file,
                               O_RDWR | O_NONBLOCK);
    if (of_host >= 0)
        close(of_host);
    return fd;
}

/* The checksum tells a level that is half written, and a moment in the future is from before a reboot. */
static void read_level(Bucket *bucket, int fd)
{
    Level stored;
    bucket->read = clock_now();
    if (fd >= 0 && pread(fd, &stored, sizeof stored, 0) == sizeof stored &&
        stored.checksum == checksum_of(&stored) && stored.counted >= bucket->level.counted &&
        stored.counted <= bucket->read + SECOND)
        bucket->level = stored;
}

static double tokens_at(const Level *level, Allowance allowance, Moment now)
{
    double minutes = (double)later_of(now - level->counted, 0) / (double)MINUTE;
    double grown = level->tokens + allowance.per_minute * minutes;
    return level->counted ? fmin(grown, allowance.burst) : allowance.burst;
}

double bucket_tokens(Bucket *bucket, Allowance allowance)
{
    Moment now = clock_now();
    if (!bucket->read || now - bucket->read >= READ_PERIOD) {
        int fd = open_file(bucket);
        read_level(bucket, fd);
        if (fd >= 0)
            close(fd);
    }
    return tokens_at(&bucket->level, allowance, now);
}

void bucket_lock(Bucket *bucket, Allowance allowance)
{
    bucket->fd = open_file(bucket);
    /* A holder that was stopped must not stop the event loop. */
    for (int tries = 0; bucket->fd >= 0 && tries < 200 && flock(bucket->fd, LOCK_EX | LOCK_NB) != 0; tries++)
        usleep(250);
    read_level(bucket, bucket->fd);
    bucket->level.tokens = tokens_at(&bucket->level, allowance, bucket->read);
    bucket->level.counted = bucket->read;
}

void bucket_save_and_unlock(Bucket *bucket)
{
    bucket->level.checksum = checksum_of(&bucket->level);
    if (bucket->fd < 0)
        return;
    write_record(bucket->fd, &bucket->level, sizeof bucket->level);
    /* A command that is being started holds a copy of the descriptor for a moment. */
    flock(bucket->fd, LOCK_UN);
    close(bucket->fd);
}
