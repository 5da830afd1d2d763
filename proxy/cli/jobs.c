#include "proxy/cli/jobs.h"

#include "proxy/cli/jobs_client.h"
#include "proxy/cli/jobs_table.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/listing.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "usage: qshield jobs [--json] [--state STATE] [--queue QUEUE] [--name PATTERN] [--id ID]\n"
    "                    [--limit COUNT]\n"
    "\n"
    "Lists your jobs, and those that ended lately, in the same form for every scheduler.\n"
    "\n"
    "  --state STATE   queued, held, running, suspended, done, failed, or ended (with an\n"
    "                  unknown outcome); several with commas\n"
    "  --queue QUEUE   only the jobs of this queue or partition\n"
    "  --name PATTERN  a shell pattern for the whole name, such as 'align-*'\n"
    "  --id ID         one job, or the tasks of an array\n"
    "  --limit COUNT   only the first jobs, up to 10000\n"
    "  --json          print what GET /v1/jobs returns, as one page\n";

enum { OPTION_FILTER = 256 };

typedef struct {
    Buffer query;
    bool has_limit;
    bool as_json;
    JobTable table;
    size_t pages;
} Printout;

static void add_parameter(Buffer *query, const char *name, const char *value)
{
    buffer_printf(query, "%c%s=", query->size ? '&' : '?', name);
    for (; *value; value++)
        buffer_printf(query, isalnum((unsigned char)*value) ? "%c" : "%%%02x", (unsigned char)*value);
}

/* The proxy's own text is passed on, as it escapes more than jansson would. */
static void print_json(const Printout *printout, Bytes body, bool is_last)
{
    bytes_take_prefix(&body, "{\"jobs\":[");
    size_t end = bytes_find(body, "],\"next\":");
    Bytes jobs = bytes_trim(bytes_head(body, end));
    if (!printout->pages)
        fputs("{\"jobs\":[", stdout);
    if (jobs.size)
        printf("%s%.*s", printout->pages ? ",\n" : "\n", BYTES_ARG(jobs));
    if (is_last)
        printf("\n%.*s", BYTES_ARG(bytes_after(body, end)));
}

static void warn_if_stale(const json_t *page)
{
    const char *problem = json_string_value(json_object_get(page, "problem"));
    if (json_is_true(json_object_get(page, "stale")))
        fprintf(stderr, "qshield jobs: this list is %.0f s old. %s\n",
                json_number_value(json_object_get(page, "age")), problem ? problem : "");
}

/* Sets `cursor` to that of the next page, or empties it. */
static bool print_page(Printout *printout, Bytes body, Buffer *cursor)
{
    json_t *page = json_loadb(body.data, body.size, JSON_ALLOW_NUL, NULL);
    if (!page) {
        fputs("qshield jobs: cannot read the proxy's answer; run `qshield stop` and try again\n", stderr);
        return false;
    }
    const char *next = json_string_value(json_object_get(page, "next"));
    buffer_set(cursor, bytes_of(next && !printout->has_limit ? next : ""));
    if (printout->as_json)
        print_json(printout, body, !cursor->size);
    else
        job_table_print(&printout->table, json_object_get(page, "jobs"));
    if (fflush(stdout) == 0 && !cursor->size)
        warn_if_stale(page);
    printout->pages++;
    json_decref(page);
    return true;
}

/* A proxy that is stopped or upgraded drops its callers, and the next one answers them. */
static Contact ask_for_page(const char *target, HttpResponse *response)
{
    enum { MOST_LOST_PROXIES = 4 };
    for (int lost = 1;; lost++) {
        Contact contact = post_to_proxy(target, &(Words){0}, START_IF_NEEDED, response);
        if (contact != CONTACT_LOST || lost == MOST_LOST_PROXIES)
            return contact;
        buffer_release(&response->raw);
    }
}

static bool list_jobs(Printout *printout)
{
    Buffer cursor = {0};
    bool well;
    do {
        Buffer target = {0};
        buffer_printf(&target, CLI_JOBS_PATH "%s", buffer_text(&printout->query));
        if (!printout->has_limit)
            buffer_printf(&target, "%climit=%d", printout->query.size ? '&' : '?', MOST_PAGE_JOBS);
        if (cursor.size)
            buffer_printf(&target, "&cursor=%s", buffer_text(&cursor));
        HttpResponse response;
        Contact contact = ask_for_page(buffer_text(&target), &response);
        well = check_reply("jobs", contact, &response) && print_page(printout, response.body, &cursor);
        if (ferror(stdout))
            fprintf(stderr, "qshield jobs: cannot write the list: %s\n", strerror(errno));
        well &= !ferror(stdout);
        buffer_release(&response.raw);
        buffer_release(&target);
    } while (well && cursor.size);
    buffer_release(&cursor);
    return well;
}

/* Checked here too, so that a slip of the finger starts no proxy. */
static bool add_filter(Printout *printout, Selector *selector, const char *name, const char *value)
{
    Buffer problem = {0};
    bool good = selector_add(selector, name, bytes_of(value), &problem);
    if (!good)
        fprintf(stderr, "qshield jobs: --%s\n", buffer_text(&problem));
    add_parameter(&printout->query, name, value);
    printout->has_limit = selector->limit;
    buffer_release(&problem);
    return good;
}

typedef enum { OPTIONS_GOOD, OPTIONS_HELP, OPTIONS_MISUSED, OPTIONS_BAD_FILTER } Options;

static Options read_options(int argc, char **argv, Printout *printout, Selector *selector)
{
    static const struct option OPTIONS[] = {{"state", required_argument, NULL, OPTION_FILTER},
                                            {"queue", required_argument, NULL, OPTION_FILTER + 1},
                                            {"name", required_argument, NULL, OPTION_FILTER + 2},
                                            {"id", required_argument, NULL, OPTION_FILTER + 3},
                                            {"limit", required_argument, NULL, OPTION_FILTER + 4},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;)
        if (option == 'j')
            printout->as_json = true;
        else if (option < OPTION_FILTER)
            return option == 'h' ? OPTIONS_HELP : OPTIONS_MISUSED;
        else if (!add_filter(printout, selector, OPTIONS[option - OPTION_FILTER].name, optarg))
            return OPTIONS_BAD_FILTER;
    if (optind < argc)
        fprintf(stderr, "qshield jobs: %s is not an option; --id picks one job\n", argv[optind]);
    return optind < argc ? OPTIONS_MISUSED : OPTIONS_GOOD;
}

int jobs_main(int argc, char **argv)
{
    Printout printout = {0};
    Selector selector = {0};
    Options options = read_options(argc, argv, &printout, &selector);
    int status = options == OPTIONS_GOOD || options == OPTIONS_HELP ? EXIT_SUCCESS : EXIT_TROUBLE;
    if (options == OPTIONS_HELP || options == OPTIONS_MISUSED)
        fputs(HELP, options == OPTIONS_HELP ? stdout : stderr);
    if (options == OPTIONS_GOOD && !list_jobs(&printout))
        status = EXIT_FAILURE;
    selector_release(&selector);
    buffer_release(&printout.query);
    return status;
}
