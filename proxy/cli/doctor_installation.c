#include "proxy/cli/findings.h"

#include "common/log.h"
#include "common/version.h"
#include "proxy/cache/run/probe.h"
#include "shims/policy.h"
#include "shims/spawn.h"

#include <stdlib.h>
#include <unistd.h>

static void examine_scheduler(void *findings, const FoundScheduler *found)
{
    const char *command = found->dialect->probe_program;
    Buffer version = {0};
    add_printable(&version, buffer_bytes(&found->version));
    findings_add(findings, FINE, NULL, "%s (%s): %s", found->dialect->title, buffer_text(&version),
                 found->program.path);
    buffer_release(&version);
    if (shim_comes_first(getenv("PATH"), command))
        findings_add(findings, FINE, NULL, "%s goes through its shim", command);
    else
        findings_add(findings, NOTE,
                     "Start your tool with `qshield run -- COMMAND`, or do `eval \"$(qshield env)\"`.",
                     "%s does not go through a shim in this shell", command);
}

static void examine_shim(Findings *findings)
{
    static const char REMEDY[] = "Install qshield again, and keep its bin and libexec folders together.";
    char shim[PATH_MAX];
    ShimVersion version;
    if (!path_from_executable("../libexec/qshield/shim", shim) || access(shim, X_OK) != 0)
        findings_add(findings, PROBLEM, REMEDY, "cannot run the shim %s: %m", shim);
    else if (!is_shim(shim, &version))
        findings_add(findings, PROBLEM, "Make it readable, and do not strip its section .note.qshield.",
                     "cannot find the note in %s by which qshield tells a shim from a real command", shim);
    else if (strcmp(version.text, QSHIELD_VERSION) != 0)
        findings_add(findings, PROBLEM, REMEDY, "the shim %s is of another version than this qshield", shim);
    else
        findings_add(findings, FINE, NULL, "qshield " QSHIELD_VERSION ", with its shim %s", shim);
}

static void examine_caller(Findings *findings)
{
    Caching caching = policy_find(LOOK_QUICKLY).caching;
    if (caching == POLICY_CACHED)
        caching = policy_find(LOOK_FULLY).caching;
    if (caching != POLICY_CACHED && geteuid() == 0)
        findings_add(findings, NOTE, "Use `qshield run -- COMMAND`, or set `cache = yes` for root.",
                     "root is not cached unless it asks, so shims run the real commands");
    else if (caching != POLICY_CACHED)
        findings_add(findings, NOTE, "`qshield config` shows where that is set.",
                     "`cache` is no, so shims run the real commands");
    if (environment_is_borrowed())
        findings_add(
            findings, NOTE, "Put root's settings in its own file, or under [user root].",
            "this environment came with sudo or su, so root ignores its QSHIELD_ variables and HOME");
    const char *limit = limit_too_low_for_proxy();
    if (limit)
        findings_add(findings, PROBLEM, "Raise it, or make the first call from another shell.",
                     "the hard `%s` is too low for a proxy, so calls from here start none", limit);
}

void examine_installation(Findings *findings)
{
    examine_shim(findings);
    if (!each_scheduler((const char *const *)environ, examine_scheduler, findings))
        findings_add(findings, PROBLEM,
                     "Put the scheduler's commands on PATH, and then qshield's shims before them.",
                     "found no Grid Engine, PBS, Torque, LSF or Slurm on PATH");
    examine_caller(findings);
}
