#include "tests/stress/scenario.h"

#include "common/files.h"
#include "tests/support/expect.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

enum { RATE = 600, BURST = 10, BYSTANDERS = 100 };

Scenario scenario;

void scenario_prepare(void)
{
    standin_session_begin("sge", "sge");
    standin(ARGV("generate", formatted("%d", BYSTANDERS), "held"));
    standin(ARGV("set", "queue_time=0.3"));
    session_set(formatted("QSHIELD_RATE=%d", RATE));
    session_set(formatted("QSHIELD_BURST=%d", BURST));
    session_set("QSHIELD_INTERVAL=1s");
    session_set("QSHIELD_MAX_STALE=4s");
    session_set("QSHIELD_QUERY_TIMEOUT=2s");
    /* max_stale, and a query that was under way or a proxy that was stopped when the call came. */
    scenario.allowances.oldest_answer = 7 * SECOND;
    scenario.allowances.first_call = clock_now();
    scenario.random.state = number_from_environment("TEST_SEED", 1);
}

void scenario_begin(void)
{
    scenario.began = clock_now();
    load_start();
    pause_up_to(SECOND);
}

bool scenario_goes_on(void)
{
    return clock_now() < scenario.began + (Duration)number_from_environment("STRESS_SECONDS", 30) * SECOND;
}

void pause_up_to(Duration longest)
{
    clock_sleep((Duration)random_below(&scenario.random, (uint64_t)longest) + 1);
}

pid_t running_proxy(void)
{
    pid_t pid = 0;
    WAIT_UNTIL((pid = proxy_pid()) != 0);
    cr_assert_neq(pid, 0, "no proxy starts");
    return pid;
}

int64_t memory_kib(pid_t pid, const char *label)
{
    Buffer status = {0};
    cr_assert(read_file(formatted("/proc/%d/status", (int)pid), MIB, &status), "the proxy died");
    Bytes all = buffer_bytes(&status);
    Bytes value = bytes_trim(bytes_after(all, bytes_find(all, label) + strlen(label)));
    uint64_t kib = 0;
    cr_assert(bytes_take_number(&value, &kib));
    buffer_release(&status);
    return (int64_t)kib;
}

int64_t open_descriptors(pid_t pid)
{
    glob_t files = {0};
    glob(formatted("/proc/%d/fd/*", (int)pid), GLOB_NOSORT, NULL, &files);
    int64_t count = (int64_t)files.gl_pathc;
    globfree(&files);
    return count;
}

void expect_memory_within(size_t bytes)
{
    size_t peak = (size_t)memory_kib(running_proxy(), "VmHWM:") * KIB;
    /* A sanitized tree keeps what it has freed. */
    cr_expect(peak <= bytes || getenv("ASAN_OPTIONS"), "the proxy took %zu MiB", peak / MIB);
}

static size_t count_asks(const Observations *observations, Ask ask)
{
    size_t count = 0;
    for (size_t i = 0; i < observations->count; i++)
        count += observations->items[i].ask == ask;
    return count;
}

static void expect_budget_held(const Observations *observations)
{
    size_t earned = count_asks(observations, ASK_SUBMIT) + count_asks(observations, ASK_CHANGE);
    size_t allowed = BURST * (1 + scenario.lost_budgets) + earned +
                     (size_t)((clock_now() - scenario.began) * RATE / MINUTE);
    size_t spent = real_commands_like("qstat") - real_commands_like("qstat --version");
    fprintf(stderr, "%s: %zu calls in %.0f s, %zu of them submits; %zu real qstat commands of %zu allowed\n",
            criterion_current_test->name, observations->count, in_seconds(clock_now() - scenario.began),
            count_asks(observations, ASK_SUBMIT), spent, allowed);
    cr_expect_leq(spent, allowed, "the budget did not hold");
}

static void expect_recovery(void)
{
    session_set("QSHIELD_INTERVAL=10m");
    const Ran *expected = real(ARGV("qstat", "-j", "7"));
    bool cached = false;
    for (Moment give_up = clock_now() + PATIENCE; !cached && clock_now() < give_up;
         clock_sleep(100 * MILLISECOND)) {
        size_t before = real_status_commands();
        expect_output(ran_output(expected), ran_output(shimmed(ARGV("qstat", "-j", "7"))), "afterwards");
        cached = real_status_commands() == before;
    }
    cr_expect(cached, "caching did not resume");
}

/* Whatever the session started has its directory in its environment. */
static pid_t leftover_process(void)
{
    char *mark = formatted("QSHIELD_DIR=%s", session.runtime);
    glob_t files = {0};
    glob("/proc/[0-9]*/environ", GLOB_NOSORT, NULL, &files);
    pid_t found = 0;
    for (size_t i = 0; i < files.gl_pathc && !found; i++)
        if (file_has(files.gl_pathv[i], mark))
            found = (pid_t)strtol(files.gl_pathv[i] + sizeof "/proc", NULL, 10);
    globfree(&files);
    free(mark);
    return found;
}

static void expect_no_leftovers(void)
{
    shimmed(ARGV("qshield", "stop"));
    pid_t left = 0;
    WAIT_UNTIL((left = leftover_process()) == 0);
    cr_expect_eq(left, 0, "process %d is left over", (int)left);
}

void scenario_judge(void)
{
    Observations observations = load_stop();
    expect_budget_held(&observations);
    cr_expect_gt(count_asks(&observations, ASK_JOB), 0);
    cr_expect_eq(real_commands_like("qsub"), count_asks(&observations, ASK_SUBMIT),
                 "a submit did not run just once");
    size_t wrong = count_wrong_answers(&observations, &scenario.allowances);
    cr_expect_eq(wrong, 0, "%zu wrong answers", wrong);
    expect_recovery();
    expect_memory_within(USUAL_MEMORY);
    expect_no_leftovers();
}
