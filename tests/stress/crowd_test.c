/* More callers at once than the usual soft limit has descriptors. */
#include "proxy/base/memory.h"
#include "tests/stress/scenario.h"

#include <sys/resource.h>

TestSuite(crowd, .init = scenario_prepare, .fini = session_end);

enum { SOFT_DESCRIPTORS = 1024, CALLERS = 1200, JOBS = 100, MOST_COMMANDS = 10 };

static void limit_descriptors(rlim_t soft)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = soft;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        cr_skip_test("the hard limit on descriptors is too low");
}

Test(crowd, waits_on_a_cold_cache_and_is_answered_by_a_few_queries)
{
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_MAX_STALE=15m");
    session_set("QSHIELD_QUERY_TIMEOUT=5m");
    limit_descriptors(SOFT_DESCRIPTORS);
    shimmed(ARGV("qhost"));
    limit_descriptors(3 * CALLERS);
    size_t before = real_status_commands();
    standin(ARGV("set", "hang=1"));
    static Process callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        callers[i] =
            process_start(launch_by(THROUGH_SHIMS, ARGV("qstat", "-j", formatted("%zu", 1 + i % JOBS))));
    WAIT_UNTIL(proxy_counter("calls", "total") > CALLERS);
    cr_expect_eq(proxy_counter("calls", "total"), CALLERS + 1, "not every caller reached the proxy");
    standin(ARGV("set", "hang=0"));
    size_t wrong = 0;
    for (size_t i = 0; i < CALLERS; i++) {
        Ran ran = process_finish(&callers[i], PATIENCE);
        wrong += ran.status != 0 || ran.err.size || !ran_printed(&ran, formatted("g%zu\n", 1 + i % JOBS));
        ran_release(&ran);
    }
    cr_expect_eq(wrong, 0, "%zu wrong answers", wrong);
    cr_expect_leq(real_status_commands() - before, MOST_COMMANDS, "%s", real_commands_text());
}
