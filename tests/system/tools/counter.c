/*
 * The wrapper that counts real commands. `counter DIR NAME...` fills DIR with a wrapper for each NAME that is
 * on PATH. A wrapper adds a line to DIR/log and execs the real command.
 */
#include "common/memory.h"
#include "tests/support/logged.h"
#include "tests/support/process.h"

#include <err.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int install(const char *folder, char *const *names)
{
    if (mkdir(folder, 0755) != 0 || chdir(folder) != 0 || mkdir("real", 0755) != 0)
        err(1, "cannot make %s", folder);
    copy_self("counter");
    for (; *names; names++) {
        char *program = find_program(*names, NULL);
        if (program && (link("counter", *names) != 0 || symlink(program, formatted("real/%s", *names)) != 0))
            err(1, "cannot wrap %s in %s", *names, folder);
    }
    return 0;
}

int main(int argc, char **argv)
{
    const char *name = basename(argv[0]);
    if (strcmp(name, "counter") == 0)
        return argc > 1 ? install(argv[1], argv + 2) : 2;
    const char *folder = own_folder();
    char program[PATH_MAX] = "";
    if (readlink(formatted("%s/real/%s", folder, name), program, sizeof program - 1) < 0 ||
        !log_command(formatted("%s/log", folder), argv))
        err(126, "cannot count %s in %s", name, folder);
    execv(program, argv);
    err(126, "cannot run %s", program);
}
