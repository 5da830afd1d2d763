/* What the proxy holds and waits for stays bounded: threads, files that hang, and answers on the disk. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <unistd.h>

TestSuite(resources, .init = on_grid_engine, .fini = session_end);

/* Until the descriptor is closed, anybody's open() of the file blocks, as on a server that is down. */
static int make_opening_hang(const char *path)
{
    signal(SIGIO, SIG_IGN);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    cr_assert_geq(fd, 0, "%s", path);
    if (fcntl(fd, F_SETLEASE, F_WRLCK) != 0)
        cr_skip_test("this file system has no leases");
    return fd;
}

static bool is_being_opened(int lease)
{
    return fcntl(lease, F_GETLEASE) != F_WRLCK;
}

Test(resources, an_accounting_file_that_hangs_holds_up_no_other_call)
{
    shimmed(ARGV("qstat"));
    shimmed(ARGV("qsub", "true"));
    cr_assert_eq(real(ARGV("qacct", "-j", "6"))->status, 0);
    int lease = make_opening_hang(session_path("cluster/default/common/accounting"));
    cr_expect_eq(shimmed(ARGV("qstat"))->status, 0);
    WAIT_UNTIL(is_being_opened(lease));
    cr_expect_eq(shimmed(ARGV("qhost"))->status, 0);
    cr_expect_eq(fcntl(lease, F_GETLEASE), F_RDLCK, "the calls waited until the kernel broke the lease");
    close(lease);
}

Test(resources, a_settings_file_that_hangs_holds_up_no_call)
{
    const char *config = session_path(".config/qshield/config");
    session_set(formatted("XDG_CONFIG_HOME=%s", session_path(".config")));
    write_text(config, "keep_ended = 1h\n");
    shimmed(ARGV("qstat"));
    write_text(session_path("edited"), "keep_ended = 2h\n");
    int lease = make_opening_hang(session_path("edited"));
    cr_assert_eq(rename(session_path("edited"), config), 0);
    WAIT_UNTIL(shimmed(ARGV("qstat"))->status == 0 && is_being_opened(lease));
    cr_expect_eq(shimmed(ARGV("qhost"))->status, 0);
    cr_expect_eq(fcntl(lease, F_GETLEASE), F_RDLCK, "the calls waited until the kernel broke the lease");
    close(lease);
}

static size_t threads_of(pid_t pid)
{
    glob_t tasks;
    cr_assert_eq(glob(formatted("/proc/%d/task/*", (int)pid), 0, NULL, &tasks), 0);
    size_t count = tasks.gl_pathc;
    globfree(&tasks);
    return count;
}

Test(resources, many_who_wait_share_a_few_threads)
{
    enum { WAITERS = 100, MOST_THREADS = 20 };
    shimmed(ARGV("qstat"));
    pid_t pid = proxy_pid();
    Process waiters[WAITERS];
    for (size_t i = 0; i < WAITERS; i++)
        waiters[i] = process_start(launch_by(THROUGH_SHIMS, ARGV("qshield", "wait", "1")));
    size_t most = 0;
    for (size_t i = 0; i < WAITERS; i++) {
        shimmed(ARGV("qshield", "refresh"));
        most = (size_t)later_of((Moment)most, (Moment)threads_of(pid));
        kill(waiters[i].pid, SIGKILL);
        process_finish(&waiters[i], PATIENCE);
    }
    cr_expect_leq(most, MOST_THREADS);
}

static bool runtime_holds(const char *text)
{
    glob_t files;
    cr_assert_eq(glob(session_path("run/*"), 0, NULL, &files), 0);
    bool holds = false;
    for (size_t i = 0; i < files.gl_pathc; i++)
        holds |= file_has(files.gl_pathv[i], text);
    globfree(&files);
    return holds;
}

Test(resources, a_proxy_that_leaves_for_idleness_leaves_no_jobs_environment)
{
    session_set("QSHIELD_IDLE_EXIT=3s");
    shimmed(ARGV("qsub", "-h", "-v", "API_KEY=tellnobody", "true"));
    WAIT_UNTIL((warm_up(ARGV("qstat", "-j", "{id}")), shimmed(ARGV("qstat", "-j", "6")),
                shimmed(ARGV("qstat", "-xml", "-j", "6")), runtime_holds("tellnobody")));
    WAIT_UNTIL(proxy_pid() == 0 && !runtime_holds("tellnobody"));
}
