#include "proxy/cli/wait_follow.h"

#include "common/memory.h"
#include "proxy/cli/job_text.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_ids.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* With jobs on several clusters, each is asked in turn, for this long in all. */
#define TURN_TIME SECOND

enum { MOST_LOSSES_IN_A_ROW = 60 };

bool awaited_has_ended(const Awaited *job)
{
    return job->is_seen && !job->standing.queued && !job->standing.running;
}

size_t wait_count_ended(const Wait *wait)
{
    size_t count = 0;
    for (size_t i = 0; i < wait->ids.count; i++)
        count += awaited_has_ended(&wait->jobs[i]);
    return count;
}

bool wait_is_over(const Wait *wait)
{
    return wait_count_ended(wait) >= (wait->any ? 1 : wait->ids.count);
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

static void take_problem(WaitCluster *cluster, Bytes problem)
{
    Buffer shown = {0};
    add_for_terminal(&shown, problem);
    /* A problem that comes and goes is told once. */
    if (problem.size && !bytes_equal(problem, buffer_bytes(&cluster->problem))) {
        fprintf(stderr, "qshield wait: %s Still waiting.\n", buffer_text(&shown));
        buffer_set(&cluster->problem, problem);
    }
    buffer_release(&shown);
}

static void take_report(Wait *wait, WaitCluster *cluster, Bytes report)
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
static Moment end_of_turn(const Wait *wait, const WaitCluster *cluster)
{
    if (wait->cluster_count == 1 || (wait->deadline == wait->began && !cluster->is_following))
        return wait->deadline;
    Moment end =
        clock_now() + (cluster->is_following ? TURN_TIME / (Duration)wait->cluster_count : 10 * TURN_TIME);
    return wait->deadline ? earlier_of(end, wait->deadline) : end;
}

static Contact ask(const Wait *wait, const WaitCluster *cluster, HttpResponse *response)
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
static bool take_turn(Wait *wait, WaitCluster *cluster, unsigned *losses)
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

static WaitCluster *cluster_named(Wait *wait, Bytes name)
{
    for (size_t i = 0; i < wait->cluster_count; i++)
        if (bytes_equal(wait->clusters[i].name, name))
            return &wait->clusters[i];
    wait->clusters =
        make_room(wait->clusters, wait->cluster_count, &wait->cluster_capacity, sizeof(WaitCluster));
    wait->clusters[wait->cluster_count] = (WaitCluster){.name = name};
    return &wait->clusters[wait->cluster_count++];
}

static void sort_by_cluster(Wait *wait)
{
    for (size_t i = 0; i < wait->ids.count; i++) {
        WaitCluster *cluster = cluster_named(wait, cluster_in_id(bytes_of(wait->ids.items[i])));
        cluster->members = make_room(cluster->members, cluster->count, &cluster->capacity, sizeof(size_t));
        cluster->members[cluster->count++] = i;
    }
}

bool wait_follow(Wait *wait)
{
    wait->jobs = allocate(wait->ids.count * sizeof(Awaited));
    sort_by_cluster(wait);
    bool well = true;
    unsigned losses = 0;
    do {
        for (size_t i = 0; i < wait->cluster_count && well && !wait_is_over(wait); i++)
            well = take_turn(wait, &wait->clusters[i], &losses);
    } while (well && !wait_is_over(wait) && (!wait->deadline || clock_now() < wait->deadline));
    clear_progress(wait);
    return well;
}

void wait_release(Wait *wait)
{
    for (size_t i = 0; wait->jobs && i < wait->ids.count; i++) {
        buffer_release(&wait->jobs[i].failure);
        buffer_release(&wait->jobs[i].stuck);
    }
    for (size_t i = 0; i < wait->cluster_count; i++) {
        free(wait->clusters[i].members);
        buffer_release(&wait->clusters[i].problem);
    }
    free(wait->clusters);
    free(wait->jobs);
    words_release(&wait->ids);
}
