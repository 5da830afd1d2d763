#include "proxy/cache/run/shared_budget.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/run/redis.h"

#include <math.h>
#include <stdatomic.h>

#define BACK_OFF (10 * SECOND)
/* The site's bucket holds this much of site_rate. */
#define SITE_BURST_TIME (10 * SECOND)

/*
 * A bucket is the text "TOKENS MICROSECONDS", and expires once it would be full. Any user can write these
 * keys, so what is read is clamped and written back: nonsense costs one wait at most.
 */
static const char SCRIPT[] =
    "local time = redis.call('TIME') "
    "local now, wait, buckets = time[1] * 1e6 + time[2], 0, {} "
    "for i, key in ipairs(KEYS) do "
    "  local gap, burst = 6e7 / ARGV[2 * i], tonumber(ARGV[2 * i + 1]) "
    "  local had, at = string.match(redis.call('GET', key) or '', '^(%d+%.%d+) (%d+)$') "
    "  local tokens = had and math.min(burst, had + math.max(0, now - at) / gap) or burst "
    "  wait = math.max(wait, (1 - tokens) * gap) "
    "  buckets[i] = {tokens, math.min(burst * gap / 1000, 1e10) + 1000} "
    "end "
    "local cost = wait > 0 and 0 or ARGV[1] "
    "for i, key in ipairs(KEYS) do "
    "  redis.call('SET', key, string.format('%.9f %.0f', buckets[i][1] - cost, now), "
    "             'PX', string.format('%.0f', buckets[i][2])) "
    "end "
    "return math.ceil(wait)";

/* Zero while the server answers. */
static _Atomic Moment retry_at;

static void add_bucket(Words *command, double rate, double burst)
{
    words_adopt(command, formatted("%.17g", rate));
    words_adopt(command, formatted("%.17g", fmax(burst, 1)));
}

static bool run_script(const Settings *settings, const char *user, int cost, int64_t *wait, Buffer *cause)
{
    bool whole_site = settings->site_rate > 0;
    Words command = {0};
    words_add(&command, "EVAL");
    words_add(&command, SCRIPT);
    words_add(&command, whole_site ? "2" : "1");
    words_adopt(&command, formatted("qshield:user:%s", user));
    if (whole_site)
        words_add(&command, "qshield:site");
    words_adopt(&command, formatted("%d", cost));
    add_bucket(&command, settings->limited ? settings->max_rate : settings->pass_rate,
               settings->limited ? settings->max_burst : settings->pass_burst);
    if (whole_site)
        add_bucket(&command, settings->site_rate, settings->site_rate * SITE_BURST_TIME / MINUTE);

    bool answered = redis_ask(settings->shared_budget, &command, wait, cause);
    words_release(&command);
    return answered;
}

bool shared_budget_is_down(void)
{
    return clock_now() < retry_at;
}

Duration shared_budget_take(const Settings *settings, const char *user)
{
    if (!settings->shared_budget[0] || shared_budget_is_down())
        return 0;
    int64_t wait = 0;
    Buffer cause = {0};
    bool answered = run_script(settings, user, 1, &wait, &cause);
    bool was_answering = atomic_exchange(&retry_at, answered ? 0 : clock_now() + BACK_OFF) == 0;
    if (was_answering && !answered)
        log_line("shared budget: %s; only this host's limits apply", buffer_text(&cause));
    if (answered && !was_answering)
        log_line("shared budget: the server answers again");
    buffer_release(&cause);
    return answered ? earlier_of(later_of(wait, 0), settings->interval) : 0;
}

bool shared_budget_check(const Settings *settings, Buffer *cause)
{
    Settings own_key_only = *settings;
    own_key_only.site_rate = 0;
    return run_script(&own_key_only, "", 0, &(int64_t){0}, cause);
}
