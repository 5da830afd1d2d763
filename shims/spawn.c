#include "shims/spawn.h"

#include "shims/lookup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool find_qshield(char path[PATH_MAX])
{
    /* The shim is in libexec/qshield; the command itself is in bin. */
    bool is_shim = path_from_executable("", path) && strlen(path) > sizeof "/qshield" &&
                   strcmp(path + strlen(path) - sizeof "/qshield", "/qshield/") == 0;
    return path_from_executable(is_shim ? "../../bin/qshield" : "qshield", path) && access(path, X_OK) == 0;
}

/* Whatever the caller ignored or blocked. */
static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void close_from(int lowest)
{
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
    Claim claim = find_qshield(program) ? runtime_claim(runtime, &lock_fd, &socket_fd) : CLAIM_FAILED;
    if (claim != CLAIM_WON)
        return claim;
    pid_t middle = fork();
    if (middle == 0) {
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
