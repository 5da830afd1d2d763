#include "proxy/cli/wait.h"

#include "common/limits.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/cli/wait_follow.h"
#include "proxy/settings/settings.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield wait [--any] [--timeout TIME] ID...\n"
    "\n"
    "Blocks until the jobs have ended, and prints each id with its outcome: done, failed or unknown.\n"
    "An array's id stands for all of its tasks. It waits through an outage of the scheduler.\n"
    "On stderr it says why a job failed, and when one is stuck.\n"
    "\n"
    "  --any           return once one of them has ended\n"
    "  --timeout TIME  give up after that long, such as 90, 30s, 5m or 2h; 0 looks once\n"
    "\n"
    "Exit status: 0 all done, 1 some failed, 2 bad usage or no proxy, 3 none failed but an outcome\n"
    "is unknown, 124 timed out.\n";

enum { EXIT_SOME_FAILED = 1, EXIT_UNKNOWN = 3, EXIT_TIMED_OUT = 124 };

static void explain_failures(const Wait *wait)
{
    size_t untold = 0;
    for (const Awaited *job = wait->jobs; job < wait->jobs + wait->ids.count; job++) {
        uint64_t failed = job->standing.failed;
        if (failed && job->failure.size)
            fprintf(stderr, "qshield wait: job %s\n", buffer_text(&job->failure));
        untold += failed - (failed && job->failure.size);
    }
    if (untold)
        fprintf(stderr, "qshield wait: %zu more failed; `qshield jobs --state failed` lists them\n", untold);
}

static int conclude(const Wait *wait)
{
    bool some_failed = false;
    bool some_unknown = false;
    for (size_t i = 0; i < wait->ids.count; i++) {
        const Standing *standing = &wait->jobs[i].standing;
        const char *id = wait->ids.items[i];
        if (!awaited_has_ended(&wait->jobs[i]))
            continue;
        bool is_unknown = standing->unknown || !standing->done;
        if (!standing->done && !standing->failed && !standing->unknown)
            fprintf(stderr, "qshield wait: you have no job %s, and accounting has no record of it\n", id);
        printf("%s %s\n", id, standing->failed ? "failed" : is_unknown ? "unknown" : "done");
        some_failed |= standing->failed > 0;
        some_unknown |= is_unknown;
    }
    fflush(stdout);
    explain_failures(wait);
    if (wait_is_over(wait))
        return some_failed ? EXIT_SOME_FAILED : some_unknown ? EXIT_UNKNOWN : EXIT_SUCCESS;
    fprintf(stderr, "qshield wait: timed out; %zu of %zu not seen to end\n",
            wait->ids.count - wait_count_ended(wait), wait->ids.count);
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

static bool set_deadline(Wait *wait, const char *text)
{
    Duration timeout = 0;
    if (!duration_parse(text, &timeout)) {
        fprintf(stderr, "qshield wait: --timeout must be a time such as 90, 30s, 5m or 2h, not \"%s\"\n",
                text);
        return false;
    }
    wait->deadline = wait->began + timeout;
    return true;
}

int wait_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"any", no_argument, NULL, 'a'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    Wait wait = {.began = clock_now(), .shows_progress = isatty(STDERR_FILENO)};
    int option;
    while ((option = getopt_long(argc, argv, "h", OPTIONS, NULL)) == 'a' || option == 't')
        if (option == 'a')
            wait.any = true;
        else if (!set_deadline(&wait, optarg))
            return EXIT_TROUBLE;
    if (option != -1 || optind == argc) {
        fputs(HELP, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_SUCCESS : EXIT_TROUBLE;
    }
    int status = read_ids(argv + optind, &wait.ids) && wait_follow(&wait) ? conclude(&wait) : EXIT_TROUBLE;
    wait_release(&wait);
    return status;
}
