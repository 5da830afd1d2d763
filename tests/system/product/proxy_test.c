/* The proxy as a process: how it starts, what it keeps, and how it treats callers that wait. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(proxy, .init = on_grid_engine, .fini = session_end);

static const char *link_of(pid_t pid, const char *name)
{
    static char target[256];
    memset(target, 0, sizeof target);
    cr_assert_gt(readlink(formatted("/proc/%d/%s", (int)pid, name), target, sizeof target - 1), 0);
    return target;
}

/* ssh returns only once nobody holds the session's descriptors, whatever their numbers. */
Test(proxy, inherits_no_descriptor_session_or_directory)
{
    int ends[2];
    cr_assert_eq(pipe2(ends, O_CLOEXEC), 0);
    const int copies[] = {fcntl(ends[1], F_DUPFD, 3), fcntl(ends[1], F_DUPFD, 900)};
    cr_assert(ran_printed(shimmed(ARGV("sh", "-c", "cd \"$HOME\" && x=$(qstat) && echo \"$x\"")), "g1"));
    close(copies[0]);
    close(copies[1]);
    close(ends[1]);
    cr_expect_eq(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 0), 1, "the pipe is still held");
    pid_t pid = proxy_pid();
    cr_assert_neq(pid, 0);
    cr_expect_neq(getsid(pid), getsid(0));
    cr_expect_str_eq(link_of(pid, "cwd"), "/");
    for (const char *const *name = ARGV("fd/0", "fd/1", "fd/2"); *name; name++)
        cr_expect_str_eq(link_of(pid, *name), "/dev/null");
}

Test(proxy, starts_for_a_caller_with_closed_streams)
{
    shimmed(ARGV("sh", "-c", "qstat <&- >&- 2>&-"));
    expect_real_answer(ARGV("qstat"));
    cr_expect_neq(proxy_pid(), 0);
}

Test(proxy, keeps_its_files_private_and_the_environment_off_the_disk)
{
    session_set("API_KEY=tellnobody");
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    struct stat status;
    cr_assert_eq(stat(session.runtime, &status), 0);
    cr_expect_eq(status.st_mode & 0777, 0700);
    glob_t files;
    cr_assert_eq(glob(session_path("run/*"), 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        cr_expect_not(file_has(files.gl_pathv[i], "tellnobody"), "%s holds a variable", files.gl_pathv[i]);
}

Test(proxy, one_starts_and_one_query_runs_for_a_crowd)
{
    enum { CALLERS = 40 };
    /* Root's shims first ask whether they are cached. Forty sanitized helpers at once could time out. */
    shimmed(ARGV("qdel", "999"));
    standin(ARGV("set", "slow=0.3"));
    Process callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        callers[i] = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat")));
    for (size_t i = 0; i < CALLERS; i++) {
        Ran ran = process_finish(&callers[i], PATIENCE);
        cr_expect(ran.status == 0 && ran_printed(&ran, "g5") && !ran.err.size);
    }
    cr_expect_eq(real_commands_like("qstat\n"), 1);
    cr_expect_eq(proxy_counter("calls", "total"), CALLERS);
}

Test(proxy, a_caller_outlives_its_death)
{
    standin(ARGV("set", "hang=1"));
    Process caller = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat")));
    WAIT_UNTIL(real_commands_like("qstat\n") == 1);
    cr_assert(proxy_kill());
    standin(ARGV("set", "hang=0"));
    Ran ran = process_finish(&caller, PATIENCE);
    expect_output(ran_output(real(ARGV("qstat"))), ran_output(&ran), "qstat");
}

Test(proxy, an_outage_with_no_answer_in_store_gives_the_real_error)
{
    lift_budget();
    standin(ARGV("set", "outage=1"));
    expect_real_answer(ARGV("qstat"));
    expect_real_answer(ARGV("qstat", "-xml", "-j", "1"));
    standin(ARGV("set", "outage=0"));
    expect_real_answer(ARGV("qstat"));
    expect_real_answer(ARGV("qstat", "-xml", "-j", "1"));
}

Test(proxy, an_answer_past_max_stale_is_not_served)
{
    session_set("QSHIELD_INTERVAL=1s");
    session_set("QSHIELD_MAX_STALE=1s");
    shimmed(ARGV("qstat"));
    standin(ARGV("set", "outage=1"));
    clock_sleep(1500 * MILLISECOND);
    expect_real_answer(ARGV("qstat"));
}

Test(proxy, an_empty_budget_delays_and_never_refuses)
{
    session_set("QSHIELD_RATE=120");
    session_set("QSHIELD_BURST=2");
    Moment began = clock_now();
    for (int i = 0; i < 6; i++)
        cr_expect_eq(shimmed(ARGV("qstat", "-u", formatted("user%d", i)))->status, 0);
    cr_expect_eq(real_commands_like("qstat -u"), 6);
    cr_expect_geq(clock_now() - began, 2 * SECOND, "4 commands past the burst take 2 s at this rate");
}

Test(proxy, a_caller_that_hung_up_spends_nothing)
{
    session_set("QSHIELD_RATE=0.1");
    session_set("QSHIELD_BURST=1");
    shimmed(ARGV("qstat"));
    Process caller = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat", "-u", "other")));
    WAIT_UNTIL(proxy_counter("calls", "total") == 2);
    kill(caller.pid, SIGKILL);
    process_finish(&caller, PATIENCE);
    WAIT_UNTIL(proxy_counter("calls", "abandoned") == 1);
    shimmed(ARGV("qsub", "-h", "true"));
    /* The submit has earned one token, and a command that stayed in the queue would have it first. */
    cr_expect_eq(shimmed(ARGV("qstat", "-u", "third"))->status, 0);
    cr_expect_eq(real_commands_like("qstat -u third"), 1);
    cr_expect_eq(proxy_counter("calls", "abandoned"), 1);
    cr_expect_eq(real_commands_like("qstat -u other"), 0);
}

Test(proxy, a_slow_refresh_is_logged)
{
    session_set("QSHIELD_INTERVAL=1s");
    warm_up(ARGV("qstat", "-j", "{id}"));
    standin(ARGV("set", "slow=1.2"));
    const char *log = session_path("run/proxy.log");
    WAIT_UNTIL((shimmed(ARGV("qstat", "-j", "1")), file_has(log, "slow")));
    cr_expect(file_has(log, "scheduler") && file_has(log, "cutting") && file_has(log, "storing"));
}

Test(proxy, runs_no_query_while_nobody_asks)
{
    session_set("QSHIELD_INTERVAL=1s");
    shimmed(ARGV("qstat"));
    shimmed(ARGV("qstat", "-j", "1"));
    size_t before = real_status_commands();
    clock_sleep(2500 * MILLISECOND);
    cr_expect_eq(real_status_commands(), before, "%s", real_commands_text());
}

Test(proxy, reads_accounting_with_an_empty_budget)
{
    standin(ARGV("generate", "3", "done"));
    session_set("QSHIELD_RATE=0.1");
    session_set("QSHIELD_BURST=1");
    shimmed(ARGV("qstat"));
    for (const char *const *id = ARGV("6", "7", "8", "9"); *id; id++)
        expect_real_answer(ARGV("qacct", "-j", *id));
}

/* What `qstat` writes to a terminal under these redirections, in which $0 is that terminal. */
static const char *on_terminal(const char *redirections)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const Ran *ran = shimmed(ARGV("sh", "-c", formatted("qstat %s", redirections), ptsname(terminal)));
    cr_expect(ran->status == 0 && !ran->err.size, "%s", buffer_text(&ran->err));
    Buffer shown = {0};
    read_all(terminal, MIB, &shown); /* ends in EIO, as the other side is closed */
    close(terminal);
    return buffer_text(&shown);
}

Test(proxy, only_a_terminal_is_told_that_an_answer_is_overdue)
{
    session_set("QSHIELD_INTERVAL=1s");
    const char *fresh = on_terminal(">$0 2>$0");
    expect_text(fresh, "g5");
    cr_expect_null(strstr(fresh, "qshield"), "%s", fresh);
    shimmed(ARGV("qstat"));
    standin(ARGV("set", "outage=1"));
    const char *shown = "";
    WAIT_UNTIL(strstr(shown = on_terminal(">$0 2>$0"), "qshield"));
    expect_text(shown, "g5");
    expect_text(shown, " s old");
    cr_expect_str_eq(on_terminal(">$0"), fresh);
    cr_expect_str_empty(on_terminal("2>$0"));
}

Test(proxy, a_person_who_waits_is_told_why)
{
    session_set("QSHIELD_PASS_RATE=10");
    session_set("QSHIELD_PASS_BURST=1");
    const char *shown = "";
    for (int i = 0; i < 5 && !strstr(shown, "qshield"); i++)
        shown = on_terminal(formatted("-q queue%d >$0 2>$0", i));
    expect_text(shown, "qshield: this call waits for your pass_rate of 10 a minute");
    expect_text(shown, "g5");
    cr_expect_null(strstr(strstr(shown, "qshield") + 1, "qshield"), "%s", shown);
    expect_text(all_output(ARGV("qshield", "status")), "calls wait for pass_rate");
    expect_text(all_output(ARGV("qshield", "doctor")), "most real commands come from product");
}

Test(proxy, status_and_doctor_tell_of_an_outage_while_it_lasts)
{
    standin(ARGV("set", "outage=1"));
    shimmed(ARGV("qstat"));
    expect_text(all_output(ARGV("qshield", "status")), "the scheduler has not answered qstat");
    cr_expect_eq(shimmed(ARGV("qshield", "doctor"))->status, 1);
    standin(ARGV("set", "outage=0"));
    WAIT_UNTIL((shimmed(ARGV("qstat")), !strstr(all_output(ARGV("qshield", "doctor")), "has not answered")));

    standin(ARGV("set", "hang=1"));
    Process caller = process_start(launch_by(THROUGH_SHIMS, ARGV("qhost")));
    WAIT_UNTIL(strstr(all_output(ARGV("qshield", "doctor")), "has not answered qhost"));
    standin(ARGV("set", "hang=0"));
    cr_expect_eq(process_finish(&caller, PATIENCE).status, 0);
}

Test(proxy, a_call_that_fails_waits_only_once)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qsub", "-h", "true"));
    standin(ARGV("set", "outage=1"));
    const char *const *const calls[] = {ARGV("qstat"), ARGV("qstat", "-j", "6")};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        size_t before = real_status_commands();
        const Ran *ran = shimmed(calls[i]);
        cr_expect_eq(real_status_commands(), before + 1, "%s", real_commands_text());
        expect_output(ran_output(real(calls[i])), ran_output(ran), "qstat");
    }
}

Test(proxy, status_names_the_calling_programs_with_or_without_a_proxy)
{
    if (geteuid() == 0) {
        session_end();
        on_grid_engine_in_own_tmp();
    }
    for (int i = 0; i < 3; i++)
        shimmed(ARGV("/usr/bin/xargs", "qstat"));
    for (int stops = 0; stops < 2; stops++) {
        const char *row = strstr(all_output(ARGV("qshield", "status")), "\nxargs ");
        cr_assert(row);
        cr_expect_geq(strtoul(row + strlen("\nxargs "), NULL, 10), 3);
        shimmed(ARGV("qshield", "stop"));
    }
}

Test(proxy, a_submit_on_another_host_is_in_the_next_listing)
{
    session_set(formatted("QSHIELD_SHARED_DIR=%s", session_path("shared")));
    const char *other_host = formatted("QSHIELD_DIR=%s", session_path("elsewhere"));
    for (int i = 0; i < 3; i++) {
        shimmed(ARGV("qstat"));
        size_t before = real_status_commands();
        shimmed(ARGV("qstat"));
        cr_expect_eq(real_status_commands(), before);
        shimmed(ARGV("env", other_host, "qsub", "-h", "-N", formatted("far%d", i), "true"));
        cr_expect(ran_printed(shimmed(ARGV("qstat")), formatted("far%d", i)));
    }
}
