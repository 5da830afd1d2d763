/* Three hosts and one Redis. */
#include "common/memory.h"
#include "proxy/cache/run/redis.h"
#include "tests/service/checks.h"

#include <signal.h>

#define JOB_LIST "-xml -u *"

static void begin_three_hosts(void)
{
    char *server = find_program("redis-server", NULL);
    if (REDIS_LACK || !server)
        cr_skip_test("it needs hiredis and redis-server");
    free(server);
    begin_on_stand_in();
    redis_start();
    host_add();
    host_add();
}

TestSuite(hosts, .init = begin_three_hosts, .fini = cluster_end);

/* With this interval, only a service can make a new job show. */
static bool shows_everywhere(const char *name)
{
    bool shows = true;
    for (unsigned host = 0; host < MOST_HOSTS; host++) {
        Ran ran =
            run_at((Place){host, 1, false}, ARGV("QSHIELD_INTERVAL=1h", "qstat", "-u", "user1", "-s", "p"));
        cr_assert(ran.status == 0 && !ran.err.size, "%s", buffer_text(&ran.err));
        shows &= !service_pid(host) || ran_printed(&ran, name);
        ran_release(&ran);
    }
    clock_sleep(200 * MILLISECOND);
    return shows;
}

static void expect_news_everywhere(const char *name)
{
    cr_assert(!shows_everywhere(name));
    submit_held(1, name, NULL);
    WAIT_UNTIL(shows_everywhere(name));
    cr_assert(shows_everywhere(name), "%s did not reach every host", name);
}

/* A bit for each host that lists the cluster while some host does so three times. */
static unsigned collectors(void)
{
    size_t before[MOST_HOSTS];
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        before[host] = commands_run_by("qshield", host, JOB_LIST);
    unsigned bits = 0;
    bool is_enough = false;
    for (Moment give_up = clock_now() + PATIENCE; !is_enough && clock_now() < give_up;) {
        shows_everywhere("");
        for (unsigned host = 0; host < MOST_HOSTS; host++) {
            size_t lists = commands_run_by("qshield", host, JOB_LIST) - before[host];
            bits |= (unsigned)(lists > 0) << host;
            is_enough |= lists >= 3;
        }
    }
    return bits;
}

static unsigned await_collectors(int count)
{
    unsigned bits = 0;
    WAIT_UNTIL(__builtin_popcount(bits = collectors()) == count);
    cr_assert_eq(__builtin_popcount(bits), count);
    return (unsigned)__builtin_ctz(bits);
}

Test(hosts, one_collects_and_another_takes_over)
{
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        service_start(host);
    unsigned first = await_collectors(1);
    expect_news_everywhere("one");

    kill(service_pid(first), SIGSTOP);
    cr_expect_neq(await_collectors(1), first);
    kill(service_pid(first), SIGCONT);
    expect_news_everywhere("two");

    service_end(await_collectors(1), SIGKILL);
    await_collectors(1);
    expect_news_everywhere("three");
}

Test(hosts, without_redis_each_goes_on_alone)
{
    for (unsigned host = 0; host < MOST_HOSTS; host++)
        service_start(host);
    await_collectors(1);
    redis_signal(SIGSTOP);
    await_collectors(MOST_HOSTS);
    expect_news_everywhere("one");
    redis_end();
    redis_start();
    await_collectors(1);
    expect_news_everywhere("two");
}

Test(hosts, a_budget_is_shared_without_its_password)
{
    set_site_file(SERVICE_SECTION "[limits]\nmax_rate = 1\nmax_burst = 3\nshared_budget = service\n");
    service_start(0);
    service_start(1);
    submit_held(1, "held", NULL);
    const char *const *uncached = ARGV("QSHIELD_BYPASS=1", "qstat");
    for (int i = 0; i < 3; i++)
        cr_assert(prints_at(USER(1), uncached, "held"));
    cr_expect(prints_at((Place){1, 2, false}, uncached, "held"), "another user's budget is untouched");

    Process waiting = start_at((Place){1, 1, false}, uncached);
    Ran ran = process_finish(&waiting, 3 * SECOND);
    cr_expect(ran.timed_out, "the second host's own bucket is full, but the shared one is empty");
    cr_expect_eq(commands_run_by("user1", 1, "qstat"), 0);
    ran_release(&ran);
    cr_expect(prints_at(USER(1), ARGV("sh", "-c", "grep -r PASSWORD /etc/qshield || echo none"), "none"));
}
