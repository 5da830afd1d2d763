#include "proxy/cli/serve.h"

#include "proxy/cli/arguments.h"
#include "proxy/home.h"
#include "proxy/proxy.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] = "usage: qshield serve\n"
                           "\n"
                           "Runs your proxy in the foreground, with its log on stderr, until it is stopped.\n"
                           "There is no need to: the first call through the shims starts one.\n";

static bool claim_directory(const Runtime *runtime, int *lock_fd, int *socket_fd)
{
    Claim claim = runtime_claim(runtime, lock_fd, socket_fd);
    if (claim == CLAIM_TAKEN)
        fprintf(stderr,
                "qshield serve: cannot serve in %s: process %d does already; end it with `qshield stop`\n",
                runtime->path, (int)runtime_proxy_pid(runtime));
    else if (claim == CLAIM_FAILED)
        fprintf(stderr, "qshield serve: cannot make a socket in %s: %m\n", runtime->path);
    return claim == CLAIM_WON;
}

static bool inherit_claim(int *lock_fd, int *socket_fd)
{
    *lock_fd = INHERITED_LOCK_FD;
    *socket_fd = INHERITED_SOCKET_FD;
    return fcntl(*lock_fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(*socket_fd, F_SETFD, FD_CLOEXEC) == 0;
}

static bool serve_in(const Runtime *runtime, ProxyMode mode)
{
    int lock_fd = -1;
    int socket_fd = -1;
    if (mode == PROXY_SPAWNED ? !inherit_claim(&lock_fd, &socket_fd)
                              : !claim_directory(runtime, &lock_fd, &socket_fd))
        return false;
    dprintf(lock_fd, "%d\n", (int)getpid());
    bool has_served = chdir("/") == 0 && proxy_run(runtime, socket_fd, mode);
    (void)!ftruncate(lock_fd, 0);
    close(lock_fd);
    return has_served;
}

int serve_main(int argc, char **argv)
{
    ProxyMode mode = read_only_flag(argc, argv, HELP, "--spawned") ? PROXY_SPAWNED : PROXY_FOREGROUND;
    Runtime runtime;
    Buffer cause = {0};
    bool is_fit = home_open(&runtime, &cause);
    if (!is_fit)
        fprintf(stderr, "qshield serve: cannot use the runtime directory %s: %s\n", runtime.path,
                buffer_text(&cause));
    bool has_served = is_fit && serve_in(&runtime, mode);
    buffer_release(&cause);
    runtime_close(&runtime);
    return has_served ? EXIT_SUCCESS : EXIT_FAILURE;
}
