#include "proxy/cli/run.h"

#include "common/runtime.h"
#include "proxy/cache/run/probe.h"
#include "proxy/cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHIM_FOLDERS "/libexec/qshield/shims/"

static const char RUN_HELP[] = "usage: qshield run -- COMMAND [ARGUMENT...]\n"
                               "\n"
                               "Runs the command with the shims of this machine's schedulers first on PATH.\n"
                               "Root is cached only this way, or with the setting `cache = yes`.\n";
static const char ENV_HELP[] =
    "usage: eval \"$(qshield env)\"\n"
    "\n"
    "Puts the shims of this machine's schedulers first on the current shell's PATH.\n";

typedef struct {
    char folders[PATH_MAX];
    Buffer path;
} NewPath;

/* Shims that a later `module load` has pushed behind the scheduler would hide it from the search. */
static void take_shims_off_path(void)
{
    const char *path = getenv("PATH");
    if (!path || !strstr(path, SHIM_FOLDERS))
        return;
    Buffer kept = {0};
    Bytes rest = bytes_of(path);
    for (Bytes folder; bytes_take_field(&rest, ':', &folder);)
        if (!bytes_has(folder, SHIM_FOLDERS))
            buffer_printf(&kept, ":%.*s", BYTES_ARG(folder));
    setenv("PATH", buffer_text(&kept) + (kept.size > 0), 1);
    buffer_release(&kept);
}

static void add_shims(void *context, const FoundScheduler *found)
{
    NewPath *new_path = context;
    buffer_printf(&new_path->path, "%s%s:", new_path->folders, found->dialect->name);
}

/* Whatever is wrong, the caller's work goes on without the shims. */
static bool put_shims_on_path(void)
{
    NewPath new_path = {0};
    if (!path_from_executable(".." SHIM_FOLDERS, new_path.folders) || access(new_path.folders, X_OK) != 0) {
        fprintf(stderr, "qshield: cannot find the shims in %s, so nothing is cached: %m\n", new_path.folders);
        return false;
    }
    if (strchr(new_path.folders, ':')) {
        fprintf(stderr, "qshield: cannot put %s on PATH, so nothing is cached: it holds a colon\n",
                new_path.folders);
        return false;
    }
    take_shims_off_path();
    /* This runs at each login, which must not wait for a scheduler. Slurm is always known by its files. */
    const char *const *environment = (const char *const *)environ;
    if (!each_scheduler_by_files(environment, add_shims, &new_path) &&
        !each_scheduler(environment, add_shims, &new_path)) {
        fputs("qshield: found no scheduler on PATH, so nothing is cached; see `qshield doctor`\n", stderr);
        return false;
    }
    const char *rest = getenv("PATH");
    buffer_add_text(&new_path.path, rest ? rest : DEFAULT_SEARCH_PATH);
    setenv("PATH", buffer_text(&new_path.path), 1);
    buffer_release(&new_path.path);
    return true;
}

int run_main(int argc, char **argv)
{
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (first == 1 && argc > 1 && argv[1][0] == '-')
        read_only_flag(2, argv, RUN_HELP, NULL);
    if (first == argc) {
        fputs(RUN_HELP, stderr);
        return EXIT_USAGE;
    }
    put_shims_on_path();
    if (geteuid() == 0)
        setenv(ROOT_ASKS_VARIABLE, "1", 1);
    become_real_program(argv[first], argv + first);
}

int env_main(int argc, char **argv)
{
    read_only_flag(argc, argv, ENV_HELP, NULL);
    const char *path = put_shims_on_path() ? getenv("PATH") : NULL;
    if (!path)
        return EXIT_SUCCESS;
    fputs("export PATH='", stdout);
    for (; *path; path++) {
        if (*path == '\'')
            fputs("'\\'", stdout);
        putchar(*path);
    }
    puts("'");
    return EXIT_SUCCESS;
}
