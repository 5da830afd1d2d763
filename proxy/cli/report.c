#include "proxy/cli/report.h"

#include "common/files.h"
#include "proxy/site/census.h"
#include "proxy/usage/health.h"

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

/* Only the table has them, as cron mails whatever reaches stderr. */
static void print_remarks(const Health *health)
{
    for (size_t i = 0; i < health->problems.count; i++)
        fprintf(stderr, "warning: %s\n", health->problems.items[i]);
    if (geteuid() != 0)
        fputs("Only root sees other users.\n", stderr);
}

/* A failed write must fail the command, or cron would publish half a file. */
static int print_report(Format *format)
{
    Census census = census_take((const char *const[]){"/dev/shm", "/tmp", NULL});
    Health health = format == census_as_json ? (Health){0} : health_examine();
    Buffer text = {0};
    format(&census, &text);
    if (format == census_as_prometheus)
        health_as_prometheus(&health, &text);
    bool written = write_all(STDOUT_FILENO, buffer_bytes(&text));
    if (!written)
        fprintf(stderr, "qshield report: cannot write the report: %s\n", strerror(errno));
    else if (format == census_as_table)
        print_remarks(&health);
    words_release(&health.problems);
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
