#include "proxy/cli/findings.h"

#include "proxy/cache/run/shared_budget.h"

#include <unistd.h>

void examine_settings(Findings *findings)
{
    const char *const *environment = (const char *const *)environ;
    SettingsSources *sources = settings_open(environment);
    Settings settings;
    settings_resolve(sources, environment, NULL, &settings);
    Words problems = {0};
    settings_problems(sources, environment, &problems);
    for (size_t i = 0; i < problems.count; i++)
        findings_add(
            findings, PROBLEM,
            i + 1 < problems.count ? NULL : "Correct that; `qshield config` shows what stands in meanwhile.",
            "%s", problems.items[i]);
    findings_add(findings, FINE, NULL,
                 "answers are reused for %g s; the budget is %g real commands a minute, and %g saved up",
                 in_seconds(settings.interval), settings.rate, settings.burst);
    Buffer cause = {0};
    if (settings.shared_budget[0] && shared_budget_check(&settings, &cause))
        findings_add(findings, FINE, NULL, "the site's shared budget answers");
    else if (settings.shared_budget[0])
        findings_add(findings, PROBLEM,
                     "Tell your admin. This host's limits apply meanwhile, and no call fails.",
                     "cannot use the site's shared budget: %s", buffer_text(&cause));
    buffer_release(&cause);
    words_release(&problems);
    settings_close(sources);
}
