#include "proxy/cli/report.h"

#include "proxy/base/files.h"
#include "proxy/site/census.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HELP[] = "usage: qshield report [--json | --prometheus]\n"
                           "\n"
                           "Lists this host's users since it booted, with the most real commands first.\n"
                           "Only root sees other users.\n"
                           "\n"
                           "  --json        print JSON\n"
                           "  --prometheus  print text for node_exporter's textfile collector\n";

typedef void Format(const Census *census, Buffer *text);

/* A failed write must fail the command, or cron would publish half a file. */
static int print_report(Format *format)
{
    Census census = census_take((const char *const[]){"/dev/shm", "/tmp", NULL});
    Buffer text = {0};
    format(&census, &text);
    bool written = write_all(STDOUT_FILENO, buffer_bytes(&text));
    if (!written)
        fprintf(stderr, "qshield report: cannot write the report: %s\n", strerror(errno));
    else if (geteuid() != 0 && format == census_as_table)
        fputs("Only root sees other users.\n", stderr);
    buffer_release(&text);
    census_release(&census);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int refuse_usage(void)
{
    fputs(HELP, stderr);
    return 2;
}

int report_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"json", no_argument, NULL, 'j'},
                                            {"prometheus", no_argument, NULL, 'p'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    Format *format = census_as_table;
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;) {
        if (option == 'h') {
            fputs(HELP, stdout);
            return EXIT_SUCCESS;
        }
        if (option == '?' || format != census_as_table)
            return refuse_usage();
        format = option == 'j' ? census_as_json : census_as_prometheus;
    }
    return optind < argc ? refuse_usage() : print_report(format);
}
