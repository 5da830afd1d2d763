#include "proxy/cache/run/budget.h"

#include "common/memory.h"
#include "common/runtime.h"
#include "proxy/cache/run/bucket.h"
#include "proxy/cache/run/shared_budget.h"
#include "proxy/cache/run/trial.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Where the site sets no min_interval, a user's short interval must not raise the floor. */
#define USUAL_FLOOR (30 * SECOND)
/* Users can write the server's keys, so it must not be able to hold up a call for ever. */
#define LONGEST_SHARED_WAIT (5 * MINUTE)
/* The server's wait is an estimate, as others take tokens meanwhile and the limits may change. */
#define LONGEST_SHARED_PAUSE (10 * SECOND)

typedef enum { BUCKET_OWN, BUCKET_PASS, BUCKET_SITE, BUCKET_SUBMIT, BUCKET_COUNT } BucketId;

static const char *const FILES[BUCKET_COUNT] = {RUNTIME_BUDGET, "pass-budget", "limit", "submit-limit"};

/* The shared budget's latest word on one kind of spending, so that it is not asked for every call. */
typedef struct {
    Limit limit;
    Moment since; /* the first of an unbroken run of refusals; 0 for none */
    Moment until;
} Refusal;

struct Budget {
    pthread_mutex_t lock;
    Bucket buckets[BUCKET_COUNT];
    Refusal refusals[SPENDINGS];
    Trial trial;
    Usage *usage; /* NULL until there is something to report */
};

/* One bucket as one kind of spending sees it. */
typedef struct {
    Bucket *bucket;
    const char *name;
    Allowance allowance;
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
    for (BucketId id = 0; id < BUCKET_COUNT; id++)
        budget->buckets[id] = (Bucket){
            .file = FILES[id], .runtime_directory = runtime_directory, .is_of_site = id >= BUCKET_SITE};
    return budget;
}

void budget_close(Budget *budget)
{
    usage_close(budget->usage);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static Usage *usage_of(Budget *budget)
{
    if (!budget->usage)
        budget->usage = usage_open(NULL);
    return budget->usage;
}

static void unlock(Budget *budget)
{
    if (budget->usage)
        usage_save(budget->usage);
    pthread_mutex_unlock(&budget->lock);
}

static void add_charge(Charges *charges, Bucket *bucket, const char *name, double per_minute, double burst)
{
    charges->items[charges->count++] =
        (Charge){.bucket = bucket, .name = name, .allowance = {per_minute, fmax(burst, 1)}};
}

static Charges charges_for(Budget *budget, const Settings *settings, Spending spending)
{
    Charges charges = {0};
    Bucket *buckets = budget->buckets;
    if (spending == SPEND_SUBMIT && settings->max_submit_rate > 0)
        add_charge(&charges, &buckets[BUCKET_SUBMIT], "max_submit_rate", settings->max_submit_rate,
                   settings->max_submit_burst);
    else if (spending == SPEND_NEED && !settings->one_budget)
        add_charge(&charges, &buckets[BUCKET_PASS], "pass_rate", settings->pass_rate, settings->pass_burst);
    else if (spending != SPEND_SUBMIT)
        add_charge(&charges, &buckets[BUCKET_OWN], "rate", settings->rate, settings->burst);
    if (spending != SPEND_SUBMIT && settings->limited)
        add_charge(&charges, &buckets[BUCKET_SITE], "max_rate", settings->max_rate, settings->max_burst);

    for (Charge *charge = charges.items; charge < charges.items + charges.count; charge++) {
        charge->on_trial = charge->bucket->is_of_site && !settings->enforce;
        /* The watch leaves more in a bucket that callers with no answer depend on. */
        bool serves_needs = charge->bucket->is_of_site || settings->one_budget;
        if (spending == SPEND_WATCH)
            charge->reserve = fmax(charge->allowance.burst / (serves_needs ? 2 : 4), 1);
    }
    return charges;
}

static Limit limit_of(const Charge *charge)
{
    return (Limit){charge->name, charge->allowance.per_minute, charge->bucket->is_of_site};
}

static Duration delay_for(const Charge *charge, double tokens, double count)
{
    double minutes = (count + charge->reserve - tokens) / charge->allowance.per_minute;
    if (charge->on_trial || !(minutes > 0))
        return 0;
    return (Duration)ceil(fmin(minutes * (double)MINUTE, (double)(24 * HOUR)));
}

/* Renewals and the watch go on with the upper half of the pass bucket, once that is the sooner way. */
static void consider_spare(Budget *budget, const Settings *settings, Charges *charges, double count)
{
    Charge *own = &charges->items[0];
    if (own->bucket != &budget->buckets[BUCKET_OWN] || settings->one_budget)
        return;
    Charge spare = charges_for(budget, settings, SPEND_NEED).items[0];
    spare.reserve = spare.allowance.burst / 2;
    Duration delay = delay_for(own, bucket_tokens(own->bucket, own->allowance), count);
    bool has_room = count + spare.reserve <= spare.allowance.burst;
    if (delay && has_room && delay_for(&spare, bucket_tokens(spare.bucket, spare.allowance), count) < delay)
        *own = spare;
}

double budget_tokens(Budget *budget, const Settings *settings)
{
    Charges charges = charges_for(budget, settings, SPEND_RENEWAL);
    double tokens = INFINITY;
    pthread_mutex_lock(&budget->lock);
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++)
        if (!charge->on_trial)
            tokens = fmin(tokens, bucket_tokens(charge->bucket, charge->allowance));
    unlock(budget);
    return fmax(tokens, 0);
}

static bool shares_budget(const Settings *settings, Spending spending)
{
    return settings->shared_budget[0] && spending != SPEND_SUBMIT;
}

static Duration look(Budget *budget, const Settings *settings, Spending spending, double count, Limit *limit)
{
    Charges charges = charges_for(budget, settings, spending);
    Duration longest = 0;
    pthread_mutex_lock(&budget->lock);
    consider_spare(budget, settings, &charges, count);
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++) {
        Duration delay = delay_for(charge, bucket_tokens(charge->bucket, charge->allowance), count);
        longest = later_of(longest, delay);
        if (delay)
            *limit = limit_of(charge);
    }
    const Refusal *refusal = &budget->refusals[spending];
    Duration refused =
        shares_budget(settings, spending) && settings->enforce ? refusal->until - clock_now() : 0;
    if (refused > 0)
        *limit = refusal->limit;
    unlock(budget);
    return later_of(longest, refused);
}

Duration budget_delay(Budget *budget, const Settings *settings, Spending spending, double count)
{
    return look(budget, settings, spending, count, &(Limit){0});
}

Limit budget_limit(Budget *budget, const Settings *settings, Spending spending)
{
    Limit limit = {0};
    look(budget, settings, spending, 1, &limit);
    return limit;
}

/* A bucket on trial runs up no debt, which would bind once the trial ends. */
static void pay(Budget *budget, const Settings *settings, Spending spending, const Charges *charges)
{
    bool is_counted = !settings->enforce && trial_begin(&budget->trial, usage_of(budget), settings, spending);
    for (const Charge *charge = charges->items; charge < charges->items + charges->count; charge++) {
        double *tokens = &charge->bucket->level.tokens;
        if (!charge->on_trial || (!is_counted && *tokens >= 1 + charge->reserve))
            --*tokens;
        else if (!is_counted)
            trial_count(usage_of(budget), spending, limit_of(charge));
    }
    if (spending == SPEND_SUBMIT && charges->count)
        usage_note_submit(usage_of(budget));
}

static Duration spend(Budget *budget, const Settings *settings, Spending spending, bool may_borrow)
{
    Charges charges = charges_for(budget, settings, spending);
    Duration delay = 0;
    pthread_mutex_lock(&budget->lock);
    consider_spare(budget, settings, &charges, 1);
    for (const Charge *charge = charges.items; charge < charges.items + charges.count; charge++) {
        bucket_lock(charge->bucket, charge->allowance);
        delay = later_of(delay, delay_for(charge, charge->bucket->level.tokens, 1));
    }
    if (may_borrow || !delay)
        pay(budget, settings, spending, &charges);
    for (size_t i = 0; i < charges.count; i++)
        bucket_save_and_unlock(charges.items[i].bucket);
    unlock(budget);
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
    Charge own = charges_for(budget, settings, SPEND_NEED).items[0];
    pthread_mutex_lock(&budget->lock);
    bucket_lock(own.bucket, own.allowance);
    own.bucket->level.tokens = fmin(own.bucket->level.tokens + count, own.allowance.burst);
    bucket_save_and_unlock(own.bucket);
    unlock(budget);
}

/* How long since the shared budget let a command of this user and host through; `now` makes that now. */
static Duration since_shared(Budget *budget, const Settings *settings, bool now)
{
    Bucket *bucket = &budget->buckets[settings->limited ? BUCKET_SITE : BUCKET_OWN];
    Level *level = &bucket->level;
    bucket_lock(bucket, settings->limited ? (Allowance){settings->max_rate, settings->max_burst}
                                          : (Allowance){settings->rate, settings->burst});
    /* A bucket that is new has its floor to come, or each new directory would buy a command. */
    if (now || !level->shared)
        level->shared = level->counted;
    bucket_save_and_unlock(bucket);
    return level->counted - level->shared;
}

/* Returns how long to pause: 0 if the caller has been refused for too long. */
static Duration note_refusal(Refusal *refusal, Spending spending, SharedVerdict verdict, Duration idle)
{
    Moment now = clock_now();
    if (!refusal->since || now - refusal->until > MINUTE)
        refusal->since = now;
    if (spending == SPEND_NEED && earlier_of(now - refusal->since, idle) >= LONGEST_SHARED_WAIT)
        return 0;
    refusal->limit = verdict.limit;
    refusal->until = now + earlier_of(verdict.wait, LONGEST_SHARED_PAUSE);
    return refusal->until - now;
}

static Duration heed(Budget *budget, const Settings *settings, Spending spending, SharedVerdict verdict,
                     Duration idle)
{
    Duration delay = 0;
    if (verdict.wait && settings->enforce)
        delay = note_refusal(&budget->refusals[spending], spending, verdict, idle);
    else if (verdict.wait)
        trial_count_shared(&budget->trial, usage_of(budget), spending, verdict.limit);
    if (!delay) {
        budget->refusals[spending] = (Refusal){0};
        since_shared(budget, settings, true);
    }
    if (shared_budget_is_down())
        usage_note_shared_budget_down(usage_of(budget));
    return delay;
}

Duration budget_take_shared(Budget *budget, const Settings *settings, Spending spending, const char *user)
{
    if (!shares_budget(settings, spending))
        return 0;
    Duration floor = settings->min_interval ? settings->interval : later_of(settings->interval, USUAL_FLOOR);
    pthread_mutex_lock(&budget->lock);
    Duration idle = since_shared(budget, settings, false);
    unlock(budget);

    SharedRequest request = {user, spending, .is_floor = idle >= floor && spending != SPEND_WATCH};
    SharedVerdict verdict = shared_budget_take(settings, &request);
    if (idle < floor)
        verdict.wait = earlier_of(verdict.wait, floor - idle);

    pthread_mutex_lock(&budget->lock);
    Duration delay = heed(budget, settings, spending, verdict, idle);
    unlock(budget);
    return delay;
}
