#include "shims/spawn.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "shims/lookup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool find_qshield(char path[PATH_MAX])
{
    /* The shim is in libexec/qshield; the command itself is in bin. */
    bool in_libexec = path_from_executable("", path) && strlen(path) > sizeof "/qshield" &&
                      strcmp(path + strlen(path) - sizeof "/qshield", "/qshield/") == 0;
    return path_from_executable(in_libexec ? "../../bin/qshield" : "qshield", path) &&
           access(path, X_OK) == 0;
}

void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void close_from(int lowest)
{
#ifdef SYS_close_range /* Linux 5.9; a submit would feel the walk through /proc */
    if (syscall(SYS_close_range, lowest, INT_MAX, 0) == 0)
        return;
#endif
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        long fd = strtol(entry->d_name, NULL, 10);
        if (fd >= lowest && fd != dirfd(open_files))
            close((int)fd);
    }
    closedir(open_files);
}

/* A proxy serves later callers too, so a starter with a hard limit below these leaves the start to them. */
static const struct {
    int resource;
    const char *option;
    rlim_t least;
    rlim_t wanted;
} NEEDS[] = {
    {RLIMIT_FSIZE, "ulimit -f", 256 * MIB, RLIM_INFINITY},
    {RLIMIT_AS, "ulimit -v", 512 * MIB, RLIM_INFINITY},
    {RLIMIT_DATA, "ulimit -d", 256 * MIB, RLIM_INFINITY},
    {RLIMIT_STACK, "ulimit -s", MIB, 8 * MIB},
    {RLIMIT_NOFILE, "ulimit -n", 64, 1024},
    {RLIMIT_NPROC, "ulimit -u", 32, RLIM_INFINITY},
    {RLIMIT_CPU, "ulimit -t", 10, RLIM_INFINITY},
};

const char *limit_too_low_for_proxy(void)
{
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(NEEDS); i++)
        if (getrlimit(NEEDS[i].resource, &limit) == 0 && limit.rlim_max < NEEDS[i].least)
            return NEEDS[i].option;
    return NULL;
}

static void raise_limits(void)
{
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(NEEDS); i++) {
        if (getrlimit(NEEDS[i].resource, &limit) != 0 || limit.rlim_cur >= NEEDS[i].wanted)
            continue;
        limit.rlim_cur = limit.rlim_max < NEEDS[i].wanted ? limit.rlim_max : NEEDS[i].wanted;
        setrlimit(NEEDS[i].resource, &limit);
    }
}

static _Noreturn void become_proxy(const char *program, int lock_fd, int socket_fd)
{
    enum { SPARE_FD = INHERITED_SOCKET_FD + 1 };
    int lock = fcntl(lock_fd, F_DUPFD, SPARE_FD);
    int listener = fcntl(socket_fd, F_DUPFD, SPARE_FD);
    int nothing = open("/dev/null", O_RDWR);
    bool ready = lock >= 0 && listener >= 0 && nothing >= 0 && chdir("/") == 0;
    for (int fd = STDIN_FILENO; ready && fd <= STDERR_FILENO; fd++)
        ready = dup2(nothing, fd) == fd;
    if (ready && dup2(lock, INHERITED_LOCK_FD) >= 0 && dup2(listener, INHERITED_SOCKET_FD) >= 0) {
        close_from(SPARE_FD);
        reset_signals();
        execl(program, "qshield", "serve", "--spawned", (char *)NULL);
    }
    _exit(EXIT_CANNOT_RUN);
}

Claim spawn_proxy(const Runtime *runtime)
{
    char program[PATH_MAX];
    int lock_fd = -1;
    int socket_fd = -1;
    bool can_start = !limit_too_low_for_proxy() && find_qshield(program);
    Claim claim = can_start ? runtime_claim(runtime, &lock_fd, &socket_fd) : CLAIM_FAILED;
    if (claim != CLAIM_WON)
        return claim;
    pid_t middle = fork();
    if (middle == 0) {
        raise_limits();
        if (setsid() >= 0 && fork() == 0)
            become_proxy(program, lock_fd, socket_fd);
        _exit(0);
    }
    close(lock_fd);
    close(socket_fd);
    while (middle > 0 && waitpid(middle, NULL, 0) < 0 && errno == EINTR)
        continue;
    return middle > 0 ? CLAIM_WON : CLAIM_FAILED;
}

/* Runs in the parent's memory, so it makes system calls only. The loader's complaints go nowhere. */
static _Noreturn void become_helper(const char *program, const char *const *argv, int output, bool may_speak)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    if (may_speak)
        dup2(STDERR_FILENO, HELPER_NOTICE_FD);
    else
        close(HELPER_NOTICE_FD);
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDERR_FILENO) >= 0)
        execv(program, (char *const *)argv);
    _exit(EXIT_CANNOT_RUN);
}

static pid_t start_helper(const char *program, const char *const *argv, int output, bool may_speak)
{
    pid_t pid = vfork();
    if (pid == 0)
        become_helper(program, argv, output, may_speak);
    return pid;
}

Helper helper_start(const char *const *argv, bool may_speak)
{
    char program[PATH_MAX];
    int ends[2];
    if (!find_qshield(program) || pipe2(ends, O_CLOEXEC) != 0)
        return (Helper){.pid = -1, .output = -1};
    Helper helper = {start_helper(program, argv, ends[1], may_speak), ends[0]};
    close(ends[1]);
    return helper;
}

bool helper_answers_within(const Helper *helper, Duration patience)
{
    struct pollfd output = {.fd = helper->output, .events = POLLIN};
    if (helper->pid <= 0 || poll(&output, 1, (int)(patience / MILLISECOND)) != 0)
        return true;
    kill(helper->pid, SIGKILL);
    close(helper->output);
    return false;
}

void helper_finish(const Helper *helper, Buffer *output)
{
    if (helper->output >= 0) {
        read_all(helper->output, 64 * KIB, output);
        close(helper->output);
    }
    if (helper->pid > 0)
        waitpid(helper->pid, NULL, 0);
}
