#include "proxy/settings/policy.h"

#include "common/memory.h"

#include <grp.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>

/* By the database, not by this process's groups, which differ between a login and a batch job. */
static bool is_member(uid_t user, const char *group_name)
{
    const struct group *group = getgrnam(group_name);
    if (!group)
        return false;
    gid_t wanted = group->gr_gid;
    const struct passwd *account = getpwuid(user);
    if (!account)
        return false;

    int count = 0;
    getgrouplist(account->pw_name, account->pw_gid, &(gid_t){0}, &count);
    gid_t *groups = allocate(((size_t)count + 1) * sizeof *groups);
    bool member = false;
    if (getgrouplist(account->pw_name, account->pw_gid, groups, &count) >= 0)
        for (int i = 0; i < count; i++)
            member |= groups[i] == wanted;
    free(groups);
    return member;
}

bool entry_covers(const Entry *entry, uid_t user)
{
    if (entry->section == SECTION_GROUP)
        return is_member(user, entry->whom);
    if (entry->section != SECTION_USER)
        return true;
    const struct passwd *account = getpwnam(entry->whom);
    return account && account->pw_uid == user;
}

static double once_every(Duration interval)
{
    return (double)MINUTE / (double)interval;
}

void policy_complete(Settings *site)
{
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

void policy_enforce(Settings *settings)
{
    settings->interval = later_of(settings->interval, settings->min_interval);
    if (settings->limited) /* a round is never shorter than the wait for its query */
        settings->interval = later_of(settings->interval, llround((double)MINUTE / settings->max_rate));
    if (settings->rate == 0)
        settings->rate = once_every(settings->interval);
    settings->burst = fmax(settings->burst, 1);
    if (settings->limited)
        settings->rate = fmin(settings->rate, settings->max_rate);
    if (settings->max_burst > 0)
        settings->burst = fmin(settings->burst, settings->max_burst);
}
