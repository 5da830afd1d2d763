/* The qshield command. */
#include "common/memory.h"
#include "common/version.h"
#include "proxy/cli/arguments.h"
#include "proxy/cli/config.h"
#include "proxy/cli/control.h"
#include "proxy/cli/dashboard.h"
#include "proxy/cli/doctor.h"
#include "proxy/cli/jobs.h"
#include "proxy/cli/logs.h"
#include "proxy/cli/pass.h"
#include "proxy/cli/report.h"
#include "proxy/cli/run.h"
#include "proxy/cli/serve.h"
#include "proxy/cli/site.h"
#include "proxy/cli/status.h"
#include "proxy/cli/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for one that only shims use */
} SUBCOMMANDS[] = {
    {"run", run_main, "run a command with the shims first on PATH"},
    {"env", env_main, "print the line that does so for this shell: eval \"$(qshield env)\""},
    {"status", status_main, "show calls answered, real commands run and the budget left"},
    {"doctor", doctor_main, "say what was detected, what is wrong and how to mend it"},
    {"jobs", jobs_main, "list your jobs, or show why one failed, in the same form for every scheduler"},
    {"logs", logs_main, "print or follow a job's output"},
    {"wait", wait_main, "block until jobs end"},
    {"dashboard", dashboard_main, "open the live page and the REST port on loopback"},
    {"refresh", refresh_main, "expire the cache"},
    {"stop", stop_main, "end the proxy; the next call starts another"},
    {"serve", serve_main, "run the proxy in the foreground"},
    {"config", config_main, "show the settings and where they came from, or check a file"},
    {"report", report_main, "list this host's users and their load, for admins"},
    {"site", site_main, "run the site service, which watches the cluster for all users"},
    {"pass", pass_main, NULL},
};

static void print_help(FILE *stream)
{
    fputs("usage: qshield SUBCOMMAND [OPTION...]\n\n"
          "Answers batch-scheduler status commands from a cache, with the scheduler's own bytes.\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(SUBCOMMANDS); i++)
        if (SUBCOMMANDS[i].summary)
            fprintf(stream, "  %-10s %s\n", SUBCOMMANDS[i].name, SUBCOMMANDS[i].summary);
    fputs("\nEach takes --help. `qshield --version` prints the version.\n", stream);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    for (size_t i = 0; i < COUNT_OF(SUBCOMMANDS); i++)
        if (strcmp(name, SUBCOMMANDS[i].name) == 0)
            return SUBCOMMANDS[i].run(argc, argv);
    if (strcmp(name, "--version") == 0) {
        puts("qshield " QSHIELD_VERSION);
    } else if (asks_for_help(name) || strcmp(name, "help") == 0) {
        print_help(stdout);
    } else {
        fprintf(stderr, "qshield: %s is not a subcommand; `qshield --help` lists them\n", name);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0)
        return status;
    perror("qshield: cannot write the output");
    return status ? status : EXIT_FAILURE;
}
