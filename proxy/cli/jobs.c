#include "proxy/cli/jobs.h"

#include "common/limits.h"
#include "proxy/cli/job_reply.h"
#include "proxy/cli/job_text.h"
#include "proxy/cli/jobs_table.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_log.h"
#include "proxy/http/routes/selector.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "usage: qshield jobs [--json] [--summary] [FILTER...]\n"
    "       qshield jobs [--json] ID\n"
    "\n"
    "Lists your jobs, and those that ended lately, in the same form for every scheduler. With an ID,\n"
    "shows that job in full: why it waits or ended, what it used, and the end of its log.\n"
    "\n"
    "  --summary          count the jobs by step (their names less the varying part) and state\n"
    "  --json             print what GET /v1/jobs, /v1/steps or /v1/jobs/ID returns\n"
    "\n"
    "Filters:\n"
    "  --state STATE      queued, held, running, suspended, done, failed, or ended (with an\n"
    "                     unknown outcome); several with commas\n"
    "  --outcome OUTCOME  success, exit, signal, timeout, out_of_memory, cancelled, node_failure\n"
    "                     or not_started; several with commas\n"
    "  --stuck            jobs that will not start unless somebody acts\n"
    "  --queue QUEUE      only the jobs of this queue or partition\n"
    "  --name PATTERN     a shell pattern for the whole name, such as 'align-*'\n"
    "  --step STEP        one step, as --summary prints it\n"
    "  --id ID            one job, or the tasks of an array\n"
    "  --limit COUNT      only the first jobs, up to 10000\n";

enum { OPTION_FILTER = 256, SHOWN_LOG_LINES = 10 };

typedef struct {
    Buffer query;
    Selector selector;
    bool as_json;
    bool by_step;
    const char *id;
    Table table;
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
    if (!json_is_true(json_object_get(page, "stale")))
        return;
    Buffer problem = {0};
    add_json_text(&problem, json_object_get(page, "problem"));
    fprintf(stderr, "qshield jobs: this list is %.0f s old. %s\n",
            json_number_value(json_object_get(page, "age")), buffer_text(&problem));
    buffer_release(&problem);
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
    buffer_set(cursor, bytes_of(next && !printout->selector.limit ? next : ""));
    if (printout->as_json && printout->by_step)
        printf("%.*s", BYTES_ARG(body));
    else if (printout->as_json)
        print_json(printout, body, !cursor->size);
    else if (printout->by_step)
        print_steps(&printout->table, json_object_get(page, "steps"));
    else
        print_jobs(&printout->table, json_object_get(page, "jobs"));
    if (fflush(stdout) == 0 && !cursor->size)
        warn_if_stale(page);
    printout->pages++;
    json_decref(page);
    return true;
}

static bool list_jobs(Printout *printout)
{
    Buffer cursor = {0};
    bool well;
    do {
        Buffer target = {0};
        buffer_printf(&target, "%s%s", printout->by_step ? CLI_STEPS_PATH : CLI_JOBS_PATH,
                      buffer_text(&printout->query));
        if (!printout->selector.limit && !printout->by_step)
            buffer_printf(&target, "%climit=%d", printout->query.size ? '&' : '?', MOST_PAGE_JOBS);
        if (cursor.size)
            buffer_printf(&target, "&cursor=%s", buffer_text(&cursor));
        HttpResponse response;
        Contact contact = ask_any_proxy(buffer_text(&target), &(Words){0}, &response);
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

/* A log that is empty or missing says nothing, and /dev/null is one. */
static void print_log_end(const char *stream, Bytes path)
{
    JobLog log;
    Buffer text = {0};
    if (path.size && job_log_open(&log, path, &text) == LOG_OPENED) {
        if (job_log_read(&log, job_log_tail(&log, SHOWN_LOG_LINES, 4 * KIB), 4 * KIB, &text) && text.size) {
            printf("\nThe end of its %s:\n", stream);
            if (!bytes_ends(buffer_bytes(&text), "\n"))
                buffer_add_char(&text, '\n');
            print_log_text(buffer_bytes(&text), true);
        }
        job_log_close(&log);
    }
    buffer_release(&text);
}

static void print_in_full(const JobReply *reply)
{
    Buffer sheet = {0};
    add_job_sheet(&sheet, reply->job);
    if (!reply->stdout_path.size)
        buffer_printf(&sheet, "%-12s not known: %s\n", "Log", why_no_log(job_has_ended(reply->job)));
    fputs(buffer_text(&sheet), stdout);
    fflush(stdout);
    buffer_release(&sheet);
    print_log_end("stdout", reply->stdout_path);
    if (!bytes_equal(reply->stdout_path, reply->stderr_path))
        print_log_end("stderr", reply->stderr_path);
}

static int show_job(Printout *printout)
{
    JobReply reply = ask_for_job(printout->id);
    int status = EXIT_SUCCESS;
    if (is_array(&reply)) {
        add_parameter(&printout->query, "id", printout->id);
        status = list_jobs(printout) ? EXIT_SUCCESS : EXIT_FAILURE;
    } else if (check_job_reply("jobs", &reply, &status)) {
        if (printout->as_json)
            printf("%.*s", BYTES_ARG(reply.json));
        else
            print_in_full(&reply);
        warn_if_stale(reply.job);
    }
    job_reply_release(&reply);
    return status;
}

/* Checked here too, so that a slip of the finger starts no proxy. */
static bool add_filter(Printout *printout, const char *name, const char *value)
{
    Buffer problem = {0};
    bool good = selector_add(&printout->selector, name, bytes_of(value), &problem);
    if (!good)
        fprintf(stderr, "qshield jobs: --%s\n", buffer_text(&problem));
    add_parameter(&printout->query, name, value);
    buffer_release(&problem);
    return good;
}

typedef enum { OPTIONS_GOOD, OPTIONS_HELP, OPTIONS_MISUSED, OPTIONS_BAD_FILTER } Options;

static Options read_operands(int count, char **operands, Printout *printout)
{
    printout->id = count ? operands[0] : NULL;
    const char *problem = count > 1                  ? "name one job at a time"
                          : count && !operands[0][0] ? "the id is empty; did its submit fail?"
                          : count && (printout->query.size || printout->by_step)
                              ? "an id goes with no filter or --summary; --id is the filter"
                          : printout->by_step && printout->selector.limit ? "--summary takes no --limit"
                                                                          : NULL;
    if (problem)
        fprintf(stderr, "qshield jobs: %s\n", problem);
    return problem ? OPTIONS_MISUSED : OPTIONS_GOOD;
}

static Options read_options(int argc, char **argv, Printout *printout)
{
    static const struct option OPTIONS[] = {{"state", required_argument, NULL, OPTION_FILTER},
                                            {"queue", required_argument, NULL, OPTION_FILTER + 1},
                                            {"name", required_argument, NULL, OPTION_FILTER + 2},
                                            {"id", required_argument, NULL, OPTION_FILTER + 3},
                                            {"limit", required_argument, NULL, OPTION_FILTER + 4},
                                            {"outcome", required_argument, NULL, OPTION_FILTER + 5},
                                            {"step", required_argument, NULL, OPTION_FILTER + 6},
                                            {"stuck", optional_argument, NULL, OPTION_FILTER + 7},
                                            {"summary", no_argument, NULL, 's'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;)
        if (option == 'j')
            printout->as_json = true;
        else if (option == 's')
            printout->by_step = true;
        else if (option < OPTION_FILTER)
            return option == 'h' ? OPTIONS_HELP : OPTIONS_MISUSED;
        else if (!add_filter(printout, OPTIONS[option - OPTION_FILTER].name, optarg ? optarg : "true"))
            return OPTIONS_BAD_FILTER;
    return read_operands(argc - optind, argv + optind, printout);
}

int jobs_main(int argc, char **argv)
{
    Printout printout = {0};
    Options options = read_options(argc, argv, &printout);
    int status = options == OPTIONS_HELP ? EXIT_SUCCESS : EXIT_TROUBLE;
    if (options == OPTIONS_HELP || options == OPTIONS_MISUSED)
        fputs(HELP, options == OPTIONS_HELP ? stdout : stderr);
    if (options == OPTIONS_GOOD)
        status = printout.id ? show_job(&printout) : list_jobs(&printout) ? EXIT_SUCCESS : EXIT_FAILURE;
    selector_release(&printout.selector);
    buffer_release(&printout.query);
    return status;
}
