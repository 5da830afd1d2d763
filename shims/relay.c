#include "shims/relay.h"

#include "common/marks.h"
#include "common/memory.h"
#include "shims/commands.h"
#include "shims/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* An interactive job's whole session passes through; its id comes in the first few lines. */
#define WATCHED_ON_TERMINAL (4 * KIB)
#define LONGEST_WATCHED_LINE (4 * KIB)

typedef struct {
    pid_t child;
    bool child_ended;
    int wait_status;
    int signals;
    int from_child; /* -1 if the child writes straight to the caller */
    bool on_terminal;
    size_t relayed;
    Buffer lines; /* not yet marked as complete lines */
    Mark mark;
} Relay;

/* The command gets the signal settings that the caller gave to the shim. */
typedef struct {
    const char *path;
    char *const *argv;
    int output; /* -1 to leave stdout alone */
    bool both_streams;
    bool ignores_children;
    sigset_t mask;
} Start;

bool streams_share_destination(void)
{
    struct stat out;
    struct stat err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino;
}

static void copy_window_size(int terminal)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(terminal, TIOCSWINSZ, &size);
}

/* A command that prints to a terminal must still see one, or it would hold its output back. */
static bool open_terminal_pair(int ends[2])
{
    char name[64];
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0
                  ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)
                  : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    if (tcgetattr(STDOUT_FILENO, &modes) == 0) {
        modes.c_oflag &= ~(tcflag_t)OPOST; /* the caller's terminal does that */
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    copy_window_size(ends[0]);
    return true;
}

/* Runs in the parent's memory, so it makes system calls only. */
static _Noreturn void become_command(const Start *start, volatile int *failure)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
    if (start->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    if ((start->output < 0 || dup2(start->output, STDOUT_FILENO) >= 0) &&
        (!start->both_streams || dup2(start->output, STDERR_FILENO) >= 0) &&
        sigprocmask(SIG_SETMASK, &start->mask, NULL) == 0)
        execvp(start->path, start->argv);
    *failure = errno;
    _exit(EXIT_CANNOT_RUN);
}

/* With fork, both processes would copy the pages that they touch. Returns 0 or an errno value. */
static int start_process(const Start *start, pid_t *child)
{
    volatile int failure = 0;
    pid_t pid = vfork();
    if (pid == 0)
        become_command(start, &failure);
    *child = pid;
    return pid < 0 ? errno : failure;
}

static void start_child(Relay *relay, const char *real_path, char *const *argv, int output)
{
    static const int WATCHED[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGPIPE, SIGWINCH, SIGXFSZ};
    sigset_t watched;
    Start start = {real_path, argv, output, .both_streams = output >= 0 && streams_share_destination()};
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(WATCHED); i++)
        sigaddset(&watched, WATCHED[i]);
    sigprocmask(SIG_BLOCK, &watched, &start.mask);
    start.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    relay->signals = signalfd(-1, &watched, SFD_CLOEXEC);
    int cause = relay->signals < 0 ? errno : start_process(&start, &relay->child);
    if (cause)
        exit_unable_to_run(real_path, cause);
}

/* Signals from the terminal reach the child by themselves, and those that our own writes raise are ours. */
static void take_signal(Relay *relay)
{
    struct signalfd_siginfo received;
    if (read(relay->signals, &received, sizeof received) != sizeof received || relay->child_ended)
        return;
    if (received.ssi_signo == SIGWINCH && relay->on_terminal)
        copy_window_size(relay->from_child);
    bool from_terminal =
        received.ssi_code == SI_KERNEL && received.ssi_signo != SIGHUP && received.ssi_signo != SIGALRM;
    if (received.ssi_signo == SIGCHLD)
        relay->child_ended = waitpid(relay->child, &relay->wait_status, WNOHANG) == relay->child;
    else if (!from_terminal && (pid_t)received.ssi_pid != getpid())
        kill(relay->child, (int)received.ssi_signo);
}

/* Waits for `events` on `fd`, or for a signal, which it handles. */
static bool await(Relay *relay, int fd, short events, int timeout)
{
    struct pollfd watched[] = {{.fd = fd, .events = events}, {.fd = relay->signals, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), timeout);
    if (watched[1].revents)
        take_signal(relay);
    return watched[0].revents != 0;
}

static void mark_output(Relay *relay, Bytes output)
{
    if (relay->on_terminal && relay->relayed > WATCHED_ON_TERMINAL)
        return;
    relay->relayed += output.size;
    buffer_add(&relay->lines, output);
    relay->mark.kind = MARK_SUBMIT_OUTPUT;
    relay->mark.payload = buffer_bytes(&relay->lines);
    mark_leave(&relay->mark);
    size_t open_line = 0;
    while (open_line < relay->lines.size && relay->lines.data[relay->lines.size - 1 - open_line] != '\n')
        open_line++;
    if (open_line > LONGEST_WATCHED_LINE)
        open_line = 0;
    memmove(relay->lines.data, relay->lines.data + relay->lines.size - open_line, open_line);
    buffer_resize(&relay->lines, open_line);
}

static bool pass_on(Relay *relay, Bytes output)
{
    while (output.size) {
        bool killed = relay->child_ended && WIFSIGNALED(relay->wait_status);
        if (!await(relay, STDOUT_FILENO, POLLOUT, killed ? 0 : -1)) {
            if (killed)
                return false;
            continue;
        }
        ssize_t written = write(STDOUT_FILENO, output.data, output.size);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        output = bytes_after(output, written > 0 ? (size_t)written : 0);
    }
    return true;
}

/* A daemon that the command leaves behind may keep the pipe open, so the child's end is what counts. */
static void relay_output(Relay *relay)
{
    char chunk[PIPE_BUF];
    for (;;) {
        bool had_ended = relay->child_ended;
        if (!await(relay, relay->from_child, POLLIN, had_ended ? 0 : -1)) {
            if (had_ended)
                return;
            continue;
        }
        ssize_t got = read(relay->from_child, chunk, sizeof chunk);
        if (got <= 0)
            return;
        mark_output(relay, (Bytes){chunk, (size_t)got});
        if (!pass_on(relay, (Bytes){chunk, (size_t)got}))
            return;
    }
}

static _Noreturn void finish(Relay *relay)
{
    while (!relay->child_ended)
        take_signal(relay);
    mark_leave(&relay->mark);
    if (WIFEXITED(relay->wait_status))
        _exit(WEXITSTATUS(relay->wait_status));
    int number = WTERMSIG(relay->wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would overwrite the command's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}

static Relay relay_for(char *const *argv)
{
    return (Relay){
        .from_child = -1,
        .mark = {.cluster = cluster_of((const char *const *)environ), .command = bytes_of(argv[0])},
    };
}

_Noreturn void relay_submit(const char *real_path, char *const *argv)
{
    Relay relay = relay_for(argv);
    int ends[2] = {-1, -1};
    if (fcntl(STDOUT_FILENO, F_GETFD) >= 0) {
        relay.on_terminal = isatty(STDOUT_FILENO) && open_terminal_pair(ends);
        if (!relay.on_terminal && pipe2(ends, O_CLOEXEC) != 0)
            exit_unable_to_run(real_path, errno);
    }
    start_child(&relay, real_path, argv, ends[1]);
    if (ends[0] >= 0) {
        close(ends[1]);
        relay.from_child = ends[0];
        relay_output(&relay);
        close(ends[0]);
    }
    if (relay.lines.size)
        buffer_add_char(&relay.lines, '\n');
    relay.mark.kind = MARK_SUBMIT_END;
    relay.mark.payload = buffer_bytes(&relay.lines);
    finish(&relay);
}

_Noreturn void relay_change(const char *real_path, char *const *argv)
{
    Relay relay = relay_for(argv);
    start_child(&relay, real_path, argv, -1);
    for (char *const *argument = argv + 1; *argument; argument++)
        buffer_add(&relay.lines, (Bytes){*argument, strlen(*argument) + 1});
    bool fits = relay.lines.size <= MARK_LARGEST_PAYLOAD;
    relay.mark.kind = fits ? MARK_CHANGE : MARK_CHANGE_ALL;
    relay.mark.payload = fits ? buffer_bytes(&relay.lines) : (Bytes){0};
    finish(&relay);
}
