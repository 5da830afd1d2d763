#include "proxy/cli/findings.h"

#include "proxy/cache/run/shared_budget.h"

#include <unistd.h>

static void examine_problems(Findings *findings, SettingsSources *sources, const char *const *environment)
{
    Words problems = {0};
    settings_problems(sources, environment, &problems);
    for (size_t i = 0; i < problems.count; i++)
        findings_add(
            findings, PROBLEM,
            i + 1 < problems.count ? NULL : "Correct that; `qshield config` shows what stands in meanwhile.",
            "%s", problems.items[i]);
    words_release(&problems);
}

static void describe_cache(Findings *findings, const Settings *settings)
{
    if (settings->exempt)
        findings_add(findings, NOTE, NULL,
                     "the site has turned the cache off for you, so shims run the real commands");
    else if (!settings->cache)
        findings_add(findings, NOTE, "`qshield config` shows where `cache` is set.",
                     "the cache is off%s, so shims run the real commands",
                     geteuid() == 0 ? " for root outside `qshield run`" : "");
    findings_add(findings, FINE, NULL,
                 "answers are reused for %g s; the budget is %g real commands a minute, and %g saved up",
                 in_seconds(settings->interval), settings->rate, settings->burst);
    if (!settings->one_budget)
        findings_add(findings, FINE, NULL,
                     "calls that the cache cannot answer have %g a minute, and %g saved up",
                     settings->pass_rate, settings->pass_burst);
}

static void describe_limits(Findings *findings, const Settings *settings)
{
    const char *force = settings->enforce ? "" : ", but only on trial: nothing waits for that";
    if (settings->limited)
        findings_add(findings, FINE, NULL, "the site allows you %g real commands a minute%s",
                     settings->max_rate, force);
    if (settings->max_submit_rate > 0)
        findings_add(findings, FINE, NULL, "the site allows you %g submits a minute%s",
                     settings->max_submit_rate, force);
}

static void examine_shared_budget(Findings *findings, const Settings *settings)
{
    Buffer cause = {0};
    if (shared_budget_check(settings, &cause))
        findings_add(findings, FINE, NULL, "the site's shared budget answers");
    else
        findings_add(findings, PROBLEM,
                     "Tell your admin. This host's limits apply meanwhile, and no call fails.",
                     "cannot use the site's shared budget: %s", buffer_text(&cause));
    buffer_release(&cause);
}

void examine_settings(Findings *findings)
{
    const char *const *environment = (const char *const *)environ;
    SettingsSources *sources = settings_open(environment);
    Settings settings;
    settings_resolve(sources, environment, NULL, &settings);
    examine_problems(findings, sources, environment);
    describe_cache(findings, &settings);
    describe_limits(findings, &settings);
    if (settings.shared_budget[0])
        examine_shared_budget(findings, &settings);
    settings_close(sources);
}
