#include "proxy/cli/findings.h"

#include "common/log.h"
#include "common/version.h"
#include "proxy/cache/run/probe.h"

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

void examine_installation(Findings *findings)
{
    char shim[PATH_MAX];
    if (path_from_executable("../libexec/qshield/shim", shim) && access(shim, X_OK) == 0)
        findings_add(findings, FINE, NULL, "qshield " QSHIELD_VERSION ", with its shim %s", shim);
    else
        findings_add(findings, PROBLEM,
                     "Install qshield again, and keep its bin and libexec folders together.",
                     "cannot run the shim %s: %m", shim);
    if (!each_scheduler((const char *const *)environ, examine_scheduler, findings))
        findings_add(findings, PROBLEM,
                     "Put the scheduler's commands on PATH, and then qshield's shims before them.",
                     "found no Grid Engine, PBS, Torque, LSF or Slurm on PATH");
}
