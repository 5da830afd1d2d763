#include "proxy/cli/wait.h"

#include "common/clock.h"
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/cli/job_text.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_ids.h"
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
    "On stderr it says why a job failed, and when one is stuck.\n"
    "\n"
    "  --any           return once one of them has ended\n"
    "  --timeout TIME  give up after that long, such as 90, 30s, 5m or 2h; 0 looks once\n"
    "\n"
    "Exit status: 0 all done, 1 some failed, 2 bad usage or no proxy, 3 none failed but an outcome\n"
    "is unknown, 124 timed out.\n";

enum { EXIT_SOME_FAILED = 1, EXIT_UNKNOWN = 3, EXIT_TIMED_OUT = 124, MOST_LOSSES_IN_A_ROW = 60 };

/* With jobs on several clusters, each is asked in turn, for this long in all. */
#define TURN_TIME SECOND

typedef struct {
    bool is_seen;
    Standing standing;
    Buffer failure; /* these two are a line about one of its jobs, or empty */
    Buffer stuck;
} Awaited;

typedef struct {
    Bytes name; /* empty for the environment's own */
    size_t *members;
    size_t count;
    size_t capacity;
    uint64_t version;
    bool is_following;
    Buffer problem;
} Cluster;

typedef struct {
    bool any;
    Moment began;
    Moment deadline; /* 0 for none */
    Words ids;
    Awaited *jobs; /* by id */
    Cluster *clusters;
    size_t cluster_count;
    size_t cluster_capacity;
    bool has_had_answer;
    bool shows_progress;
} Wait;

static bool has_ended(const Awaited *job)
{
    return job->is_seen && !job->standing.queued && !job->standing.running;
}

static size_t count_ended(const Wait *wait)
{
    size_t count = 0;
    for (size_t i = 0; i < wait->ids.count; i++)
        count += has_ended(&wait->jobs[i]);
    return count;
}

static bool is_over(const Wait *wait)
{
    return count_ended(wait) >= (wait->any ? 1 : wait->ids.count);
}

static void clear_progress(const Wait *wait)
{
    if (wait->shows_progress)
        fputs("\r\033[K", stderr);
}

static void show_progress(const Wait *wait)
{
    Standing sum = {0};
    bool is_seen = false;
    for (const Awaited *job = wait->jobs; job < wait->jobs + wait->ids.count; job++) {
        is_seen |= job->is_seen;
        sum.queued += job->standing.queued;
        sum.held += job->standing.held;
        sum.running += job->standing.running;
        sum.done += job->standing.done;
        sum.failed += job->standing.failed;
        sum.unknown += job->standing.unknown;
    }
    if (!is_seen)
        return;
    if (sum.held)
        fprintf(stderr, "%" PRIu64 " held, ", sum.held);
    fprintf(stderr, "%" PRIu64 " queued, %" PRIu64 " running, %" PRIu64 " done, %" PRIu64 " failed",
            sum.queued - sum.held, sum.running, sum.done, sum.failed);
    if (sum.unknown)
        fprintf(stderr, ", %" PRIu64 " unknown", sum.unknown);
}

static void add_log_path(Buffer *line, const json_t *job)
{
    const json_t *path = json_object_get(job, "stderr");
    if (!json_is_string(path) || bytes_starts(bytes_of(json_string_value(path)), "/dev/") ||
        json_is_null(json_object_get(job, "start_time")))
        return;
    buffer_add_text(line, "; see ");
    add_json_text(line, path);
}

/* A stuck job is told at once, as the wait would else be endless. A failure is told at the end. */
static void take_trouble(Awaited *awaited, Bytes json)
{
    json_t *job = json_loadb(json.data, json.size, JSON_ALLOW_NUL, NULL);
    Buffer line = {0};
    add_json_text(&line, json_object_get(job, "id"));
    buffer_add_char(&line, ' ');
    add_fate(&line, job);
    if (job_has_ended(job))
        add_log_path(&line, job);
    else if (!bytes_equal(buffer_bytes(&line), buffer_bytes(&awaited->stuck)))
        fprintf(stderr, "qshield wait: job %s\n", buffer_text(&line));
    buffer_set(job_has_ended(job) ? &awaited->failure : &awaited->stuck, buffer_bytes(&line));
    buffer_release(&line);
    json_decref(job);
}

static void take_problem(Cluster *cluster, Bytes problem)
{
    Buffer shown = {0};
    add_for_terminal(&shown, problem);
    if (problem.size && !bytes_equal(problem, buffer_bytes(&cluster->problem)))
        fprintf(stderr, "qshield wait: %s Still waiting.\n", buffer_text(&shown));
    buffer_set(&cluster->problem, problem);
    buffer_release(&shown);
}

static void take_report(Wait *wait, Cluster *cluster, Bytes report)
{
    Bytes line = {0};
    bytes_take_number(&report, &cluster->version);
    bytes_take_line(&report, &line);
    take_problem(cluster, bytes_trim(line));
    for (size_t i = 0; report.size && i < cluster->count; i++) {
        Awaited *job = &wait->jobs[cluster->members[i]];
        cluster->is_following = wait->has_had_answer = job->is_seen = true;
        standing_take(&report, &job->standing);
    }
    for (uint64_t index = 0; bytes_take_line(&report, &line);)
        if (bytes_take_number(&line, &index) && index < cluster->count)
            take_trouble(&wait->jobs[cluster->members[index]], line);
}

/* A cluster that has yet to be seen gets a longer turn. */
static Moment end_of_turn(const Wait *wait, const Cluster *cluster)
{
    if (wait->cluster_count == 1 || (wait->deadline == wait->began && !cluster->is_following))
        return wait->deadline;
    Moment end =
        clock_now() + (cluster->is_following ? TURN_TIME / (Duration)wait->cluster_count : 10 * TURN_TIME);
    return wait->deadline ? earlier_of(end, wait->deadline) : end;
}

static Contact ask(const Wait *wait, const Cluster *cluster, HttpResponse *response)
{
    const uint64_t numbers[WAIT_NUMBERS] = {[WAIT_BEGAN] = (uint64_t)wait->began,
                                            [WAIT_DEADLINE] = (uint64_t)end_of_turn(wait, cluster),
                                            [WAIT_VERSION] = cluster->version,
                                            [WAIT_FOLLOWING] = cluster->is_following};
    Words operands = {0};
    for (size_t i = 0; i < WAIT_NUMBERS; i++)
        words_adopt(&operands, formatted("%" PRIu64, numbers[i]));
    for (size_t i = 0; i < cluster->count; i++)
        words_add(&operands, wait->ids.items[cluster->members[i]]);
    Contact contact = post_to_proxy(CLI_WAIT_PATH, &operands, START_IF_NEEDED, response);
    words_release(&operands);
    return contact;
}

/* A proxy may be stopped or replaced during a long wait. The next may have a new store, so we start over. */
static bool take_turn(Wait *wait, Cluster *cluster, unsigned *losses)
{
    HttpResponse response;
    Contact contact = ask(wait, cluster, &response);
    *losses = contact == CONTACT_MADE ? 0 : *losses + 1;
    bool well = true;
    if (*losses && *losses < MOST_LOSSES_IN_A_ROW && (contact != CONTACT_NO_PROXY || wait->has_had_answer)) {
        for (size_t i = 0; i < wait->cluster_count; i++)
            wait->clusters[i].is_following = false;
        clock_sleep(*losses == 1 ? 100 * MILLISECOND : SECOND);
    } else {
        clear_progress(wait);
        well = check_reply("wait", contact, &response);
        if (well)
            take_report(wait, cluster, response.body);
        if (well && wait->shows_progress)
            show_progress(wait);
    }
    buffer_release(&response.raw);
    return well;
}

static bool follow(Wait *wait)
{
    bool well = true;
    unsigned losses = 0;
    do {
        for (size_t i = 0; i < wait->cluster_count && well && !is_over(wait); i++)
            well = take_turn(wait, &wait->clusters[i], &losses);
    } while (well && !is_over(wait) && (!wait->deadline || clock_now() < wait->deadline));
    clear_progress(wait);
    return well;
}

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
        if (!has_ended(&wait->jobs[i]))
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
    if (is_over(wait))
        return some_failed ? EXIT_SOME_FAILED : some_unknown ? EXIT_UNKNOWN : EXIT_SUCCESS;
    fprintf(stderr, "qshield wait: timed out; %zu of %zu not seen to end\n",
            wait->ids.count - count_ended(wait), wait->ids.count);
    return EXIT_TIMED_OUT;
}

static Cluster *cluster_named(Wait *wait, Bytes name)
{
    for (size_t i = 0; i < wait->cluster_count; i++)
        if (bytes_equal(wait->clusters[i].name, name))
            return &wait->clusters[i];
    wait->clusters = make_room(wait->clusters, wait->cluster_count, &wait->cluster_capacity, sizeof(Cluster));
    wait->clusters[wait->cluster_count] = (Cluster){.name = name};
    return &wait->clusters[wait->cluster_count++];
}

static int wait_for_ids(Wait *wait)
{
    wait->jobs = allocate(wait->ids.count * sizeof(Awaited));
    for (size_t i = 0; i < wait->ids.count; i++) {
        Cluster *cluster = cluster_named(wait, cluster_in_id(bytes_of(wait->ids.items[i])));
        cluster->members = make_room(cluster->members, cluster->count, &cluster->capacity, sizeof(size_t));
        cluster->members[cluster->count++] = i;
    }
    int status = follow(wait) ? conclude(wait) : EXIT_TROUBLE;
    for (size_t i = 0; i < wait->ids.count; i++) {
        buffer_release(&wait->jobs[i].failure);
        buffer_release(&wait->jobs[i].stuck);
    }
    for (size_t i = 0; i < wait->cluster_count; i++) {
        free(wait->clusters[i].members);
        buffer_release(&wait->clusters[i].problem);
    }
    free(wait->clusters);
    free(wait->jobs);
    return status;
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
    int status = read_ids(argv + optind, &wait.ids) ? wait_for_ids(&wait) : EXIT_TROUBLE;
    words_release(&wait.ids);
    return status;
}
