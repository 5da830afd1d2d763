#include "shims/shim.h"

#include <sys/stat.h>
#include <unistd.h>

const char *const *shim_args(const Shim *shim)
{
    return (const char *const *)shim->argv + 1;
}

void shim_mark(const Shim *shim, MarkKind kind, Bytes payload)
{
    mark_leave(&(Mark){.kind = kind,
                       .cluster = cluster_of((const char *const *)environ),
                       .command = bytes_of(shim->argv[0]),
                       .payload = payload});
}

_Noreturn void shim_become_real(const Shim *shim)
{
    become_real_program(shim->real.path, shim->argv);
}

_Noreturn void shim_become_real_unmarked(const Shim *shim)
{
    marks_discard();
    shim_become_real(shim);
}

bool streams_share_destination(void)
{
    struct stat out;
    struct stat err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
           out.st_ino == err.st_ino;
}

bool streams_are_terminals(void)
{
    return isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}
