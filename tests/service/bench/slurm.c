/* The controller's own count of RPCs, for users who watch the queue and for several hosts. */
#include "common/memory.h"
#include "tests/service/bench/measures.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEW_USERS = 5, CALLS = 3, SUBMITS_TIMED = 8 };
#define WATCH_PERIOD (2 * SECOND)
/* Two intervals: a proxy's first answer, and the one that it checks. */
#define WARM_UP (70 * SECOND)

static const char *const *const WATCHED[CALLS] = {ARGV("squeue"), ARGV("squeue", "--me"), ARGV("sinfo")};

typedef struct {
    Place place;
    Duration offset;
    Ran real[CALLS]; /* the jobs are held, so these stay true */
    pthread_t thread;
} Watcher;

static atomic_bool is_over;
static atomic_size_t calls;
static atomic_size_t wrong_answers;

static void *watch(void *context)
{
    const Watcher *watcher = context;
    for (Moment due = clock_now() + watcher->offset; !is_over; due += WATCH_PERIOD) {
        clock_sleep(later_of(due - clock_now(), 0));
        for (size_t i = 0; i < CALLS; i++, calls++) {
            Ran ran = run_at(watcher->place, WATCHED[i]);
            char *difference = output_difference(ran_output(&watcher->real[i]), ran_output(&ran));
            wrong_answers += difference != NULL;
            free(difference);
            ran_release(&ran);
        }
    }
    return NULL;
}

/* Those of status commands, without sdiag's own. */
static double count_rpcs(void)
{
    Ran ran = process_run((Launch){.argv = ARGV("sdiag")});
    uint64_t total = 0;
    for (Bytes line, rest = buffer_bytes(&ran.out); bytes_take_line(&rest, &line);) {
        Bytes text = bytes_after(line, bytes_find(line, "count:") + strlen("count:"));
        uint64_t count;
        if (bytes_starts(line, "\tREQUEST_") && !bytes_has(line, "STATS_INFO") &&
            bytes_take_number(&text, &count))
            total += count;
    }
    ran_release(&ran);
    return (double)total;
}

static void start_watchers(Watcher *watchers, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        watchers[i].offset = (Duration)(i - from) * WATCH_PERIOD / (Duration)(to - from);
        pthread_create(&watchers[i].thread, NULL, watch, &watchers[i]);
    }
}

static void stop_watchers(Watcher *watchers, size_t count)
{
    is_over = true;
    for (size_t i = 0; i < count; i++)
        pthread_join(watchers[i].thread, NULL);
    is_over = false;
}

typedef struct {
    double rpcs; /* both a minute */
    double calls;
} Rates;

static Rates rates_after(Duration warm_up)
{
    clock_sleep(warm_up);
    Rates before = {count_rpcs(), (double)calls};
    Moment began = clock_now();
    clock_sleep(counted_time());
    double minutes = in_seconds(clock_now() - began) / 60;
    return (Rates){(count_rpcs() - before.rpcs) / minutes, ((double)calls - before.calls) / minutes};
}

static void begin_on_slurm(unsigned users)
{
    if (!cluster_begin("slurm", CLUSTER_ROOT "/labs/slurm-lab", users))
        exit(EXIT_FAILURE);
    set_site_file(SERVICE_SECTION "public_jobs = yes\n");
}

/* Returns the RPCs of one direct call, on average. */
static double record_real_answers(Watcher *watchers, unsigned users)
{
    for (unsigned user = 1; user <= users; user++)
        submit_held(user, "waiting", ARGV("-a", "1-4"));
    double before = count_rpcs();
    for (unsigned user = 1; user <= users; user++) {
        watchers[user - 1].place = (Place){.user = user};
        for (size_t i = 0; i < CALLS; i++)
            watchers[user - 1].real[i] = run_at((Place){.user = user, .is_direct = true}, WATCHED[i]);
    }
    return (count_rpcs() - before) / (users * CALLS);
}

bool measure_users(void)
{
    unsigned users = (unsigned)number_from_environment("BENCH_USERS", 50);
    begin_on_slurm(users);
    Watcher *watchers = allocate(users * sizeof *watchers);
    double per_call = record_real_answers(watchers, users);
    service_start(0);
    start_watchers(watchers, 0, FEW_USERS);
    Rates few = rates_after(WARM_UP);
    start_watchers(watchers, FEW_USERS, users);
    Rates many = rates_after(WARM_UP);
    stop_watchers(watchers, users);

    printf("  %u users each run squeue, squeue --me and sinfo every 2 s\n", users);
    print_figure("calls a minute", many.calls);
    print_figure("RPCs of one direct call", per_call);
    print_figure("RPCs a minute with the service, 5 users", few.rpcs);
    print_figure("RPCs a minute with the service, all users", many.rpcs);
    print_figure("answers compared with the real command's", (double)calls);
    bool is_met = print_with_target("all users against 5", many.rpcs / few.rpcs, "<=", 1.2);
    is_met &= print_with_target("times fewer RPCs than direct", many.calls * per_call / many.rpcs, ">=", 100);
    return print_with_target("answers that differed", (double)wrong_answers, "<=", 0) && is_met;
}

/* Until a job that was submitted round the shims shows on every host. */
static Duration time_to_show(const char *name)
{
    submit_held(1, name, NULL);
    Moment submitted = clock_now();
    for (unsigned shown = 0; shown != (1U << MOST_HOSTS) - 1 && clock_now() - submitted < PATIENCE;) {
        clock_sleep(50 * MILLISECOND);
        for (unsigned host = 0; host < MOST_HOSTS; host++)
            shown |= (unsigned)prints_at((Place){host, 1, false}, WATCHED[1], name) << host;
    }
    return clock_now() - submitted;
}

static size_t job_lists_on(unsigned host)
{
    return commands_run_by("qshield", host, "squeue") - commands_run_by("qshield", host, "squeue -a\n");
}

bool measure_hosts(void)
{
    begin_on_slurm(2);
    redis_start();
    size_t before[MOST_HOSTS];
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        service_start(host ? host_add() : 0);
    time_to_show("first");
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        before[host] = job_lists_on(host);
    Duration longest = 0;
    for (int i = 0; i < SUBMITS_TIMED; i++) {
        char name[] = {'j', 'o', 'b', (char)('a' + i), '\0'};
        longest = later_of(longest, time_to_show(name));
    }
    unsigned collectors = 0;
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        collectors += job_lists_on(host) > before[host];
    bool is_met = print_with_target("hosts, of three, that list the cluster", collectors, "<=", 1);
    return print_with_target("seconds until a new job shows on all three, at worst", in_seconds(longest),
                             "<=", 3) &&
           is_met && collectors;
}
