/* Thousands of callers at once. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/bench/gauges.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLERS = 10000, CROWD_SECONDS = 120 };

/* Into a file, as pipes would need more descriptors than the limit allows. */
static pid_t start_caller(const char *program, size_t job)
{
    char *path = formatted("%s/answers/%zu", session.directory, job);
    int out = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const char *const *argv = ARGV("qstat", "-j", basename(path));
    pid_t pid = out < 0 ? -1 : start_program(program, argv, &session.environments[THROUGH_SHIMS], out);
    require(pid > 0, "cannot start caller %zu: %m", job);
    close(out);
    free(path);
    return pid;
}

static bool was_answered(pid_t pid, size_t job)
{
    int status = -1;
    waitpid(pid, &status, 0);
    return status == 0 &&
           file_has(formatted("%s/answers/%zu", session.directory, job), formatted(" g%zu\n", job));
}

static void report_waiting_cost(const pid_t *callers, size_t count)
{
    enum { SECONDS = 10 };
    double cpu = 0;
    for (size_t i = 0; i < count; i++)
        cpu -= cpu_seconds(callers[i]);
    sleep(SECONDS);
    for (size_t i = 0; i < count; i++)
        cpu += cpu_seconds(callers[i]);
    report(formatted("their CPU time in the next %d s", SECONDS), "%.2f s", cpu);
}

void measure_crowd(const Scheduler *scheduler)
{
    size_t count = number_from_environment("BENCH_CALLERS", scaled(CALLERS));
    /* On a machine that cannot carry the crowd, the kernel ends it: nothing of ours might get to run. */
    alarm(CROWD_SECONDS);
    bench_begin(scheduler, COUNTED);
    add_held_jobs(scheduler, count);
    mkdir(session_path("answers"), 0700);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = 1024;
    require(setrlimit(RLIMIT_NOFILE, &descriptors) == 0, "cannot set the limit on descriptors: %m");
    standin(ARGV("set", "hang=1", "slow=1"));
    const char *program = find_program("qstat", words_list(&session.environments[THROUGH_SHIMS]));
    pid_t *callers = allocate(count * sizeof *callers);
    Moment began = clock_now();
    for (size_t i = 0; i < count; i++)
        callers[i] = start_caller(program, i + 1);
    WAIT_UNTIL(proxy_counter("calls", "total") >= (int64_t)count);
    report("callers waiting at once", "%lld, after %.1f s", (long long)proxy_counter("calls", "total"),
           in_seconds(clock_now() - began));
    report_waiting_cost(callers, count);
    began = clock_now();
    standin(ARGV("set", "hang=0"));
    size_t answered = 0;
    for (size_t i = 0; i < count; i++)
        answered += was_answered(callers[i], i + 1);
    report("until the last answer, at 1 s a real command", "%.1f s", in_seconds(clock_now() - began));
    report("the proxy", "%.0f MB resident at most, CPU %.1f s", megabytes_of(proxy_pid(), "VmHWM"),
           cpu_seconds(proxy_pid()));
    report_target("right answers", (double)answered, AT_LEAST, (double)count);
    report_target("real commands", (double)real_status_commands(), AT_MOST, 10);
}
