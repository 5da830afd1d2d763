/* How soon a job's end is seen. */
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workers.h"

#include <inttypes.h>

enum { MOST_ROUNDS = 4, FOLLOWERS = 4 };

typedef struct {
    const Scheduler *scheduler;
    size_t rounds;
    Duration lateness[FOLLOWERS][MOST_ROUNDS];
} Ends;

/* From the first direct call that shows the job gone, to the first such call through the shims. */
static Duration follow(Pattern pattern, const Job *job)
{
    const Duration step = 250 * MILLISECOND;
    Moment ended = 0;
    for (Moment next = clock_now(), give_up = next + 3 * PATIENCE; next < give_up;
         sleep_until(next += step)) {
        Moment now = clock_now();
        ended = ended || shows_live(AROUND_SHIMS, pattern, job) ? ended : now;
        if (shows_live(THROUGH_SHIMS, pattern, job))
            continue;
        require(ended || !shows_live(AROUND_SHIMS, pattern, job), "job %" PRIu64 " was lost", job->number);
        return ended ? clock_now() - ended : 0;
    }
    require(false, "job %" PRIu64 " was not seen to end", job->number);
    return 0;
}

/* Each follower has a proxy of its own, so that no job's end brings another's to light. */
static void follow_jobs(size_t index, void *context)
{
    static const unsigned SECONDS[FOLLOWERS][MOST_ROUNDS] = {
        {3, 18, 7, 10}, {4, 11, 16, 5}, {6, 2, 13, 17}, {8, 15, 1, 12}};
    Ends *ends = context;
    const Scheduler *scheduler = ends->scheduler;
    bench_begin(scheduler, UNCOUNTED);
    for (size_t round = 0; round < ends->rounds; round++) {
        Job job = submit_job(scheduler, THROUGH_SHIMS, (Plan){.seconds = SECONDS[index][round]});
        ends->lateness[index][round] = follow(index % 2 ? scheduler->listing : scheduler->poll, &job);
    }
}

void measure_latency(const Scheduler *scheduler)
{
    Ends *ends = allocate_shared(sizeof *ends);
    *ends = (Ends){scheduler, .rounds = is_short() ? 1 : MOST_ROUNDS};
    side_by_side(FOLLOWERS, follow_jobs, ends);
    for (size_t by_listing = 0; by_listing < 2; by_listing++) {
        Samples late = {0};
        for (size_t index = by_listing; index < FOLLOWERS; index += 2)
            for (size_t round = 0; round < ends->rounds; round++)
                samples_add(&late, in_seconds(ends->lateness[index][round]));
        const char *how = by_listing ? "in a listing" : "by id";
        report_target(formatted("%s, seconds late: mean of %zu jobs", how, late.count), mean(&late), AT_MOST,
                      2.5);
        report_target(formatted("%s, seconds late: worst", how), quantile(&late, 1), AT_MOST, 4);
    }
}

enum { POLLING_DIRECTLY, POLLING_THROUGH_SHIMS, WAITING, WAYS };

typedef struct {
    const Scheduler *scheduler;
    size_t links;
    Duration took[WAYS];
    size_t commands[WAYS];
} Chains;

static void run_chain(size_t way, void *context)
{
    Chains *chains = context;
    const Scheduler *scheduler = chains->scheduler;
    Route route = way == POLLING_DIRECTLY ? AROUND_SHIMS : THROUGH_SHIMS;
    bench_begin(scheduler, COUNTED);
    size_t calls = 0;
    Moment began = clock_now();
    for (size_t link = 0; link < chains->links; link++) {
        Job job = submit_job(scheduler, route, (Plan){.seconds = 2});
        if (way == WAITING) {
            const Ran *ran = shimmed(ARGV("qshield", "wait", formatted("%" PRIu64, job.number)));
            require(ran->status == 0, "qshield wait gave %d: %s", ran->status, buffer_text(&ran->err));
            continue;
        }
        for (calls++; shows_live(route, scheduler->poll, &job); calls++)
            clock_sleep(SECOND);
    }
    chains->took[way] = clock_now() - began;
    chains->commands[way] = route == AROUND_SHIMS ? calls : real_status_commands();
}

void measure_chain(const Scheduler *scheduler)
{
    static const char *const LABELS[WAYS] = {"polled directly", "polled through the shims", "qshield wait"};
    Chains *chains = allocate_shared(sizeof *chains);
    *chains = (Chains){scheduler, .links = is_short() ? 2 : 6};
    side_by_side(WAYS, run_chain, chains);
    for (size_t way = 0; way < WAYS; way++)
        report(LABELS[way], "%.1f s, %zu real commands", in_seconds(chains->took[way]),
               chains->commands[way]);
    for (size_t way = POLLING_THROUGH_SHIMS; way < WAYS; way++)
        report_target(formatted("%s, in direct times", LABELS[way]),
                      in_seconds(chains->took[way]) / in_seconds(chains->took[POLLING_DIRECTLY]), AT_MOST,
                      1.5);
}
