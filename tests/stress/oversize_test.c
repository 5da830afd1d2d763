/* Past each limit of size, callers still get the real command's bytes, and the proxy's memory is bounded. */
#include "common/memory.h"
#include "tests/stress/scenario.h"
#include "tests/support/expect.h"

#include <sys/resource.h>

static void prepare(void)
{
    standin_session_begin("sge", "sge");
    standin(ARGV("generate", "5", "held"));
    lift_budget();
}

TestSuite(oversize, .init = prepare, .fini = session_end);
TestSuite(gigabytes, .init = prepare, .fini = session_end);

static const Ran *checksums(Route route, const char *call)
{
    const char *script = formatted("exec 3>&1; { { %s; echo $?; } | cksum >&3; } 2>&1 | cksum", call);
    return call_as(route, STREAMS_APART, ARGV("sh", "-c", script));
}

/* After the cache has come to trust it, qstat starts to print `size` bytes of `source` behind its answer. */
static void expect_same_bytes(const char *source, size_t size, const char *stream, const char *const *calls)
{
    const char *flag = session_path("overflowing");
    wrap_real_command("qstat", formatted("\"$real\" \"$@\" || exit\n[ ! -e %s ] || %s | head -c %zu %s", flag,
                                         source, size, stream));
    for (const char *const *id = ARGV("1", "2", "3", "4"); *id; id++)
        cr_assert_eq(shimmed(ARGV("qstat", "-j", *id))->status, 0);
    pid_t pid = running_proxy();
    write_text(flag, "");
    cr_assert_eq(shimmed(ARGV("qhold", "2"))->status, 0);
    for (; *calls; calls++)
        expect_output(ran_output(checksums(AROUND_SHIMS, *calls)),
                      ran_output(checksums(THROUGH_SHIMS, *calls)), *calls);
    cr_expect_eq(proxy_pid(), pid, "the proxy died");
    expect_memory_within(USUAL_MEMORY);
}

#define LINES                                                                                                \
    "yes 'env_list:                   PATH=/opt/apps/samtools/1.17/bin:/usr/local/bin:/usr/bin:/bin'"

Test(oversize, one_line)
{
    expect_same_bytes("cat /dev/zero", 10 * LIMIT_RECORD_BYTES, "", ARGV("qstat -j 2", "qstat"));
}

Test(oversize, one_record)
{
    expect_same_bytes(LINES, 10 * LIMIT_RECORD_BYTES, "", ARGV("qstat -j 2", "qstat"));
}

Test(oversize, errors)
{
    expect_same_bytes(LINES, 5 * LIMIT_ERROR_BYTES, ">&2", ARGV("qstat -j 2", "qstat"));
}

Test(gigabytes, of_output)
{
    expect_same_bytes(LINES, LIMIT_OUTPUT_BYTES + 10 * MIB, "", ARGV("qstat"));
    cr_expect(file_has(session_path("run/proxy.log"), "past the limit"));
}

Test(gigabytes, of_waiting_callers)
{
    enum { VALUE_BYTES = 100 * KIB, VALUES = LIMIT_REQUEST_BYTES / VALUE_BYTES - 1 };
    enum { ROOM = LIMIT_WAITING_BYTES / VALUE_BYTES / VALUES, CALLERS = 2 * ROOM };
    /* The kernel lets an environment take a quarter of the stack's limit. */
    if (!set_soft_limit(RLIMIT_STACK, 8 * LIMIT_REQUEST_BYTES))
        cr_skip_test("the stack's hard limit allows no such call");
    shimmed(ARGV("qhost"));
    pid_t pid = running_proxy();
    standin(ARGV("set", "hang=1"));
    for (int i = 0; i < VALUES; i++)
        session_set(formatted("BALLAST%d=%*s", i, VALUE_BYTES, ""));
    static Process callers[CALLERS];
    /* One by one until the proxy is full, and then all at once. */
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat")));
        WAIT_UNTIL(i >= ROOM || (size_t)memory_kib(pid, "VmRSS:") * KIB > (i + 1) * VALUES * VALUE_BYTES);
    }
    cr_expect_geq(proxy_counter("calls", "total"), ROOM - 2);
    clock_sleep(3 * SECOND); /* for the others to press in */
    standin(ARGV("set", "hang=0"));
    const Ran *expected = real(ARGV("qstat"));
    for (size_t i = 0; i < CALLERS; i++) {
        Ran ran = process_finish(&callers[i], PATIENCE);
        expect_output(ran_output(expected), ran_output(&ran), "qstat");
    }
    cr_expect_eq(proxy_pid(), pid, "the proxy died");
    expect_memory_within(LIMIT_WAITING_BYTES + 2 * USUAL_MEMORY);
}
