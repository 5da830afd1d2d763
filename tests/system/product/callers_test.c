/* Who is not cached: hooks, root, a job that asks about itself, and whoever turns the cache off. */
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

TestSuite(callers, .init = on_grid_engine, .fini = session_end);
TestSuite(root, .init = on_grid_engine_in_own_tmp, .fini = session_end);

/* How many real listings three calls cost. */
static size_t cost_of_three(const char *const *argv)
{
    size_t before = real_commands_like("qstat\n");
    for (int i = 0; i < 3; i++)
        cr_expect(ran_printed(shimmed(argv), "g1"));
    return real_commands_like("qstat\n") - before;
}

Test(root, is_cached_only_if_it_asks)
{
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qstat")), 3);
    cr_expect_neq(access(session.runtime, F_OK), 0);
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qshield", "run", "qstat")), 1);
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qstat")), 3);
    cr_expect_eq(cost_of_three(ARGV("env", "QSHIELD_CACHE=no", "qshield", "run", "qstat")), 3);
    expect_text(all_output(ARGV("env", "-u", "QSHIELD_CACHE", "qshield", "doctor")), "root is not cached");
    write_text(session_path(".config/qshield/config"), "cache = yes\n");
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qstat")), 0);
}

Test(root, a_submit_that_did_not_ask_is_seen_by_one_that_did)
{
    shimmed(ARGV("qstat"));
    shimmed(ARGV("env", "-u", "QSHIELD_CACHE", "qsub", "-h", "-N", "fresh", "true"));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
}

Test(root, takes_nothing_from_the_environment_that_sudo_kept)
{
    write_text(session_path(".config/qshield/config"), "cache = yes\ninterval = 1h\n");
    session_set("SUDO_UID=1000");
    session_set("QSHIELD_SHARED_DIR=none");
    cr_expect_eq(cost_of_three(ARGV("qstat")), 3);
    cr_expect_eq(cost_of_three(ARGV("qshield", "run", "qstat")), 1);
    cr_expect_eq(access("/tmp/qshield-0/proxy.sock", F_OK), 0);
    cr_expect_neq(access(session.runtime, F_OK), 0);
    expect_text(all_output(ARGV("qshield", "doctor")), "came with sudo");
    shimmed(ARGV("qshield", "stop"));
}

Test(callers, a_hook_gets_the_real_command_and_a_task_does_not)
{
    replace_real_command("squeue", "case $1 in -V | --version) echo slurm 22.05.8 ;; *) echo $PPID ;; esac");
    add_shims_of("slurm");
    const char *parent = formatted("%d\n", (int)getpid());
    for (const char *const *hook = ARGV("prolog_slurmd", "epilog_slurmd", "prolog_slurmctld", "epilog_task");
         *hook; hook++)
        cr_expect_str_eq(all_output(ARGV("env", formatted("SLURM_SCRIPT_CONTEXT=%s", *hook), "squeue")),
                         parent);
    cr_expect_eq(proxy_pid(), 0);
    shimmed(ARGV("env", "SLURM_SCRIPT_CONTEXT=prolog_task", "squeue"));
    cr_expect_neq(proxy_pid(), 0);
}

Test(callers, a_one_off_call_in_a_job_starts_no_proxy_and_a_workflow_does)
{
    session_set("JOB_ID=77");
    cr_expect_eq(cost_of_three(ARGV("qstat")), 3);
    cr_expect_eq(proxy_pid(), 0);
    cr_expect_eq(cost_of_three(ARGV("qstat")), 1);
    cr_expect_eq(cost_of_three(ARGV("qstat")), 0);
}

Test(callers, a_job_gets_no_answer_from_before_its_start)
{
    standin(ARGV("set", "queue_time=-1"));
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    real(ARGV("qdel", "2"));
    session_set("JOB_ID=2");
    expect_real_answer(ARGV("qstat", "-j", "2"));
    expect_real_answer(ARGV("qstat"));
    real(ARGV("qdel", "3"));
    session_set("JOB_ID=3");
    expect_real_answer(ARGV("qstat"));
    expect_real_answer(ARGV("qstat", "-j", "3"));
}

Test(callers, no_budget_delays_the_first_call_of_a_job_about_itself)
{
    session_set("QSHIELD_RATE=0.001");
    session_set("QSHIELD_BURST=1");
    for (int task = 1; task <= 4; task++) {
        session_set("JOB_ID=4");
        session_set(formatted("SGE_TASK_ID=%d", task));
        cr_assert(ran_printed(shimmed(ARGV("qstat", "-j", "4")), "g4"));
    }
    cr_expect_eq(real_commands_like("qstat -j 4"), 4);
    cr_expect_eq(proxy_pid(), 0);
}

Test(callers, cache_no_runs_the_real_command_and_starts_no_proxy)
{
    cr_expect_eq(cost_of_three(ARGV("env", "QSHIELD_CACHE=no", "qstat")), 3);
    write_text(session_path(".config/qshield/config"), "cache = no\n");
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qstat")), 3);
    cr_expect_eq(proxy_pid(), 0);
    write_text(session_path(".config/qshield/config"), "cache = yes\n");
    cr_expect_eq(cost_of_three(ARGV("env", "-u", "QSHIELD_CACHE", "qstat")), 1);
}

Test(callers, what_a_bypass_has_shown_is_not_taken_back)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    real(ARGV("qdel", "2"));
    cr_assert_eq(shimmed(ARGV("env", "QSHIELD_BYPASS=1", "qstat", "-j", "2"))->status, 1);
    cr_expect_eq(shimmed(ARGV("qstat", "-j", "2"))->status, 1);
    real(ARGV("qdel", "3"));
    cr_assert_not(ran_printed(shimmed(ARGV("env", "QSHIELD_BYPASS=1", "qstat")), "g3"));
    cr_expect_not(ran_printed(shimmed(ARGV("qstat")), "g3"));
}

Test(callers, help_and_version_need_no_proxy_and_leave_no_mark)
{
    expect_real_answer(ARGV("qstat", "--help"));
    expect_real_answer(ARGV("qhost", "-help"));
    expect_real_answer(ARGV("qdel", "--version"));
    cr_expect_neq(access(session.runtime, F_OK), 0);
}

Test(callers, a_login_runs_no_command_of_the_scheduler)
{
    const char *ran = session_path("ran");
    replace_real_command("squeue", formatted("echo >%s", ran));
    const Ran *login = real(ARGV(formatted("%s/bin/qshield", product_tree()), "env"));
    cr_expect(ran_printed(login, "/shims/sge:") && ran_printed(login, "/shims/slurm:"));
    cr_expect_not(ran_printed(login, "/shims/pbs") || ran_printed(login, "/shims/torque"));
    cr_expect_eq(real_status_commands(), 0);
    cr_expect_neq(access(ran, F_OK), 0);
}

/* What a call that has to wait writes first to its terminal. */
static void expect_notice(const char *setting)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(terminal >= 0 && unlockpt(terminal) == 0);
    const char *script = "exec qstat -u other >$0 2>&1";
    Process call =
        process_start(launch_by(THROUGH_SHIMS, ARGV("env", setting, "sh", "-c", script, ptsname(terminal))));
    char text[256] = "";
    WAIT_UNTIL(poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, 0) == 1 &&
               read(terminal, text, sizeof text - 1) > 0);
    cr_expect(strncmp(text, "qshield: ", strlen("qshield: ")) == 0 && strstr(text, "rate"), "%s", text);
    kill(call.pid, SIGINT);
    cr_expect_eq(process_finish(&call, PATIENCE).signal, SIGINT);
    close(terminal);
}

Test(callers, a_person_who_waits_is_told_why)
{
    session_set("QSHIELD_PASS_RATE=0.01");
    session_set("QSHIELD_PASS_BURST=1");
    shimmed(ARGV("env", "JOB_ID=77", "qstat"));
    expect_notice("JOB_ID=77"); /* with no proxy */
    expect_notice("JOB_ID=");
    cr_expect_eq(real_commands_like("qstat -u"), 0);
}
