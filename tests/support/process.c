#include "tests/support/process.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

char *find_program(const char *name, const char *const *environment)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? duplicate(name) : NULL;
    const char *path = environment ? environment_get(environment, "PATH") : getenv("PATH");
    Bytes folder;
    for (Bytes rest = bytes_of(path ? path : ""); bytes_take_field(&rest, ':', &folder);) {
        char *candidate = formatted("%.*s/%s", BYTES_ARG(folder), name);
        if (access(candidate, X_OK) == 0)
            return candidate;
        free(candidate);
    }
    return NULL;
}

static pid_t spawn(Launch launch, int out, int err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    char *program = find_program(launch.argv[0], launch.environment);
    char *const *environment = launch.environment ? (char *const *)launch.environment : environ;
    pid_t pid = 0;
    if (program && posix_spawn(&pid, program, &actions, &attributes, (char *const *)launch.argv, environment))
        pid = 0;
    free(program);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

Process process_start(Launch launch)
{
    int out[2];
    int err[2];
    if (pipe2(out, O_CLOEXEC) != 0 || pipe2(err, O_CLOEXEC) != 0)
        abort();
    Process process = {.out = out[0], .err = err[0], .began = clock_now(), .limit = 512 * MIB};
    process.pid = spawn(launch, out[1], launch.streams == STREAMS_APART ? err[1] : out[1]);
    close(out[1]);
    close(err[1]);
    return process;
}

static void read_some(struct pollfd *pipe, size_t limit, Buffer *content)
{
    if (!pipe->revents)
        return;
    char block[64 * KIB];
    ssize_t size = read(pipe->fd, block, sizeof block);
    if (size > 0 && content->size < limit) {
        buffer_add(content, (Bytes){block, (size_t)size});
    } else {
        close(pipe->fd);
        pipe->fd = -1;
    }
}

static bool drain(Process *process, Moment deadline, Ran *ran)
{
    struct pollfd pipes[] = {{.fd = process->out, .events = POLLIN}, {.fd = process->err, .events = POLLIN}};
    while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && clock_now() < deadline) {
        if (poll(pipes, 2, 100) <= 0)
            continue;
        read_some(&pipes[0], process->limit, &ran->out);
        read_some(&pipes[1], process->limit, &ran->err);
    }
    for (size_t i = 0; i < 2; i++)
        if (pipes[i].fd >= 0)
            close(pipes[i].fd);
    process->out = process->err = -1;
    return pipes[0].fd < 0 && pipes[1].fd < 0;
}

static bool ends_by(pid_t pid, Moment deadline)
{
    for (Duration pause = 20;; pause = earlier_of(pause * 2, 10 * MILLISECOND)) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
            return true;
        if (clock_now() >= deadline)
            return false;
        clock_sleep(pause);
    }
}

Ran process_finish(Process *process, Duration timeout)
{
    Ran ran = {.began = process->began, .status = 127};
    Moment deadline = clock_now() + timeout;
    bool drained = drain(process, deadline, &ran);
    if (process->pid) {
        ran.timed_out = !drained || !ends_by(process->pid, deadline);
        if (ran.timed_out)
            kill(-process->pid, SIGKILL);
        int status = 0;
        waitpid(process->pid, &status, 0);
        ran.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        ran.status = ran.signal || ran.timed_out ? -1 : WEXITSTATUS(status);
    }
    ran.ended = clock_now();
    return ran;
}

Ran process_run(Launch launch)
{
    Process process = process_start(launch);
    return process_finish(&process, PATIENCE);
}

void must_run(const char *const *argv)
{
    Ran ran = process_run((Launch){.argv = argv, .streams = STREAMS_ONE_FILE});
    if (ran.status != 0) {
        fprintf(stderr, "%s ended with status %d: %s\n", argv[0], ran.status, buffer_text(&ran.out));
        abort();
    }
    ran_release(&ran);
}

Output ran_output(const Ran *ran)
{
    return (Output){buffer_bytes(&ran->out), buffer_bytes(&ran->err), ran->status};
}

bool ran_printed(const Ran *ran, const char *text)
{
    return bytes_has(buffer_bytes(&ran->out), text);
}

void ran_release(Ran *ran)
{
    buffer_release(&ran->out);
    buffer_release(&ran->err);
}

void environment_set(Words *environment, const char *entry)
{
    size_t prefix = strcspn(entry, "=") + 1;
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], entry, prefix) == 0) {
            free(environment->items[i]);
            environment->items[i] = duplicate(entry);
            return;
        }
    }
    words_add(environment, entry);
}

uint64_t number_from_environment(const char *name, uint64_t fallback)
{
    const char *value = getenv(name);
    if (!value || !*value)
        return fallback;
    Bytes text = bytes_of(value);
    uint64_t number = 0;
    if (!bytes_take_number(&text, &number) || text.size) {
        fprintf(stderr, "%s must be a whole number, not \"%s\"\n", name, value);
        exit(2);
    }
    return number;
}

bool set_soft_limit(int resource, size_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value;
    return setrlimit(resource, &limit) == 0;
}

bool process_is_alive(pid_t pid)
{
    char *path = formatted("/proc/%d/stat", (int)pid);
    Buffer stat = {0};
    bool alive = read_file(path, KIB * 4, &stat) && stat.size && !bytes_has(buffer_bytes(&stat), ") Z ");
    buffer_release(&stat);
    free(path);
    return alive;
}
