#include "tests/bench/gauges.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/bench/report.h"

#include <glob.h>
#include <stdlib.h>
#include <time.h>

double cpu_seconds(pid_t pid)
{
    clockid_t clock = 0;
    struct timespec used = {0};
    require(pid && clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0,
            "cannot read the CPU time of process %d", (int)pid);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

uint64_t process_figure(pid_t pid, const char *file, const char *name)
{
    char *path = formatted("/proc/%d/%s", (int)pid, file);
    Buffer content = {0};
    read_file(path, 64 * KIB, &content);
    uint64_t figure = 0;
    bool found = false;
    Bytes line;
    for (Bytes rest = buffer_bytes(&content); !found && bytes_take_line(&rest, &line);) {
        if (bytes_take_prefix(&line, name) && bytes_take_prefix(&line, ":")) {
            line = bytes_trim(line);
            found = bytes_take_number(&line, &figure);
        }
    }
    require(found, "cannot read %s in %s", name, path);
    buffer_release(&content);
    free(path);
    return figure;
}

bool has_busy_worker(pid_t pid)
{
    char *pattern = formatted("/proc/%d/task/*/wchan", (int)pid);
    char *first = formatted("/task/%d/", (int)pid);
    glob_t threads = {0};
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    bool busy = false;
    for (size_t i = 0; i < threads.gl_pathc && !busy; i++) {
        Buffer place = {0};
        busy = !strstr(threads.gl_pathv[i], first) && read_file(threads.gl_pathv[i], KIB, &place) &&
               !bytes_has(buffer_bytes(&place), "futex");
        buffer_release(&place);
    }
    globfree(&threads);
    free(first);
    free(pattern);
    return busy;
}

double megabytes_of(pid_t pid, const char *name)
{
    return (double)(process_figure(pid, "status", name) * KIB) / 1e6;
}
