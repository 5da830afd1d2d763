/* More callers at once than the proxy starts with descriptors for. */
#include "common/memory.h"
#include "tests/stress/scenario.h"

#include <sys/resource.h>

TestSuite(crowd, .init = scenario_prepare, .fini = session_end);

enum { CALLERS = 1200, JOBS = 100, MOST_COMMANDS = 10 };

/* The scheduler hangs until `admitted` of the callers wait inside the proxy. */
static void serve_crowd(size_t count, int64_t admitted, const char *proxy_limit)
{
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_MAX_STALE=15m");
    session_set("QSHIELD_QUERY_TIMEOUT=5m");
    cr_assert_eq(shimmed(ARGV("sh", "-c", formatted("ulimit %s && qhost", proxy_limit)))->status, 0);
    if (!set_soft_limit(RLIMIT_NOFILE, 3 * count))
        cr_skip_test("the hard limit on descriptors is too low");
    pid_t pid = running_proxy();
    size_t before = real_status_commands();
    standin(ARGV("set", "hang=1"));
    static Process callers[CALLERS];
    for (size_t i = 0; i < count; i++)
        callers[i] =
            process_start(launch_by(THROUGH_SHIMS, ARGV("qstat", "-j", formatted("%zu", 1 + i % JOBS))));
    WAIT_UNTIL(open_descriptors(pid) > admitted);
    cr_expect_gt(open_descriptors(pid), admitted, "too few callers reached the proxy");
    standin(ARGV("set", "hang=0"));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        Ran ran = process_finish(&callers[i], PATIENCE);
        wrong += ran.status != 0 || ran.err.size || !ran_printed(&ran, formatted("g%zu\n", 1 + i % JOBS));
        ran_release(&ran);
    }
    cr_expect_eq(wrong, 0, "%zu wrong answers", wrong);
    cr_expect_leq(real_status_commands() - before, MOST_COMMANDS, "%s", real_commands_text());
}

Test(crowd, waits_on_a_cold_cache_and_is_answered_by_a_few_queries)
{
    serve_crowd(CALLERS, CALLERS, "-S -n 1024");
}

Test(crowd, queues_outside_a_proxy_that_has_no_room)
{
    serve_crowd(300, 96, "-n 128");
}
