#include "shims/child.h"

#include "common/memory.h"
#include "common/runtime.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The command gets the signal settings that the caller gave to the shim. */
typedef struct {
    const Shim *shim;
    int out;
    int err;
    sighandler_t on_child;
    sigset_t mask;
} Start;

static void restore_signals(const Start *start)
{
    if (start->on_child == SIG_IGN)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &start->mask, NULL);
}

/* Runs in the parent's memory, so it makes system calls only. */
static _Noreturn void become_command(const Start *start, volatile bool *has_failed)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
    if ((start->out < 0 || dup2(start->out, STDOUT_FILENO) >= 0) &&
        (start->err < 0 || dup2(start->err, STDERR_FILENO) >= 0)) {
        restore_signals(start);
        execvp(start->shim->real.path, start->shim->argv);
    }
    *has_failed = true;
    _exit(EXIT_CANNOT_RUN);
}

/* With fork, both processes would copy the pages that they touch. */
static pid_t start_process(const Start *start)
{
    volatile bool has_failed = false;
    pid_t pid = vfork();
    if (pid == 0)
        become_command(start, &has_failed);
    return has_failed ? -1 : pid;
}

bool child_start(Child *child, const Shim *shim, int out, int err)
{
    static const int WATCHED[] = {SIGCHLD, SIGHUP,  SIGINT,   SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                  SIGALRM, SIGPIPE, SIGWINCH, SIGXFSZ, SIGTSTP, SIGCONT};
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(WATCHED); i++)
        sigaddset(&watched, WATCHED[i]);
    Start start = {.shim = shim, .out = out, .err = err};
    sigprocmask(SIG_BLOCK, &watched, &start.mask);
    start.on_child = signal(SIGCHLD, SIG_DFL);
    *child = (Child){.signals = signalfd(-1, &watched, SFD_CLOEXEC)};
    child->pid = child->signals < 0 ? -1 : start_process(&start);
    if (child->pid > 0)
        return true;
    if (child->signals >= 0)
        close(child->signals);
    restore_signals(&start);
    return false;
}

static void let_through(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/*
 * The shell sees only the shim. The stop is raised while it is blocked, as a SIGCONT then cancels it; one
 * that came earlier has woken the child, or is still pending.
 */
static void stop_alike(const Child *child)
{
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGCONT))
        return;
    raise(SIGTSTP);
    if (process_state(child->pid) == 'T')
        let_through(SIGTSTP);
}

static void take_child_status(Child *child)
{
    int status = 0;
    if (waitpid(child->pid, &status, WNOHANG | WUNTRACED) != child->pid)
        return;
    if (!WIFSTOPPED(status)) {
        child->has_ended = true;
        child->wait_status = status;
    } else if (!child->is_held) {
        stop_alike(child);
    }
}

/* Signals from the terminal or from `fg` reach the child by themselves, and those that we raise are ours. */
static bool is_for_child(const Child *child, const struct signalfd_siginfo *received)
{
    int number = (int)received->ssi_signo;
    if (number == SIGCONT)
        return process_state(child->pid) == 'T';
    bool from_terminal = received->ssi_code == SI_KERNEL && number != SIGHUP && number != SIGALRM;
    return !from_terminal && (pid_t)received->ssi_pid != getpid();
}

static void take_signal(Child *child)
{
    struct signalfd_siginfo received;
    if (read(child->signals, &received, sizeof received) != sizeof received || child->has_ended)
        return;
    int number = (int)received.ssi_signo;
    if (number == SIGCHLD)
        take_child_status(child);
    else if (is_for_child(child, &received))
        kill(child->pid, number);
    child->window_changed |= number == SIGWINCH;
    if (number == SIGTSTP && child->is_held) {
        raise(SIGTSTP);
        let_through(SIGTSTP);
    } else if (number != SIGCHLD && number != SIGWINCH) {
        child_release(child);
    }
}

void child_poll(Child *child, struct pollfd *watched, size_t count, Moment deadline)
{
    struct pollfd all[3] = {{.fd = child->signals, .events = POLLIN}};
    for (size_t i = 0; i < count; i++)
        all[i + 1] = (struct pollfd){.fd = watched[i].fd, .events = watched[i].events};
    Duration left = deadline == MOMENT_NEVER_DUE ? 0 : earlier_of(later_of(deadline - clock_now(), 0), HOUR);
    poll(all, count + 1, deadline == MOMENT_NEVER_DUE ? -1 : (int)((left + MILLISECOND - 1) / MILLISECOND));
    for (size_t i = 0; i < count; i++)
        watched[i].revents = all[i + 1].revents;
    if (all[0].revents)
        take_signal(child);
}

bool child_wait(Child *child, Moment deadline)
{
    while (!child->has_ended && clock_now() < deadline)
        child_poll(child, NULL, 0, deadline);
    return child->has_ended;
}

void child_hold(Child *child)
{
    child->is_held = !child->has_ended && kill(child->pid, SIGSTOP) == 0;
}

void child_release(Child *child)
{
    if (child->is_held && !child->has_ended)
        kill(child->pid, SIGCONT);
    child->is_held = false;
}

_Noreturn void child_end_alike(const Child *child)
{
    if (WIFEXITED(child->wait_status))
        _exit(WEXITSTATUS(child->wait_status));
    int number = WTERMSIG(child->wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* our core file would overwrite the command's */
    signal(number, SIG_DFL);
    raise(number);
    let_through(number);
    _exit(128 + number);
}
