/*
 * Takes the counter's place in a folder of wrappers, and also adds each command's Work to the file `work`.
 * Commands run one at a time, under a lock on the file `server`, which holds a Server. Many sessions can so
 * share a lab, and each be charged for its own commands alone.
 */
#include "common/files.h"
#include "common/memory.h"
#include "tests/bench/server.h"
#include "tests/support/logged.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    const char *folder = own_folder();
    char program[PATH_MAX] = "";
    Server server;
    int lock = open(formatted("%s/server", folder), O_RDONLY | O_CLOEXEC);
    if (lock < 0 || read(lock, &server, sizeof server) != sizeof server || flock(lock, LOCK_EX) != 0 ||
        readlink(formatted("%s/real/%s", folder, basename(argv[0])), program, sizeof program - 1) < 0)
        err(126, "cannot meter %s in %s", argv[0], folder);

    Work before = server_work(&server);
    pid_t pid = 0;
    int status = 0;
    if (posix_spawn(&pid, program, NULL, NULL, argv, environ) != 0 || waitpid(pid, &status, 0) != pid)
        errx(126, "cannot run %s", program);
    Work work = work_since(&server, before);

    int record = open(formatted("%s/work", folder), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (!write_all(record, (Bytes){(const char *)&work, sizeof work}) ||
        !log_command(formatted("%s/log", folder), argv))
        err(126, "cannot note the work of %s in %s", argv[0], folder);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
