#include "proxy/cache/run/runner.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHUNK_BYTES (64 * KIB)
#define LONG_OUTPUT (1 * MIB)
#define LOOK_EVERY (50 * MILLISECOND)
/* Commands write 4 kB at a time. In a long output, waking for each would cost more than the cutting. */
#define GATHERING (MILLISECOND / 2)

typedef struct {
    const ChildSpec *spec;
    pid_t pid; /* 0 once it is reaped */
    int status;
    int out; /* both -1 after their end */
    int err;
    Moment deadline;
    Duration waited;
    size_t out_size;
    bool ran_dry;
    Buffer errors;
    char chunk[CHUNK_BYTES];
} Child;

static struct rlimit inherited_limit;

size_t raise_descriptor_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &inherited_limit);
    struct rlimit raised = {inherited_limit.rlim_max, inherited_limit.rlim_max};
    return (size_t)(setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : inherited_limit.rlim_cur);
}

bool is_our_command(pid_t pid)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/status", (int)getsid(pid));
    char parent[32];
    snprintf(parent, sizeof parent, "\nPPid:\t%d\n", (int)getpid());
    Buffer status = {0};
    bool ours = read_file(path, 64 * KIB, &status) && bytes_has(buffer_bytes(&status), parent);
    buffer_release(&status);
    return ours;
}

/* Runs in the parent's memory, so it makes system calls only. */
static _Noreturn void become_command(const ChildSpec *spec, const int streams[3], volatile int *failure)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (inherited_limit.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &inherited_limit);
    if (dup2(streams[0], STDIN_FILENO) >= 0 && dup2(streams[1], STDOUT_FILENO) >= 0 &&
        dup2(streams[2], STDERR_FILENO) >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvpe(spec->path, (char *const *)spec->argv, (char *const *)spec->environment);
    *failure = errno;
    _exit(EXIT_FAILURE);
}

/* Unlike fork, this does not stall the event loop on copied pages; posix_spawn cannot set the death signal.
 */
static pid_t start_process(const ChildSpec *spec, const int streams[3], volatile int *failure)
{
    pid_t pid = vfork();
    if (pid == 0)
        become_command(spec, streams, failure);
    if (pid < 0)
        *failure = errno;
    return pid > 0 ? pid : 0;
}

static void close_stream(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void abort_child(Child *child, const char *cause)
{
    if (child->pid) {
        kill(-child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    child->pid = 0;
    child->status = -1;
    close_stream(&child->out);
    close_stream(&child->err);
    buffer_set(&child->errors, bytes_of(cause));
}

static bool has_ended(Child *child)
{
    int status = 0;
    if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid) {
        child->pid = 0;
        child->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }
    return !child->pid;
}

static bool may_go_on(Child *child)
{
    const char *cause = child->spec->cancelled && *child->spec->cancelled ? "it was cancelled"
                        : clock_now() > child->deadline                   ? "it ran past query_timeout"
                        : child->out_size > LIMIT_OUTPUT_BYTES || child->errors.size > LIMIT_ERROR_BYTES
                            ? "its output is past the limit"
                            : NULL;
    if (cause)
        abort_child(child, cause);
    return !cause;
}

static Bytes read_stream(Child *child, int *fd)
{
    ssize_t got = read(*fd, child->chunk, sizeof child->chunk);
    if (got == 0 || (got < 0 && errno != EINTR))
        close_stream(fd);
    return (Bytes){child->chunk, got > 0 ? (size_t)got : 0};
}

static int await_output(Child *child, struct pollfd streams[2])
{
    Moment began = clock_now();
    if (child->ran_dry && child->out_size > LONG_OUTPUT)
        usleep(GATHERING);
    int ready = poll(streams, 2, child->pid ? LOOK_EVERY / MILLISECOND : 0);
    child->waited += clock_now() - began;
    return ready;
}

static Bytes more_output(void *source)
{
    Child *child = source;
    while ((child->out >= 0 || child->err >= 0) && may_go_on(child)) {
        struct pollfd streams[] = {{child->out, POLLIN, 0}, {child->err, POLLIN, 0}};
        if (await_output(child, streams) == 0) {
            /* A daemon that the command left behind may hold the pipes open. */
            if (!child->pid)
                break;
            has_ended(child);
        }
        if (streams[1].revents)
            buffer_add(&child->errors, read_stream(child, &child->err));
        Bytes output = streams[0].revents ? read_stream(child, &child->out) : (Bytes){0};
        if (child->out_size <= LONG_OUTPUT && child->out_size + output.size > LONG_OUTPUT)
            fcntl(child->out, F_SETPIPE_SZ, (int)LONG_OUTPUT);
        child->out_size += output.size;
        child->ran_dry = output.size < sizeof child->chunk;
        if (output.size)
            return output;
    }
    return (Bytes){0};
}

static Ending await_end(void *source)
{
    Child *child = source;
    Moment began = clock_now();
    for (Duration pause = 20; !has_ended(child) && may_go_on(child);
         pause = earlier_of(2 * pause, LOOK_EVERY))
        usleep((useconds_t)pause);
    child->waited += clock_now() - began;
    return (Ending){buffer_bytes(&child->errors), child->status};
}

static Reader start_child(const ChildSpec *spec)
{
    Child *child = allocate(sizeof *child);
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    volatile int failure = 0;
    if (nothing < 0 || pipe2(out, O_CLOEXEC) != 0 || (!spec->merged && pipe2(err, O_CLOEXEC) != 0)) {
        failure = errno;
    } else {
        const int streams[] = {spec->input >= 0 ? spec->input : nothing, out[1],
                               spec->merged ? out[1] : err[1]};
        child->pid = start_process(spec, streams, &failure);
    }
    close_stream(&nothing);
    close_stream(&out[1]);
    close_stream(&err[1]);
    child->spec = spec;
    child->out = out[0];
    child->err = err[0];
    child->deadline = clock_now() + spec->timeout;
    if (failure)
        abort_child(child, strerror(failure));
    return (Reader){.more = more_output, .end = await_end, .source = child};
}

static Duration close_child(Reader *reader)
{
    Child *child = reader->source;
    Duration waited = child->waited;
    abort_child(child, "");
    buffer_release(&child->errors);
    free(child);
    reader_release(reader);
    return waited;
}

const Runner PROCESS_RUNNER = {start_child, close_child};
