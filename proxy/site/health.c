#include "proxy/site/health.h"

#include "proxy/cache/run/shared_budget.h"
#include "proxy/settings/check.h"

#include <errno.h>
#include <unistd.h>

/* No [user] or [group] section covers it, as one may cover root. */
#define NOBODY_IN_PARTICULAR ((uid_t)-1)

Health health_examine(void)
{
    Health health = {0};
    Words warnings = {0};
    if (access(SITE_FILE, F_OK) == 0 || errno != ENOENT)
        settings_check(SITE_FILE, NULL, &health.problems, &warnings);
    words_release(&warnings);
    health.site_file_is_good = !health.problems.count;

    Settings settings;
    SettingsSources *sources = settings_open_at(SITE_FILE, 0, NOBODY_IN_PARTICULAR, SITE_FILE_ALONE);
    settings_resolve(sources, NULL, NULL, &settings);
    settings_close(sources);
    health.is_on_trial = !settings.enforce;
    health.enforces = settings.enforce && !settings.exempt;
    Buffer cause = {0};
    health.has_shared_budget = settings.shared_budget[0];
    health.shared_budget_answers = health.has_shared_budget && shared_budget_check(&settings, &cause);
    if (cause.size)
        words_add(&health.problems, cause.data);
    buffer_release(&cause);
    return health;
}

void health_as_prometheus(const Health *health, Buffer *text)
{
    buffer_printf(text,
                  "# HELP qshield_site_file_ok 0 while proxies cannot use the site's file.\n"
                  "# TYPE qshield_site_file_ok gauge\n"
                  "qshield_site_file_ok %d\n"
                  "# HELP qshield_site_enforcing 0 while [limits] says enforce = no or cache = no.\n"
                  "# TYPE qshield_site_enforcing gauge\n"
                  "qshield_site_enforcing %d\n"
                  "# HELP qshield_shared_budget_up Whether the shared budget answers, if the site has one.\n"
                  "# TYPE qshield_shared_budget_up gauge\n",
                  health->site_file_is_good, health->enforces);
    if (health->has_shared_budget)
        buffer_printf(text, "qshield_shared_budget_up %d\n", health->shared_budget_answers);
}
