#include "proxy/cli/findings.h"

#include "common/limits.h"
#include "proxy/home.h"

#include <sys/statvfs.h>

#define LOW_SPACE (16 * MIB)

void examine_directory(Findings *findings)
{
    static const char REMEDY[] = "Mend that, or set QSHIELD_DIR to a new directory on a local disk. "
                                 "Until then nothing is cached.";
    Runtime runtime;
    Buffer cause = {0};
    struct statvfs disk;
    if (!home_open(&runtime, &cause))
        findings_add(findings, PROBLEM, REMEDY, "cannot use the runtime directory %s: %s", runtime.path,
                     buffer_text(&cause));
    else if (fstatvfs(runtime.fd, &disk) == 0 && disk.f_blocks && disk.f_bavail * disk.f_frsize < LOW_SPACE)
        findings_add(findings, PROBLEM, REMEDY, "the disk of the runtime directory %s is all but full",
                     runtime.path);
    else
        findings_add(findings, FINE, NULL,
                     "the runtime directory %s is private; the log is " RUNTIME_LOG " in it", runtime.path);
    runtime_close(&runtime);
    buffer_release(&cause);
}
