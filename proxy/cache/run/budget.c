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

/* Other processes spend from the files too, so what was read goes out of date. */
#define READ_PERIOD (100 * MILLISECOND)

typedef struct {
    double tokens;
    Moment counted; /* 0 for a bucket that was never used */
    Moment shared;  /* when the shared budget, or its floor, last let a command through */
    uint64_t checksum;
} Level;

typedef enum { BUCKET_OWN, BUCKET_PASS, BUCKET_SITE, BUCKET_SUBMIT, BUCKET_COUNT } BucketId;

static const char *const FILES[BUCKET_COUNT] = {RUNTIME_BUDGET, "pass-budget", "limit", "submit-limit"};

typedef struct {
    Level level; /* stands in for a file that is lost or cannot be written */
    Moment read;
    int fd; /* while it is locked */
} Bucket;

struct Budget {
    pthread_mutex_t lock;
    int runtime_directory;
    Bucket buckets[BUCKET_COUNT];
};

/* One bucket as one kind of spending sees it. */
typedef struct {
    BucketId id;
    Limit limit;
    double burst;
    double reserve; /* tokens that must be left for others */
    bool on_trial;
} Charge;

/* The user's bucket, then the site's. */
typedef struct {
    Charge items[2];
    size_t count;
} Charges;

Budget *budget_open(int runtime_directory)
{
    Budget *budget = allocate(sizeof *budget);
    pthread_mutex_init(&budget->lock, NULL);
    budget->runtime_directory = runtime_directory;
    return budget;
}

void budget_close(Budget *budget)
{
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static Charge charge_of(BucketId id, const char *name, double per_minute, double burst)
{
    return (Charge){.id = id, .limit = {name, per_minute, id >= BUCKET_SITE}, .burst = fmax(burst, 1)};
}

static Charges charges_for(const Settings *settings, Spending spending)
{
    Charges charges = {0};
    if (spending == SPEND_SUBMIT && settings->max_submit_rate > 0)
        charges.items[charges.count++] = charge_of(BUCKET_SUBMIT, "max_submit_rate",
                                                   settings->max_submit_rate, settings->max_submit_burst);
    else if (spending == SPEND_NEED && !settings->one_budget)
        charges.items[charges.count++] =
            charge_of(BUCKET_PASS, "pass_rate", settings->pass_rate, settings->pass_burst);
    else if (spending != SPEND_SUBMIT)
        charges.items[charges.count++] = charge_of(BUCKET_OWN, "rate", settings->rate, settings->burst);
    if (spending != SPEND_SUBMIT && settings->limited)
        charges.items[charges.count++] =
            charge_of(BUCKET_SITE, "max_rate", settings->max_rate, settings->max_burst);

    for (Charge *charge = charges.items; charge < charges.items + charges.count; charge++) {
        charge->on_trial = charge->limit.is_of_site && !settings->enforce;
        /* The watch leaves more in a bucket that callers with no answer depend on. */
        bool serves_needs = charge->limit.is_of_site || settings->one_budget;
        if (spending == SPEND_WATCH)
            charge->reserve = fmax(charge->burst / (serves_needs ? 2 : 4), 1);
    }
    return charges;
}

static uint64_t checksum_of(const Level *level)
{
    return bytes_hash((Bytes){(const char *)level, offsetof(Level, checksum)}, 0);
}

/* The site's buckets are in one place for the user, so that another QSHIELD_DIR buys nothing. */
static int open_file(const Budget *budget, BucketId id)
{
    int shared = -1;
    if (id >= BUCKET_SITE || budget->runtime_directory < 0) {
        char path[40];
        snprintf(path, sizeof path, "/dev/shm/qshield-%u", (unsigned)geteuid());
        private_directory_open(path, &shared);
    }
    int fd = openat(shared >= 0 ? shared : budget->runtime_directory, FILES[id],
                    O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (shared >= 0)
        close(shared);
    return fd;
}

static void read_level(Bucket *bucket, int fd)
{
    Level stored;
    bucket->read = clock_now();
    if (fd >= 0 && pread(fd, &stored, sizeof stored, 0) == sizeof stored &&
        stored.checksum == checksum_of(&stored) && stored.counted >= bucket->level.counted &&
        stored.counted <= bucket->read + SECOND)
        bucket->level = stored;
}

static double tokens_at(const Level *level, const Charge *charge, Moment now)
{
    double minutes = (double)later_of(now - level->counted, 0) / (double)MINUTE;
    double grown = level->tokens + charge->limit.per_minute * minutes;
    return level->counted ? fmin(grown, charge->burst) : charge->burst;
}

/* It takes no file lock: the checksum tells a level that is half written. */
static double peek(Budget *budget, const Charge *charge)
{
    pthread_mutex_lock(&budget->lock);
    Bucket *bucket = &budget->buckets[charge->id];
    Moment now = clock_now();
    if (!bucket->read || now - bucket->read >= READ_PERIOD) {
        int fd = open_file(budget, charge->id);
        read_level(bucket, fd);
        if (fd >= 0)
            close(fd);
    }
    double tokens = tokens_at(&bucket->level, charge, now);
    pthread_mutex_unlock(&budget->lock);
    return tokens;
}

static Level *level_of(Budget *budget, const Charge *charge)
{
    return &budget->buckets[charge->id].level;
}

/* Locks the buckets, and brings their levels up to date. */
static void begin(Budget *budget, const Charges *charges)
{
    pthread_mutex_lock(&budget->lock);
    for (const Charge *charge = charges->items; charge < charges->items + charges->count; charge++) {
        Bucket *bucket = &budget->buckets[charge->id];
        bucket->fd = open_file(budget, charge->id);
        /* A holder that was stopped must not stop the event loop. */
        for (int tries = 0; bucket->fd >= 0 && tries < 200 && flock(bucket->fd, LOCK_EX | LOCK_NB) != 0;
             tries++)
            usleep(250);
        read_level(bucket, bucket->fd);
        bucket->level.tokens = tokens_at(&bucket->level, charge, bucket->read);
        bucket->level.counted = bucket->read;
    }
}

static void end(Budget *budget, const Charges *charges)
{
    for (const Charge *charge = charges->items; charge < charges->items + charges->count; charge++) {
        Bucket *bucket = &budget->buckets[charge->id];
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

static Duration delay_for(const Charge *charge, double tokens, double count)
{
    double minutes = (count + charge->reserve - tokens) / charge->limit.per_minute;
    if (charge->on_trial || !(minutes > 0))
        return 0;
    return (Duration)ceil(fmin(minutes * (double)MINUTE, (double)(24 * HOUR)));
}

double budget_tokens(Budget *budget, const Settings *settings)
{
    Charges charges = charges_for(settings, SPEND_RENEWAL);
    double tokens = INFINITY;
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++)
        if (!charge->on_trial)
            tokens = fmin(tokens, peek(budget, charge));
    return fmax(tokens, 0);
}

Duration budget_delay(Budget *budget, const Settings *settings, Spending spending, double count)
{
    Charges charges = charges_for(settings, spending);
    Duration delay = 0;
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++)
        delay = later_of(delay, delay_for(charge, peek(budget, charge), count));
    return delay;
}

Limit budget_limit(Budget *budget, const Settings *settings, Spending spending)
{
    Charges charges = charges_for(settings, spending);
    Limit limit = {0};
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++)
        if (delay_for(charge, peek(budget, charge), 1))
            limit = charge->limit;
    return limit;
}

/* A bucket on trial runs up no debt, which would bind once the trial ends. */
static void pay(Budget *budget, const Charge *charge)
{
    Level *level = level_of(budget, charge);
    if (!charge->on_trial || level->tokens >= 1 + charge->reserve)
        level->tokens--;
}

static Duration spend(Budget *budget, const Settings *settings, Spending spending, bool may_borrow)
{
    Charges charges = charges_for(settings, spending);
    begin(budget, &charges);
    Duration delay = 0;
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++)
        delay = later_of(delay, delay_for(charge, level_of(budget, charge)->tokens, 1));
    for (size_t i = 0; i < charges.count && (may_borrow || !delay); i++)
        pay(budget, &charges.items[i]);
    end(budget, &charges);
    return delay;
}

Duration budget_take(Budget *budget, const Settings *settings, Spending spending)
{
    return spend(budget, settings, spending, false);
}

Duration budget_borrow(Budget *budget, const Settings *settings, Spending spending)
{
    return spend(budget, settings, spending, true);
}

/* What a submit costs is the listing that it expires, and that is a need. */
void budget_earn(Budget *budget, const Settings *settings, unsigned count)
{
    Charges own = charges_for(settings, SPEND_NEED);
    own.count = 1;
    begin(budget, &own);
    Level *level = level_of(budget, own.items);
    level->tokens = fmin(level->tokens + count, own.items->burst);
    end(budget, &own);
}

Duration budget_take_shared(Budget *budget, const Settings *settings, Spending spending, const char *user)
{
    if (!settings->shared_budget[0] || spending == SPEND_SUBMIT || !settings->enforce)
        return 0;
    Duration delay = shared_budget_take(settings, user);
    Duration floor = settings->min_interval ? settings->interval : later_of(settings->interval, USUAL_FLOOR);
    Charges charges = charges_for(settings, SPEND_RENEWAL);
    begin(budget, &charges);
    Level *level = level_of(budget, &charges.items[charges.count - 1]);
    /* A bucket that is new has its floor to come, or each new directory would buy a command. */
    if (!level->shared)
        level->shared = level->counted;
    delay = earlier_of(delay, later_of(level->shared + floor - level->counted, 0));
    if (!delay)
        level->shared = level->counted;
    end(budget, &charges);
    return delay;
}
