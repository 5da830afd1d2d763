/* The proxy and its callers are killed, stopped or rude. */
#include "tests/stress/scenario.h"

#include <signal.h>
#include <stdio.h>

TestSuite(processes, .init = scenario_prepare, .fini = session_end);

Test(processes, proxy_killed)
{
    size_t kills = number_from_environment("STRESS_KILLS", 1000);
    scenario_begin();
    for (size_t killed = 0; killed < kills;) {
        running_proxy();
        /* Mostly while it starts, and now and then when it is warm. */
        pause_up_to(random_one_in(&scenario.random, 20) ? SECOND : 30 * MILLISECOND);
        killed += proxy_kill();
    }
    fprintf(stderr, "proxy_killed: %zu kills\n", kills);
    scenario_judge();
}

Test(processes, proxy_stopped)
{
    scenario_begin();
    do {
        pid_t pid = running_proxy();
        kill(pid, SIGSTOP);
        pause_up_to(2500 * MILLISECOND);
        kill(pid, SIGCONT);
        pause_up_to(SECOND);
    } while (scenario_goes_on());
    scenario_judge();
}

Test(processes, a_proxy_that_stays_stopped_holds_up_nobody)
{
    scenario_begin();
    pid_t pid = running_proxy();
    kill(pid, SIGSTOP);
    const Ran *ran = shimmed(ARGV("qstat", "-j", "7"));
    kill(pid, SIGCONT);
    cr_expect(ran->status == 0 && ran_printed(ran, "g7\n"));
    scenario_judge();
}

Test(processes, callers_killed_while_waiting)
{
    standin(ARGV("set", "slow=0.1"));
    scenario_begin();
    do {
        const char *const *const calls[] = {ARGV("qstat"), ARGV("qstat", "-j", "9"),
                                            ARGV("qstat", "-xml", "-j", "8")};
        Process caller = process_start(launch_by(THROUGH_SHIMS, RANDOM_OF(&scenario.random, calls)));
        pause_up_to(60 * MILLISECOND);
        kill(caller.pid, SIGKILL);
        Ran ran = process_finish(&caller, PATIENCE);
        cr_expect_not(ran.timed_out);
        ran_release(&ran);
    } while (scenario_goes_on());
    scenario_judge();
}

/* The answer is larger than a pipe holds. */
Test(processes, readers_that_close_their_pipe_or_never_read)
{
    scenario.allowances.ends_are_final = true;
    scenario_begin();
    Process deaf[5];
    for (size_t i = 0; i < COUNT_OF(deaf); i++)
        deaf[i] = process_start(launch_by(THROUGH_SHIMS, ARGV("qstat", "-j", "*")));
    do {
        const Ran *ran = shimmed(ARGV("sh", "-c", "qstat -j '*' | head -n 1"));
        cr_assert(ran->status == 0 && ran->out.size == 63 && !ran->err.size, "%s", buffer_text(&ran->err));
        pause_up_to(200 * MILLISECOND);
    } while (scenario_goes_on());
    for (size_t i = 0; i < COUNT_OF(deaf); i++) {
        Ran ran = process_finish(&deaf[i], PATIENCE);
        cr_expect(ran.status == 0 && ran_printed(&ran, "g1\n") && ran_printed(&ran, "g100\n"));
    }
    scenario_judge();
}
