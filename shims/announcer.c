#include "shims/announcer.h"

#include "common/marks.h"
#include "shims/policy.h"
#include "shims/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_MS = 1000, GIVE_UP_SECONDS = 10 };
enum { WORD_WRITE = 'w', REPLY_DONE = 'd', REPLY_DO_NOT_WAIT = 'n' };

/* It makes two levels at most, as for ~/.cache/qshield, and so no home. */
static int open_change_file(const char *folder)
{
    const int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" SHARED_CHANGE_FILE, folder);
    int fd = open(path, flags, 0600);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", folder);
    mkdir(dirname(parent), 0700);
    mkdir(folder, 0700);
    return open(path, flags, 0600);
}

/* In place and at one length, which needs no new block on a full disk. */
static void rewrite_change_file(const char *folder)
{
    struct utsname host = {0};
    struct timespec now = {0};
    uname(&host);
    clock_gettime(CLOCK_REALTIME, &now);
    char text[40];
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64 "\n",
             bytes_hash(bytes_of(host.nodename), (uint64_t)getpid()),
             (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec);
    int fd = open_change_file(folder);
    if (fd < 0)
        return;
    runtime_file_write(fd, bytes_of(text), 0);
    close(fd);
}

static void send_word(int socket, char word)
{
    send(socket, &word, 1, MSG_NOSIGNAL);
}

/* The process keeps none of the caller's pipes open, and a hung folder holds it until an alarm. */
static void detach(int socket)
{
    dup2(socket, STDIN_FILENO);
    int nothing = open("/dev/null", O_WRONLY);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    close_from(STDERR_FILENO + 1);
    umask(077);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

static bool await_word(void)
{
    char word = 0;
    alarm(0);
    bool is_wanted = read(STDIN_FILENO, &word, 1) == 1;
    alarm(GIVE_UP_SECONDS);
    return is_wanted;
}

/* While the folder is slow, writers queue for a lock, where the alarm can always end them. */
static _Noreturn void become_announcer(int socket)
{
    detach(socket);
    Runtime runtime;
    int slow = runtime_open(&runtime) == DIRECTORY_PRIVATE
                   ? openat(runtime.fd, RUNTIME_SLOW_SHARE, O_RDONLY | O_CLOEXEC)
                   : -1;
    if (slow >= 0) {
        send_word(STDIN_FILENO, REPLY_DO_NOT_WAIT);
        if (!await_word() || flock(slow, LOCK_EX) != 0)
            _exit(0);
    }
    alarm(GIVE_UP_SECONDS);
    Policy policy = policy_find(LOOK_FULLY);
    if (policy.shared_dir[0] && (slow >= 0 || await_word()))
        rewrite_change_file(policy.shared_dir);
    if (slow >= 0)
        unlinkat(runtime.fd, RUNTIME_SLOW_SHARE, 0);
    send_word(STDIN_FILENO, REPLY_DONE);
    _exit(0);
}

void announcer_prepare(Announcer *announcer)
{
    announcer_release(announcer);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        become_announcer(ends[1]);
    close(ends[1]);
    if (pid > 0)
        *announcer = (Announcer){pid, ends[0], true};
    else
        close(ends[0]);
}

static void note_slow_folder(void)
{
    Runtime runtime;
    int fd = runtime_open(&runtime) == DIRECTORY_PRIVATE
                 ? runtime_file_open(runtime.fd, RUNTIME_SLOW_SHARE, O_RDONLY)
                 : -1;
    if (fd >= 0)
        close(fd);
    runtime_close(&runtime);
}

/* A process that is not done is left to itself. */
static void await_reply(Announcer *announcer)
{
    char reply = REPLY_DO_NOT_WAIT;
    if (poll(&(struct pollfd){.fd = announcer->socket, .events = POLLIN}, 1, PATIENCE_MS) == 0)
        note_slow_folder();
    else
        recv(announcer->socket, &reply, 1, MSG_DONTWAIT);
    close(announcer->socket);
    *announcer = (Announcer){.pid = reply == REPLY_DONE ? announcer->pid : 0};
}

void announce(Announcer *announcer)
{
    if (!announcer->is_ready)
        announcer_prepare(announcer);
    if (!announcer->is_ready)
        return;
    send_word(announcer->socket, WORD_WRITE);
    await_reply(announcer);
}

void announcer_release(Announcer *announcer)
{
    if (announcer->is_ready) {
        shutdown(announcer->socket, SHUT_WR);
        await_reply(announcer);
    }
    if (announcer->pid)
        waitpid(announcer->pid, NULL, 0);
    *announcer = (Announcer){0};
}
