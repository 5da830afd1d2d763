#include "proxy/cli/status.h"

#include "proxy/cli/arguments.h"
#include "proxy/cli/control.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/cli/site.h"
#include "proxy/cli/status_text.h"
#include "proxy/usage/usage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "usage: qshield status [--json]\n"
    "\n"
    "Shows what your proxy has done since it started, and the calls, real commands and\n"
    "waiting of each program that you have run on this host. It starts no proxy.\n"
    "\n"
    "  --json  print what GET /v1/status gives\n";

static void print_counts(const char *title, json_t *counts)
{
    printf("%-15s%.0f", title, status_number(counts, "total"));
    const char *separator = ": ";
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(counts, name, count)
    {
        if (json_integer_value(count) && count != json_object_get(counts, "total")) {
            printf("%s%" JSON_INTEGER_FORMAT " %s", separator, json_integer_value(count),
                   strcmp(name, "doubtful") ? name : "not understood");
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_views(const json_t *views)
{
    for (size_t i = 0; i < json_array_size(views); i++) {
        const json_t *view = json_array_get(views, i);
        printf("%-15s%s: ", i ? "" : "formats", status_text(view, "command"));
        if (json_is_true(json_object_get(view, "trusted")))
            printf("%.0f jobs, answered from one bulk query\n", status_number(view, "jobs"));
        else
            puts(*status_text(view, "reason") ? "each call is cached by itself; `qshield doctor` says why"
                                              : "each call is cached by itself so far");
    }
}

static void print_trouble(const json_t *status)
{
    Buffer text = {0};
    if (describe_throttling(&text, status))
        printf("%-15s%s\n", "waiting", buffer_text(&text));
    const json_t *outages = json_object_get(status, "outages");
    for (size_t i = 0; i < json_array_size(outages); i++) {
        buffer_resize(&text, 0);
        describe_outage(&text, json_array_get(outages, i));
        printf("%-15s%s\n", "outage", buffer_text(&text));
    }
    buffer_release(&text);
}

static void print_program(void *rows_printed, const ProgramUsage *usage)
{
    if (!(*(size_t *)rows_printed)++)
        printf("\n%-17s%10s%15s%12s\n", "PROGRAM", "CALLS", "REAL COMMANDS", "WAITED");
    Buffer name = {0};
    size_t columns = add_for_terminal(&name, bytes_of(usage->program));
    printf("%s%*" PRIu64 "%15" PRIu64 "%10.1f s\n", buffer_text(&name), 27 - (int)columns, usage->calls,
           usage->real_commands, in_seconds(usage->waited));
    buffer_release(&name);
}

static void print_programs(const json_t *programs)
{
    for (size_t i = 0, printed = 0; i < json_array_size(programs); i++) {
        const json_t *row = json_array_get(programs, i);
        print_program(&printed,
                      &(ProgramUsage){.program = status_text(row, "program"),
                                      .calls = (uint64_t)status_number(row, "calls"),
                                      .real_commands = (uint64_t)status_number(row, "real_commands"),
                                      .waited = (Duration)(status_number(row, "waited") * SECOND)});
    }
}

/* The counts outlast the proxy. */
static void print_without_proxy(void)
{
    puts("No proxy is running; the next call through the shims starts one.");
    Usage *usage = usage_open(NULL);
    usage_each_program(usage, print_program, &(size_t){0});
    usage_close(usage);
}

static void print_status(const json_t *status)
{
    const json_t *budget = json_object_get(status, "budget");
    printf("%-15sqshield %s, process %.0f, in %s\n", "proxy", status_text(status, "version"),
           status_number(status, "pid"), status_text(status, "directory"));
    print_counts("calls", json_object_get(status, "calls"));
    print_counts("real commands", json_object_get(status, "real_commands"));
    if (json_is_number(json_object_get(status, "age")))
        printf("%-15s%.1f s since the latest refresh\n", "age", status_number(status, "age"));
    else
        printf("%-15sno refresh yet\n", "age");
    printf("%-15s%.1f of %g renewals left, growing by %g a minute\n", "budget",
           status_number(budget, "tokens"), status_number(budget, "burst"), status_number(budget, "rate"));
    print_trouble(status);
    print_views(json_object_get(status, "views"));
    print_programs(json_object_get(status, "programs"));
}

int status_main(int argc, char **argv)
{
    bool as_json = read_only_flag(argc, argv, HELP, "--json");
    HttpResponse response;
    Contact contact = request_of_proxy("GET", "/v1/status", IF_RUNNING, &response);
    bool is_absent = contact == CONTACT_NO_PROXY || contact == CONTACT_LOST;
    bool has_status = !is_absent && check_reply("status", contact, &response);
    if (is_absent && as_json) {
        puts("{\"running\":false}");
    } else if (is_absent) {
        print_without_proxy();
    } else if (has_status && as_json) {
        fwrite(response.body.data, 1, response.body.size, stdout);
    } else if (has_status) {
        json_t *status = json_loadb(response.body.data, response.body.size, 0, NULL);
        print_status(status);
        json_decref(status);
    }
    if (!as_json)
        print_service_status();
    buffer_release(&response.raw);
    return is_absent || has_status ? EXIT_SUCCESS : EXIT_FAILURE;
}
