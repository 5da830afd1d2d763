#include "proxy/cache/run/shared_budget.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/run/redis.h"
#include "proxy/cache/run/site_socket.h"

#include <math.h>
#include <stdatomic.h>

#define BACK_OFF (10 * SECOND)

/*
 * The site's bucket has a level for each command, below which it must not draw. The level rises with the
 * user's recent commands, so the next token goes to the lightest user who has no answer. These are shares of
 * the bucket: for a user with no recent command, and what the heaviest adds to that.
 */
static const struct {
    double least;
    double for_use;
} RESERVES[SPENDINGS] = {[SPEND_NEED] = {0, 0.5}, [SPEND_RENEWAL] = {0.5, 0.3}, [SPEND_WATCH] = {0.8, 0.2}};

/*
 * A key is the text "NUMBER MICROSECONDS", and expires once it tells nothing. Any user can write these keys,
 * so what is read is clamped and written back: nonsense costs one wait at most. The wait is negative if it is
 * for the site's bucket. `use` is the user's commands, each fading over five minutes.
 */
static const char SCRIPT[] =
    "local time = redis.call('TIME') "
    "local now, cost, is_floor = time[1] * 1e6 + time[2], tonumber(ARGV[1]), ARGV[2] == '1' "
    "local function read(key) "
    "  local had, at = string.match(redis.call('GET', key) or '', '^(%d+%.%d+) (%d+)$') "
    "  return tonumber(had), had and math.max(0, now - at) "
    "end "
    "local function write(key, value, life) "
    "  redis.call('SET', key, string.format('%.9f %.0f', math.max(value, 0), now), "
    "             'PX', string.format('%.0f', math.min(life / 1000, 1e10) + 1000)) "
    "end "
    "local function bucket(key, rate, burst) "
    "  local gap, had, age = 6e7 / rate, read(key) "
    "  return had and math.min(burst, had + age / gap) or burst, gap, burst "
    "end "
    "local own, own_gap, own_burst = bucket(KEYS[1], ARGV[3], tonumber(ARGV[4])) "
    "local wait = is_floor and 0 or math.ceil(math.max(0, 1 + ARGV[9] * own_burst - own) * own_gap) "
    "if KEYS[2] then "
    "  local site, gap, burst = bucket(KEYS[2], ARGV[5], tonumber(ARGV[6])) "
    "  local use, age = read(KEYS[3]) "
    "  use = use and math.min(use, 1e4) * math.exp(-age / 3e8) or 0 "
    "  local level = 1 + (burst - 1) * (ARGV[7] + ARGV[8] * use / (use + 10)) "
    "  local site_wait = math.ceil((level - site) * gap) "
    "  if site_wait > wait then wait = -site_wait end "
    "  write(KEYS[2], wait == 0 and site - cost or site, burst * gap) "
    "  write(KEYS[3], wait == 0 and use + cost or use, 1.8e9) "
    "end "
    "write(KEYS[1], wait == 0 and own - cost or own, own_burst * own_gap) "
    "return wait";

/* Zero while the server answers. */
static _Atomic Moment retry_at;

static void add_pair(Words *command, double first, double second)
{
    words_adopt(command, formatted("%.17g", first));
    words_adopt(command, formatted("%.17g", second));
}

/* Ten seconds' worth; but a low rate saves up more, so that a few typed commands need not wait. */
static double site_burst(double site_rate)
{
    return fmax(fmax(site_rate / 6, fmin(site_rate / 2, 10)), 1);
}

/* Without max_rate, what is shared is the most that the user allows themselves. */
static Limit user_limit(const Settings *settings)
{
    if (settings->limited)
        return (Limit){"max_rate", settings->max_rate, true};
    return (Limit){settings->one_budget ? "rate" : "pass_rate", settings->pass_rate, false};
}

static bool run_script(const Settings *settings, const SharedRequest *request, int cost, int64_t *wait,
                       Buffer *cause)
{
    if (strcmp(settings->shared_budget, BUDGET_OF_SERVICE) == 0)
        return site_charge(&settings->service, (SiteCharge){request->spending, request->is_floor, cost == 0},
                           wait, cause);
    bool whole_site = settings->site_rate > 0;
    Words command = {0};
    words_add(&command, "EVAL");
    words_add(&command, SCRIPT);
    words_add(&command, whole_site ? "3" : "1");
    words_adopt(&command, formatted("qshield:user:%s", request->user));
    if (whole_site) {
        words_add(&command, "qshield:site");
        words_adopt(&command, formatted("qshield:use:%s", request->user));
    }
    add_pair(&command, cost, request->is_floor);
    add_pair(&command, user_limit(settings).per_minute,
             fmax(settings->limited ? settings->max_burst : settings->pass_burst, 1));
    add_pair(&command, settings->site_rate, site_burst(settings->site_rate));
    add_pair(&command, RESERVES[request->spending].least, RESERVES[request->spending].for_use);
    /* As on one host, the watch leaves half of the user's own bucket. */
    words_add(&command, request->spending == SPEND_WATCH ? "0.5" : "0");

    bool answered = redis_ask(settings->shared_budget, &command, wait, cause);
    words_release(&command);
    return answered;
}

bool shared_budget_is_down(void)
{
    return clock_now() < retry_at;
}

SharedVerdict shared_budget_take(const Settings *settings, const SharedRequest *request)
{
    if (!settings->shared_budget[0] || shared_budget_is_down())
        return (SharedVerdict){0};
    int64_t wait = 0;
    Buffer cause = {0};
    bool answered = run_script(settings, request, 1, &wait, &cause);
    bool was_answering = atomic_exchange(&retry_at, answered ? 0 : clock_now() + BACK_OFF) == 0;
    if (was_answering && !answered)
        log_line("shared budget: %s; only this host's limits apply", buffer_text(&cause));
    if (answered && !was_answering)
        log_line("shared budget: the server answers again");
    buffer_release(&cause);
    wait = answered ? later_of(earlier_of(wait, settings->interval), -settings->interval) : 0;
    if (wait < 0)
        return (SharedVerdict){-wait, {"site_rate", settings->site_rate, true}};
    return (SharedVerdict){wait, user_limit(settings)};
}

bool shared_budget_check(const Settings *settings, Buffer *cause)
{
    Settings own_key_only = *settings;
    own_key_only.site_rate = 0;
    return run_script(&own_key_only, &(SharedRequest){.user = ""}, 0, &(int64_t){0}, cause);
}
