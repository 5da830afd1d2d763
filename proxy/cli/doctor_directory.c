#include "proxy/cli/findings.h"

#include "common/files.h"
#include "common/limits.h"
#include "proxy/home.h"
#include "proxy/usage/usage_directory.h"

#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOW_SPACE (16 * MIB)

static void examine_taken_name(Findings *findings, const char *parent)
{
    if (!user_directory_is_taken(parent))
        return;
    char path[PATH_MAX];
    int fd = -1;
    if (user_directory_open(parent, path, &fd) != DIRECTORY_PRIVATE) {
        findings_add(findings, PROBLEM, "Ask your admin to remove it.",
                     "another user has taken %s/qshield-%u, and no other folder can be made there", parent,
                     (unsigned)geteuid());
        return;
    }
    findings_add(findings, NOTE, "Nothing is lost, but your admin may want to know.",
                 "another user has taken %s/qshield-%u, so %s stands in", parent, (unsigned)geteuid(), path);
    close(fd);
}

static bool read_cgroup(pid_t pid, Buffer *cgroup)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cgroup", (int)pid);
    return pid && read_file(path, 64 * KIB, cgroup);
}

static void examine_cgroup(Findings *findings, const Runtime *runtime)
{
    Buffer cgroup = {0};
    if (read_cgroup(runtime_proxy_pid(runtime), &cgroup) && bytes_has(buffer_bytes(&cgroup), "/job"))
        findings_add(findings, NOTE,
                     "No call fails for that: the next one starts another, with the same cache.",
                     "a job started the proxy, which will end with that job");
    buffer_release(&cgroup);
}

static void examine_shared_dir(Findings *findings, const Runtime *runtime)
{
    if (faccessat(runtime->fd, RUNTIME_SLOW_SHARE, F_OK, 0) == 0)
        findings_add(findings, NOTE,
                     "Your other hosts may list new jobs late. `qshield config` shows the folder.",
                     "shared_dir hung at the last submit or change, so shims do not wait for it");
}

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
    if (runtime.fd >= 0) {
        examine_cgroup(findings, &runtime);
        examine_shared_dir(findings, &runtime);
    }
    if (bytes_starts(bytes_of(runtime.path), RUNTIME_PARENT "/qshield-"))
        examine_taken_name(findings, RUNTIME_PARENT);
    examine_taken_name(findings, USUAL_USAGE_PARENT);
    examine_taken_name(findings, LASTING_USAGE_PARENT);
    runtime_close(&runtime);
    buffer_release(&cause);
}
