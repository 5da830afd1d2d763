/* The service's memory and processor time for a large cluster, on the stand-in. */
#include "common/files.h"
#include "common/memory.h"
#include "tests/service/bench/measures.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ASKING_PERIOD (2 * SECOND)
enum { ROUNDS_PER_LISTING = 15, ROUNDS_PER_CHANGE = 30 };

static Buffer read_about_service(const char *name)
{
    char *path = formatted("/proc/%d/%s", (int)service_pid(0), name);
    Buffer text = {0};
    read_file(path, MIB, &text);
    free(path);
    return text;
}

static double peak_megabytes(void)
{
    Buffer status = read_about_service("status");
    const char *line = strstr(buffer_text(&status), "VmHWM:");
    double kilobytes = line ? strtod(line + strlen("VmHWM:"), NULL) : 0;
    buffer_release(&status);
    return kilobytes * 1024 / 1e6;
}

/* Its own, without the commands that it ran. */
static double processor_seconds(void)
{
    enum { USER_TIME = 14, SYSTEM_TIME };
    Buffer stat = read_about_service("stat");
    Bytes rest = buffer_bytes(&stat);
    uint64_t total = 0;
    Bytes word;
    for (int field = 1; field <= SYSTEM_TIME && bytes_take_word(&rest, &word); field++) {
        uint64_t ticks = 0;
        total += field >= USER_TIME && bytes_take_number(&word, &ticks) ? ticks : 0;
    }
    buffer_release(&stat);
    return (double)total / (double)sysconf(_SC_CLK_TCK);
}

typedef struct {
    size_t states;
    size_t listings;
    Duration gap;
} Given;

/* Every user asks for all their states in each round, which is more than proxies do. */
static void ask_for(Duration time, unsigned users, Given *given)
{
    Moment began = clock_now();
    for (unsigned round = 0; clock_now() - began < time; round++) {
        if (round % ROUNDS_PER_CHANGE == 0)
            cluster_do("standin change 1");
        for (unsigned user = 1; user <= users; user++) {
            SiteReply reply = states_of(user);
            given->states += reply.outcome == SITE_GIVEN && reply.content.size;
            given->gap = reply.outcome == SITE_GIVEN ? reply.gap : given->gap;
            if ((round + user) % ROUNDS_PER_LISTING == 0)
                given->listings += answer_for(user, ARGV("qstat")).outcome == SITE_GIVEN;
        }
        clock_sleep(later_of(began + (round + 1) * ASKING_PERIOD - clock_now(), 0));
    }
}

bool measure_size(void)
{
    unsigned users = (unsigned)number_from_environment("BENCH_OWNERS", 500);
    unsigned jobs = (unsigned)number_from_environment("BENCH_JOBS", 230000);
    if (!cluster_begin("sge", NULL, users))
        return false;
    char *script = formatted("standin generate %u held %u", jobs, users);
    cluster_do(script);
    free(script);
    service_start(0);
    WAIT_UNTIL(states_of(1).outcome == SITE_GIVEN);
    ask_for(counted_time(), users, &(Given){0});

    Given given = {0};
    double before = processor_seconds();
    Moment began = clock_now();
    ask_for(2 * counted_time(), users, &given);
    double share = (processor_seconds() - before) / in_seconds(clock_now() - began);
    printf("  %u users and %u jobs, of which 1%% change each minute\n", users, jobs);
    print_figure("states given", (double)given.states);
    print_figure("listings given", (double)given.listings);
    print_figure("gap, in seconds", in_seconds(given.gap));
    bool is_met = print_with_target("peak memory, in MB", peak_megabytes(), "<=", 256);
    return print_with_target("share of one core", share, "<=", 0.25) && is_met && given.states;
}
