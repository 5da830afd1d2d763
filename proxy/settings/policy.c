#include "proxy/settings/policy.h"

#include "common/limits.h"
#include "common/memory.h"

#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>

/* Room for what the user database returns: a group's entry names every member. */
#define ENTRY_BYTES MIB

/* By the database, not by this process's groups, which differ between a login and a batch job. */
static bool is_member(uid_t user, const char *group_name, char *room)
{
    struct group group;
    struct group *has_group = NULL;
    struct passwd account;
    struct passwd *has_account = NULL;
    getgrnam_r(group_name, &group, room, ENTRY_BYTES, &has_group);
    getpwuid_r(user, &account, room, ENTRY_BYTES, &has_account);
    if (!has_group || !has_account)
        return false;

    int count = 0;
    getgrouplist(account.pw_name, account.pw_gid, &(gid_t){0}, &count);
    gid_t *groups = allocate(((size_t)count + 1) * sizeof *groups);
    bool member = false;
    if (getgrouplist(account.pw_name, account.pw_gid, groups, &count) >= 0)
        for (int i = 0; i < count; i++)
            member |= groups[i] == group.gr_gid;
    free(groups);
    return member;
}

static bool is_named(uid_t user, const char *name, char *room)
{
    struct passwd account;
    struct passwd *has_account = NULL;
    getpwnam_r(name, &account, room, ENTRY_BYTES, &has_account);
    return has_account && account.pw_uid == user;
}

bool entry_covers(const Entry *entry, uid_t user)
{
    if (entry->section < SECTION_GROUP)
        return true;
    char *room = allocate(ENTRY_BYTES);
    bool covers = entry->section == SECTION_GROUP ? is_member(user, entry->whom, room)
                                                  : is_named(user, entry->whom, room);
    free(room);
    return covers;
}

static double once_every(Duration interval)
{
    return (double)MINUTE / (double)interval;
}

static void lift_limits(Settings *site)
{
    site->min_interval = NO_LIMIT;
    site->max_rate = site->max_burst = site->max_submit_rate = site->site_rate = NO_LIMIT;
    site->shared_budget[0] = '\0';
    site->allow_bypass = true;
}

static void complete_submit_limit(Settings *site)
{
    site->max_submit_rate = fmax(site->max_submit_rate, 0);
    if (site->max_submit_burst == NO_LIMIT)
        site->max_submit_burst = site->max_submit_rate;
    site->max_submit_burst = site->max_submit_rate > 0 ? fmax(site->max_submit_burst, 1) : 0;
}

void policy_complete(Settings *site)
{
    if (site->exempt)
        lift_limits(site);
    site->must_cache = site->cache && site->enforce && !site->allow_bypass;
    complete_submit_limit(site);
    /* Both of these grant one query an interval, so the interval cannot be the user's to choose. */
    if (site->min_interval <= 0)
        site->min_interval = site->max_rate == 0 || site->shared_budget[0] ? site->interval : 0;
    site->site_rate = fmax(site->site_rate, 0);
    site->limited = site->max_rate != NO_LIMIT;
    if (!site->limited) {
        site->max_rate = 0;
        site->max_burst = fmax(site->max_burst, site->max_burst == NO_LIMIT ? 0 : 1);
        return;
    }
    if (site->max_burst == NO_LIMIT)
        site->max_burst = site->max_rate == 0 ? 1 : site->burst;
    site->max_burst = fmax(site->max_burst, 1);
    if (site->max_rate == 0)
        site->max_rate = once_every(site->min_interval);
    site->max_rate = fmax(site->max_rate, once_every(24 * HOUR));
}

/* The interval is never shorter than the wait for its query. */
static Duration shortest_interval(const Settings *settings)
{
    return later_of(settings->min_interval,
                    settings->limited ? llround((double)MINUTE / settings->max_rate) : 0);
}

static void apply_interval_limits(Settings *settings)
{
    settings->interval = later_of(settings->interval, shortest_interval(settings));
    if (settings->watch)
        settings->watch = later_of(settings->watch, settings->min_interval);
}

static void settle_bucket(const Settings *settings, double *rate, double *burst)
{
    if (*rate == 0)
        *rate = once_every(settings->interval);
    *burst = fmax(*burst, 1);
    if (settings->enforce && settings->limited)
        *rate = fmin(*rate, settings->max_rate);
    if (settings->enforce && settings->max_burst > 0)
        *burst = fmin(*burst, settings->max_burst);
}

void policy_enforce(Settings *settings)
{
    settings->cache = !settings->exempt && (settings->cache || settings->must_cache);
    settings->watch = later_of(settings->watch, 0);
    if (settings->enforce)
        apply_interval_limits(settings);
    bool sets_passes = is_written(settings, SETTING_PASS_RATE) || is_written(settings, SETTING_PASS_BURST);
    settings->budget_is_set =
        sets_passes || is_written(settings, SETTING_RATE) || is_written(settings, SETTING_BURST);
    settings->one_budget = settings->budget_is_set && !sets_passes;
    if (settings->one_budget) {
        settings->pass_rate = settings->rate;
        settings->pass_burst = settings->burst;
    }
    settle_bucket(settings, &settings->rate, &settings->burst);
    settle_bucket(settings, &settings->pass_rate, &settings->pass_burst);
}

void policy_lift_for_trial(Settings *settings)
{
    if (settings->enforce)
        return;
    settings->trial_interval = settings->min_interval;
    settings->min_interval = 0;
    settings->allow_bypass = true;
}
