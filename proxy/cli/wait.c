#include "proxy/cli/wait.h"

#include "common/clock.h"
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/wait_report.h"
#include "proxy/settings/settings.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield wait [--any] [--timeout TIME] ID...\n"
    "\n"
    "Blocks until the jobs have ended, and prints each id with its outcome: done, failed or unknown.\n"
    "An array's id stands for all of its tasks. It waits through an outage of the scheduler.\n"
    "\n"
    "  --any           return once one of them has ended\n"
    "  --timeout TIME  give up after that long, such as 90, 30s, 5m or 2h; 0 looks once\n"
    "\n"
    "Exit status: 0 all done, 1 some failed, 2 bad usage or no proxy, 3 none failed but an outcome\n"
    "is unknown, 124 timed out.\n";

enum { EXIT_SOME_FAILED = 1, EXIT_UNKNOWN = 3, EXIT_TIMED_OUT = 124, MOST_LOSSES_IN_A_ROW = 60 };

typedef struct {
    bool any;
    uint64_t numbers[WAIT_NUMBERS];
    Words ids;
    Standing *standings; /* by id; NULL until the jobs have been seen */
    Buffer problem;
    bool shows_progress;
} Watch;

static bool has_ended(const Standing *standing)
{
    return !standing->queued && !standing->running;
}

static size_t count_ended(const Watch *watch)
{
    size_t count = 0;
    for (size_t i = 0; watch->standings && i < watch->ids.count; i++)
        count += has_ended(&watch->standings[i]);
    return count;
}

static bool is_over(const Watch *watch)
{
    return count_ended(watch) >= (watch->any ? 1 : watch->ids.count);
}

static bool is_out_of_time(const Watch *watch)
{
    return watch->numbers[WAIT_DEADLINE] && clock_now() >= (Moment)watch->numbers[WAIT_DEADLINE];
}

static void clear_progress(const Watch *watch)
{
    if (watch->shows_progress)
        fputs("\r\033[K", stderr);
}

static void show_progress(const Watch *watch)
{
    Standing sum = {0};
    for (size_t i = 0; watch->standings && i < watch->ids.count; i++) {
        const Standing *standing = &watch->standings[i];
        sum.queued += standing->queued;
        sum.held += standing->held;
        sum.running += standing->running;
        sum.done += standing->done;
        sum.failed += standing->failed;
        sum.unknown += standing->unknown;
    }
    clear_progress(watch);
    if (!watch->standings)
        return;
    if (sum.held)
        fprintf(stderr, "%" PRIu64 " held, ", sum.held);
    fprintf(stderr, "%" PRIu64 " queued, %" PRIu64 " running, %" PRIu64 " done, %" PRIu64 " failed",
            sum.queued - sum.held, sum.running, sum.done, sum.failed);
    if (sum.unknown)
        fprintf(stderr, ", %" PRIu64 " unknown", sum.unknown);
}

static void take_report(Watch *watch, Bytes report)
{
    Bytes problem = {0};
    bytes_take_number(&report, &watch->numbers[WAIT_VERSION]);
    bytes_take_line(&report, &problem);
    problem = bytes_trim(problem);
    if (problem.size && !bytes_equal(problem, buffer_bytes(&watch->problem))) {
        clear_progress(watch);
        fprintf(stderr, "qshield wait: %.*s Still waiting.\n", BYTES_ARG(problem));
    }
    buffer_set(&watch->problem, problem);
    if (report.size && !watch->standings)
        watch->standings = allocate(watch->ids.count * sizeof(Standing));
    for (size_t i = 0; report.size && i < watch->ids.count; i++) {
        watch->numbers[WAIT_FOLLOWING] = 1;
        standing_take(&report, &watch->standings[i]);
    }
}

static Contact ask(const Watch *watch, HttpResponse *response)
{
    Words operands = {0};
    for (size_t i = 0; i < WAIT_NUMBERS; i++)
        words_adopt(&operands, formatted("%" PRIu64, watch->numbers[i]));
    words_add_all(&operands, &watch->ids);
    Contact contact = post_to_proxy(CLI_WAIT_PATH, &operands, START_IF_NEEDED, response);
    words_release(&operands);
    return contact;
}

/* A proxy may be stopped or replaced during a long wait. The next may have a new store, so we start over. */
static bool follow(Watch *watch)
{
    bool well = true;
    unsigned losses = 0;
    do {
        HttpResponse response;
        Contact contact = ask(watch, &response);
        losses = contact == CONTACT_MADE ? 0 : losses + 1;
        bool may_pass = contact != CONTACT_NO_PROXY || watch->standings;
        if (losses && losses < MOST_LOSSES_IN_A_ROW && may_pass) {
            watch->numbers[WAIT_FOLLOWING] = 0;
            clock_sleep(losses == 1 ? 100 * MILLISECOND : SECOND);
        } else {
            clear_progress(watch);
            well = check_reply("wait", contact, &response);
            if (well)
                take_report(watch, response.body);
            if (watch->shows_progress)
                show_progress(watch);
        }
        buffer_release(&response.raw);
    } while (well && !is_over(watch) && !is_out_of_time(watch));
    clear_progress(watch);
    return well;
}

static int conclude(const Watch *watch)
{
    bool some_failed = false;
    bool some_unknown = false;
    for (size_t i = 0; watch->standings && i < watch->ids.count; i++) {
        const Standing *standing = &watch->standings[i];
        const char *id = watch->ids.items[i];
        if (!has_ended(standing))
            continue;
        bool is_unknown = standing->unknown || !standing->done;
        if (!standing->done && !standing->failed && !standing->unknown)
            fprintf(stderr, "qshield wait: you have no job %s, and accounting has no record of it\n", id);
        printf("%s %s\n", id, standing->failed ? "failed" : is_unknown ? "unknown" : "done");
        some_failed |= standing->failed > 0;
        some_unknown |= is_unknown;
    }
    if (is_over(watch))
        return some_failed ? EXIT_SOME_FAILED : some_unknown ? EXIT_UNKNOWN : EXIT_SUCCESS;
    fflush(stdout);
    fprintf(stderr, "qshield wait: timed out; %zu of %zu not seen to end\n",
            watch->ids.count - count_ended(watch), watch->ids.count);
    return EXIT_TIMED_OUT;
}

/* Ids often come as "$(cat ids)" or as a scheduler's own list. */
static bool read_ids(char **arguments, Words *ids)
{
    for (; *arguments; arguments++) {
        size_t before = ids->count;
        Bytes rest = bytes_of(*arguments);
        for (Bytes word; bytes_take_word(&rest, &word);)
            for (Bytes id; bytes_take_field(&word, ',', &id);)
                if (id.size)
                    words_add_bytes(ids, id);
        if (ids->count == before) {
            fputs("qshield wait: an id is empty; did its submit fail?\n", stderr);
            return false;
        }
    }
    if (ids->count > LIMIT_IDS_PER_CALL)
        fprintf(stderr, "qshield wait: %zu ids are more than the limit of %zu\n", ids->count,
                LIMIT_IDS_PER_CALL);
    return ids->count <= LIMIT_IDS_PER_CALL;
}

static bool set_deadline(Watch *watch, const char *text)
{
    Duration timeout = 0;
    if (!duration_parse(text, &timeout)) {
        fprintf(stderr, "qshield wait: --timeout must be a time such as 90, 30s, 5m or 2h, not \"%s\"\n",
                text);
        return false;
    }
    watch->numbers[WAIT_DEADLINE] = watch->numbers[WAIT_BEGAN] + (uint64_t)timeout;
    return true;
}

int wait_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"any", no_argument, NULL, 'a'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    Watch watch = {.numbers[WAIT_BEGAN] = (uint64_t)clock_now(), .shows_progress = isatty(STDERR_FILENO)};
    int option;
    while ((option = getopt_long(argc, argv, "h", OPTIONS, NULL)) == 'a' || option == 't')
        if (option == 'a')
            watch.any = true;
        else if (!set_deadline(&watch, optarg))
            return EXIT_TROUBLE;
    if (option != -1 || optind == argc) {
        fputs(HELP, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_SUCCESS : EXIT_TROUBLE;
    }
    int status = read_ids(argv + optind, &watch.ids) && follow(&watch) ? conclude(&watch) : EXIT_TROUBLE;
    words_release(&watch.ids);
    buffer_release(&watch.problem);
    free(watch.standings);
    return status;
}
