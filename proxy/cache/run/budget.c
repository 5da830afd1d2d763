#include "proxy/cache/run/budget.h"

#include "common/memory.h"
#include "common/runtime.h"
#include "proxy/cache/run/shared_budget.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* Where the site sets no min_interval, a user's short interval must not raise the floor. */
#define USUAL_FLOOR (30 * SECOND)

typedef struct {
    double tokens;
    Moment counted; /* 0 for a bucket that was never used */
    Moment shared;  /* when the shared budget, or its floor, last let a command through */
    uint64_t checksum;
} Level;

typedef struct {
    const char *file;
    int directory; /* -1 for the user's directory in /dev/shm */
    Level level;   /* stands in for a file that is lost or cannot be written */
    int fd;
    double rate; /* tokens a microsecond */
} Bucket;

struct Budget {
    pthread_mutex_t lock;
    Bucket buckets[2]; /* the user's, then the site's */
    size_t in_use;
};

Budget *budget_open(int runtime_directory)
{
    Budget *budget = allocate(sizeof *budget);
    pthread_mutex_init(&budget->lock, NULL);
    budget->buckets[0] = (Bucket){.file = RUNTIME_BUDGET, .directory = runtime_directory};
    budget->buckets[1] = (Bucket){.file = "limit", .directory = -1};
    return budget;
}

void budget_close(Budget *budget)
{
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static uint64_t checksum_of(const Level *level)
{
    return bytes_hash((Bytes){(const char *)level, offsetof(Level, checksum)}, 0);
}

/* The site's bucket is in one place for the user, so that another QSHIELD_DIR buys nothing. */
static int open_file(const Budget *budget, const Bucket *bucket)
{
    int shared = -1;
    if (bucket->directory < 0) {
        char path[40];
        snprintf(path, sizeof path, "/dev/shm/qshield-%u", (unsigned)geteuid());
        private_directory_open(path, &shared);
    }
    int fd = openat(shared >= 0 ? shared : budget->buckets[0].directory, bucket->file,
                    O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (shared >= 0)
        close(shared);
    /* A holder that was stopped must not stop the event loop. */
    for (int tries = 0; fd >= 0 && tries < 200 && flock(fd, LOCK_EX | LOCK_NB) != 0; tries++)
        usleep(250);
    return fd;
}

static void load(const Budget *budget, Bucket *bucket, double per_minute, double burst)
{
    Level stored;
    bucket->fd = open_file(budget, bucket);
    Moment now = clock_now();
    if (bucket->fd >= 0 && pread(bucket->fd, &stored, sizeof stored, 0) == sizeof stored &&
        stored.checksum == checksum_of(&stored) && stored.counted > bucket->level.counted &&
        stored.counted <= now + SECOND)
        bucket->level = stored;
    Level *level = &bucket->level;
    burst = fmax(burst, 1);
    bucket->rate = per_minute / (double)MINUTE;
    double grown = level->tokens + bucket->rate * (double)later_of(now - level->counted, 0);
    level->tokens = level->counted ? fmin(grown, burst) : burst;
    level->counted = now;
}

static void begin(Budget *budget, const Settings *settings)
{
    pthread_mutex_lock(&budget->lock);
    load(budget, &budget->buckets[0], settings->rate, settings->burst);
    budget->in_use = settings->limited ? 2 : 1;
    if (settings->limited)
        load(budget, &budget->buckets[1], settings->max_rate, settings->max_burst);
}

static void end(Budget *budget, double spent)
{
    for (Bucket *bucket = budget->buckets; bucket < budget->buckets + budget->in_use; bucket++) {
        bucket->level.tokens -= spent;
        bucket->level.checksum = checksum_of(&bucket->level);
        if (bucket->fd < 0)
            continue;
        (void)!pwrite(bucket->fd, &bucket->level, sizeof bucket->level, 0);
        /* A command that is being started holds a copy of the descriptor for a moment. */
        flock(bucket->fd, LOCK_UN);
        close(bucket->fd);
    }
    pthread_mutex_unlock(&budget->lock);
}

static Duration delay_for(const Budget *budget, double count)
{
    double longest = 0;
    for (const Bucket *bucket = budget->buckets; bucket < budget->buckets + budget->in_use; bucket++)
        longest = fmax(longest, (count - bucket->level.tokens) / bucket->rate);
    return (Duration)ceil(fmin(longest, (double)(24 * HOUR)));
}

double budget_tokens(Budget *budget, const Settings *settings)
{
    begin(budget, settings);
    double tokens = fmin(budget->buckets[0].level.tokens, budget->buckets[budget->in_use - 1].level.tokens);
    end(budget, 0);
    return fmax(tokens, 0);
}

Duration budget_delay(Budget *budget, const Settings *settings, Spending spending, double count)
{
    (void)spending;
    begin(budget, settings);
    Duration delay = delay_for(budget, count);
    end(budget, 0);
    return delay;
}

Duration budget_take(Budget *budget, const Settings *settings, Spending spending)
{
    (void)spending;
    begin(budget, settings);
    Duration delay = delay_for(budget, 1);
    end(budget, delay ? 0 : 1);
    return delay;
}

Duration budget_borrow(Budget *budget, const Settings *settings, Spending spending)
{
    (void)spending;
    begin(budget, settings);
    Duration delay = delay_for(budget, 1);
    end(budget, 1);
    return delay;
}

void budget_earn(Budget *budget, const Settings *settings, unsigned count)
{
    begin(budget, settings);
    Level *own = &budget->buckets[0].level;
    own->tokens = fmin(own->tokens + count, settings->burst);
    end(budget, 0);
}

Duration budget_take_shared(Budget *budget, const Settings *settings, Spending spending, const char *user)
{
    (void)spending;
    if (!settings->shared_budget[0])
        return 0;
    Duration delay = shared_budget_take(settings, user);
    Duration floor = settings->min_interval ? settings->interval : later_of(settings->interval, USUAL_FLOOR);
    begin(budget, settings);
    Level *level = &budget->buckets[budget->in_use - 1].level;
    /* A bucket that is new has its floor to come, or each new directory would buy a command. */
    if (!level->shared)
        level->shared = level->counted;
    delay = earlier_of(delay, later_of(level->shared + floor - level->counted, 0));
    if (!delay)
        level->shared = level->counted;
    end(budget, 0);
    return delay;
}
