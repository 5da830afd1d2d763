#include "proxy/cli/report.h"

#include "common/files.h"
#include "proxy/site/health.h"
#include "proxy/site/report_formats.h"
#include "proxy/usage/usage_directory.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield report [--by-program] [--json | --prometheus]\n"
    "       qshield report --suggest\n"
    "\n"
    "Lists this host's users, with the most real commands first. Only root sees other users.\n"
    "During a trial (enforce = no) it also suggests limits.\n"
    "\n"
    "  --by-program  give a row for each of a user's calling programs\n"
    "  --json        print JSON\n"
    "  --prometheus  print text for node_exporter's textfile collector\n"
    "  --suggest     print only the limits that would have delayed nothing of nine users in ten\n";

typedef enum { AS_TABLE, AS_JSON = 'j', AS_PROMETHEUS = 'p', AS_SUGGESTIONS = 's' } Format;

/* Only people get them, as cron mails whatever reaches stderr. */
static void print_remarks(const Health *health)
{
    for (size_t i = 0; i < health->problems.count; i++)
        fprintf(stderr, "warning: %s\n", health->problems.items[i]);
    if (geteuid() != 0)
        fputs("Only root sees other users.\n", stderr);
}

static void add_report(Format format, ReportRows rows, const Health *health, Buffer *text)
{
    UsageReport report =
        usage_report_read((const char *const[]){LASTING_USAGE_PARENT, USUAL_USAGE_PARENT, "/tmp", NULL});
    switch (format) {
    case AS_JSON:
        report_as_json(&report, rows, text);
        break;
    case AS_PROMETHEUS:
        report_as_prometheus(&report, rows, text);
        health_as_prometheus(health, text);
        break;
    case AS_SUGGESTIONS:
        report_suggestions(&report, text);
        break;
    case AS_TABLE:
        report_as_table(&report, rows, text);
        if (health->is_on_trial && geteuid() == 0) {
            buffer_add_text(text, "\n# This is a trial (enforce = no), so the limits delay nothing\n");
            report_suggestions(&report, text);
        }
    }
    usage_report_release(&report);
}

/* A failed write must fail the command, or cron would publish half a file. */
static int print_report(Format format, ReportRows rows)
{
    Health health = format == AS_TABLE || format == AS_PROMETHEUS ? health_examine() : (Health){0};
    Buffer text = {0};
    add_report(format, rows, &health, &text);
    bool written = write_all(STDOUT_FILENO, buffer_bytes(&text));
    if (!written)
        fprintf(stderr, "qshield report: cannot write the report: %s\n", strerror(errno));
    else if (format == AS_TABLE || format == AS_SUGGESTIONS)
        print_remarks(&health);
    words_release(&health.problems);
    buffer_release(&text);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int refuse_usage(void)
{
    fputs(HELP, stderr);
    return 2;
}

int report_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"json", no_argument, NULL, AS_JSON},
                                            {"prometheus", no_argument, NULL, AS_PROMETHEUS},
                                            {"suggest", no_argument, NULL, AS_SUGGESTIONS},
                                            {"by-program", no_argument, NULL, 'b'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    Format format = AS_TABLE;
    ReportRows rows = ROWS_OF_USERS;
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;) {
        if (option == 'h') {
            fputs(HELP, stdout);
            return EXIT_SUCCESS;
        }
        if (option == 'b')
            rows = ROWS_OF_PROGRAMS;
        else if (option == '?' || format != AS_TABLE)
            return refuse_usage();
        else
            format = (Format)option;
    }
    return optind < argc ? refuse_usage() : print_report(format, rows);
}
