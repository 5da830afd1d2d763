/* Submits and changes run exactly once, at once, and no later answer predates them. */
#include "tests/system/product/product.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

TestSuite(submits, .init = on_grid_engine, .fini = session_end);

/* Returns when the id has arrived, and qsub is still running. */
static Process lingering_submit(void)
{
    standin(ARGV("set", "linger=600"));
    Process submit =
        process_start(launch_by(THROUGH_SHIMS, ARGV("qsub", "-terse", "-h", "-N", "fresh", "true")));
    char id[8] = "";
    cr_assert_eq(poll(&(struct pollfd){.fd = submit.out, .events = POLLIN}, 1, PATIENCE / MILLISECOND), 1);
    cr_assert_eq(read(submit.out, id, sizeof id - 1), 2);
    cr_assert_str_eq(id, "6\n");
    return submit;
}

static Ran signalled(Process *submit, int signal)
{
    kill(submit->pid, signal);
    Ran ran = process_finish(submit, PATIENCE);
    cr_expect_not(ran.timed_out, "the real qsub outlived the shim");
    cr_expect_eq(real_commands_like("qsub"), 1);
    return ran;
}

Test(submits, a_job_is_seen_as_soon_as_its_id_is)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    cr_assert_eq(shimmed(ARGV("qstat", "-j", "6"))->status, 1);
    Process submit = lingering_submit();
    cr_expect(ran_printed(shimmed(ARGV("qstat", "-j", "6")), "fresh"));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
    signalled(&submit, SIGTERM);
}

Test(submits, a_signal_that_qsub_handles_is_passed_on)
{
    Process submit = lingering_submit();
    Ran ran = signalled(&submit, SIGTERM);
    expect_output(output_of("", "qsub: terminated\n", 42), ran_output(&ran), "qsub");
}

Test(submits, the_shim_dies_by_the_signal_that_qsub_died_by)
{
    Process submit = lingering_submit();
    cr_expect_eq(signalled(&submit, SIGINT).signal, SIGINT);
}

Test(submits, a_killed_shim_leaves_no_qsub_and_loses_no_job)
{
    shimmed(ARGV("qstat"));
    Process submit = lingering_submit();
    signalled(&submit, SIGKILL);
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
}

Test(submits, a_failed_submit_is_not_repeated)
{
    standin(ARGV("set", "outage=1"));
    const Ran *ran = shimmed(ARGV("qsub", "true"));
    cr_expect_eq(real_commands_like("qsub"), 1);
    expect_output(ran_output(real(ARGV("qsub", "true"))), ran_output(ran), "qsub");
}

Test(submits, the_script_comes_through_stdin)
{
    expect_text(all_output(ARGV("sh", "-c", "echo exit 3 | qsub -N piped")), "Your job 6 (\"piped\")");
    expect_text(all_output(ARGV("qacct", "-j", "6")), "exit_status  3");
}

Test(submits, a_closed_stdout_costs_no_job)
{
    /* The stand-in would open its own file as stdout. */
    wrap_real_command("qsub", "[ -e /proc/$$/fd/1 ] || exec \"$real\" \"$@\" >/dev/null");
    shimmed(ARGV("qstat"));
    shimmed(ARGV("sh", "-c", "qsub -h -N mute true >&-"));
    cr_expect_eq(real_commands_like("qsub"), 1);
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "mute"));
}

Test(submits, neither_waits_for_a_stopped_proxy_or_an_empty_budget)
{
    session_set("QSHIELD_RATE=0.1");
    session_set("QSHIELD_BURST=1");
    shimmed(ARGV("qstat"));
    pid_t pid = proxy_pid();
    cr_assert(pid && kill(pid, SIGSTOP) == 0);
    cr_expect_eq(shimmed(ARGV("qsub", "-h", "-N", "fresh", "true"))->status, 0);
    cr_expect_eq(shimmed(ARGV("qdel", "2"))->status, 0);
    kill(pid, SIGCONT);
    const Ran *listing = shimmed(ARGV("qstat"));
    cr_expect(ran_printed(listing, "fresh") && !ran_printed(listing, "g2"));
}

Test(submits, a_change_made_while_no_proxy_ran_is_seen)
{
    standin(ARGV("set", "queue_time=-1"));
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    cr_assert(proxy_kill());
    shimmed(ARGV("qrls", "1"));
    shimmed(ARGV("qdel", "2"));
    expect_real_answer(ARGV("qstat", "-j", "1"));
    expect_real_answer(ARGV("qstat", "-j", "2"));
    expect_real_answer(ARGV("qstat"));
}

Test(submits, a_listing_begun_before_the_submit_is_not_used)
{
    shimmed(ARGV("qhost"));
    standin(ARGV("set", "slow=1"));
    Process early = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat")));
    WAIT_UNTIL(real_commands_like("qstat\n") == 1);
    shimmed(ARGV("qsub", "-h", "-N", "fresh", "true"));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
    cr_expect_eq(process_finish(&early, PATIENCE).status, 0);
}

Test(submits, the_absence_of_a_lagging_job_is_soon_forgotten)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    standin(ARGV("set", "lag=600"));
    shimmed(ARGV("qsub", "-h", "-N", "late", "true"));
    cr_assert_eq(shimmed(ARGV("qstat", "-j", "6"))->status, 1);
    cr_assert_not(ran_printed(shimmed(ARGV("qstat")), "late"));
    standin(ARGV("set", "lag=0"));
    clock_sleep(2100 * MILLISECOND);
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "late"));
    cr_expect(ran_printed(shimmed(ARGV("qstat", "-j", "6")), "late"));
}

Test(submits, a_job_submitted_around_the_shims_is_found_by_id_at_once)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    cr_assert_eq(shimmed(ARGV("qstat", "-j", "6"))->status, 1);
    real(ARGV("qsub", "-h", "-N", "around", "true"));
    expect_real_answer(ARGV("qstat", "-j", "6"));
}
