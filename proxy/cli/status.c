#include "proxy/cli/status.h"

#include "proxy/cli/arguments.h"
#include "proxy/cli/control.h"
#include "proxy/cli/jobs_client.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static const char HELP[] = "usage: qshield status [--json]\n"
                           "\n"
                           "Shows what your proxy has done since it started. It starts none.\n"
                           "\n"
                           "  --json  print what GET /v1/status gives\n";

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_counts(const char *title, json_t *counts)
{
    printf("%-15s%.0f", title, number_of(counts, "total"));
    const char *separator = ": ";
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(counts, name, count)
    {
        if (json_integer_value(count) && count != json_object_get(counts, "total")) {
            printf("%s%" JSON_INTEGER_FORMAT " %s", separator, json_integer_value(count), name);
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_views(const json_t *views)
{
    for (size_t i = 0; i < json_array_size(views); i++) {
        const json_t *view = json_array_get(views, i);
        printf("%-15s%s: ", i ? "" : "views", text_of(view, "command"));
        if (json_is_true(json_object_get(view, "trusted")))
            printf("sliced, %.0f jobs\n", number_of(view, "jobs"));
        else
            puts(*text_of(view, "reason") ? "cached whole; `qshield doctor` says why" : "not checked yet");
    }
}

static void print_status(const json_t *status)
{
    const json_t *budget = json_object_get(status, "budget");
    printf("%-15sqshield %s, process %.0f, in %s\n", "proxy", text_of(status, "version"),
           number_of(status, "pid"), text_of(status, "directory"));
    print_counts("calls", json_object_get(status, "calls"));
    print_counts("real commands", json_object_get(status, "real_commands"));
    if (json_is_number(json_object_get(status, "age")))
        printf("%-15s%.1f s since the latest refresh\n", "age", number_of(status, "age"));
    else
        printf("%-15sno refresh yet\n", "age");
    printf("%-15s%.1f of %g left, growing by %g a minute\n", "budget", number_of(budget, "tokens"),
           number_of(budget, "burst"), number_of(budget, "rate"));
    print_views(json_object_get(status, "views"));
}

int status_main(int argc, char **argv)
{
    bool as_json = read_only_flag(argc, argv, HELP, "--json");
    HttpResponse response;
    Contact contact = request_of_proxy("GET", "/v1/status", IF_RUNNING, &response);
    bool is_absent = contact == CONTACT_NO_PROXY || contact == CONTACT_LOST;
    bool has_status = !is_absent && check_reply("status", contact, &response);
    if (is_absent) {
        puts(as_json ? "{\"running\":false}"
                     : "No proxy is running; the next call through the shims starts one.");
    } else if (has_status && as_json) {
        fwrite(response.body.data, 1, response.body.size, stdout);
    } else if (has_status) {
        json_t *status = json_loadb(response.body.data, response.body.size, 0, NULL);
        print_status(status);
        json_decref(status);
    }
    buffer_release(&response.raw);
    return is_absent || has_status ? EXIT_SUCCESS : EXIT_FAILURE;
}
