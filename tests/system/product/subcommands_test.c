#include "common/memory.h"
#include "common/version.h"
#include "tests/system/product/product.h"

#include <signal.h>
#include <unistd.h>

TestSuite(subcommands, .init = on_grid_engine, .fini = session_end);

static const char *qshield(void)
{
    return formatted("%s/bin/qshield", product_tree());
}

Test(subcommands, help_and_version)
{
    const Ran *help = shimmed(ARGV("qshield", "--help"));
    cr_expect_eq(help->status, 0);
    for (const char *const *name = ARGV("run", "env", "status", "doctor", "refresh", "stop", "serve"); *name;
         name++)
        expect_text(buffer_text(&help->out), *name);
    expect_text(all_output(ARGV("qshield", "--version")), QSHIELD_VERSION);
    const Ran *unknown = shimmed(ARGV("qshield", "frobnicate"));
    cr_expect_neq(unknown->status, 0);
    expect_text(buffer_text(&unknown->err), "frobnicate");
}

Test(subcommands, run_shims_only_the_scheduler_that_is_there)
{
    const Ran *ran =
        real(ARGV(qshield(), "run", "--", "sh", "-c", "command -v qstat; command -v squeue; exit 7"));
    expect_text(buffer_text(&ran->out), "/shims/sge/qstat\n");
    cr_expect_not(ran_printed(ran, "squeue"));
    cr_expect_eq(ran->status, 7);
    cr_expect_eq(real(ARGV(qshield(), "run", "--", "no-such-program"))->status, 127);
}

Test(subcommands, env_can_be_evaluated_twice)
{
    const char *script =
        "eval \"$($0 env)\"; once=$PATH; eval \"$($0 env)\"; [ \"$once\" = \"$PATH\" ] && qstat && qstat";
    const Ran *ran = real(ARGV("sh", "-c", script, qshield()));
    cr_expect(ran->status == 0 && ran_printed(ran, "g5"), "%s", buffer_text(&ran->err));
    cr_expect_eq(real_commands_like("qstat\n"), 1);
}

Test(subcommands, status_starts_no_proxy_and_counts_truly)
{
    cr_expect(json_is_false(json_object_get(proxy_status(), "running")));
    cr_expect_eq(proxy_pid(), 0);
    for (int i = 0; i < 3; i++)
        shimmed(ARGV("qstat"));
    cr_expect_eq(json_integer_value(json_object_get(proxy_status(), "pid")), proxy_pid());
    cr_expect_eq(proxy_counter("calls", "total"), 3);
    cr_expect_eq(proxy_counter("calls", "hit"), 2);
    cr_expect_eq(proxy_counter("real_commands", "total"), (int64_t)real_status_commands());
    cr_expect_eq(shimmed(ARGV("qshield", "status"))->status, 0);
}

Test(subcommands, doctor_names_the_scheduler)
{
    const Ran *ran = shimmed(ARGV("qshield", "doctor"));
    cr_expect_eq(ran->status, 0, "%s", buffer_text(&ran->out));
    expect_text(buffer_text(&ran->out), "SGE 8.1.9");
}

Test(subcommands, refresh_shows_what_happened_around_the_shims)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    real(ARGV("qdel", "3"));
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "g3"));
    cr_expect_eq(shimmed(ARGV("qshield", "refresh"))->status, 0);
    expect_real_answer(ARGV("qstat"));
    expect_real_answer(ARGV("qstat", "-j", "3"));
}

Test(subcommands, stop_ends_the_proxy_and_a_restart_buys_no_query)
{
    warm_up(ARGV("qstat", "-j", "{id}"));
    pid_t pid = proxy_pid();
    cr_expect_eq(shimmed(ARGV("qshield", "stop"))->status, 0);
    WAIT_UNTIL(!process_is_alive(pid));
    cr_expect_not(process_is_alive(pid));
    cr_expect_eq(shimmed(ARGV("qshield", "stop"))->status, 0);
    size_t before = real_commands_like("qstat -j");
    cr_expect(ran_printed(shimmed(ARGV("qstat", "-j", "4")), "g4"));
    cr_expect_eq(real_commands_like("qstat -j"), before);
}

Test(subcommands, serve_stays_in_the_foreground_until_signalled)
{
    Process serving = process_start(launch_by(THROUGH_SHIMS, ARGV("qshield", "serve")));
    WAIT_UNTIL(proxy_pid() == serving.pid);
    expect_real_answer(ARGV("qstat"));
    cr_expect_eq(proxy_pid(), serving.pid);
    cr_expect_neq(shimmed(ARGV("qshield", "serve"))->status, 0);
    kill(serving.pid, SIGTERM);
    Ran ran = process_finish(&serving, PATIENCE);
    cr_expect_eq(ran.status, 0, "%s", buffer_text(&ran.err));
}

Test(subcommands, an_idle_proxy_leaves)
{
    write_text(session_path(".config/qshield/config"), "idle_exit = 1s\n");
    session_set("QSHIELD_IDLE_EXIT=1s");
    expect_real_answer(ARGV("qstat"));
    WAIT_UNTIL(!proxy_pid());
    cr_expect_eq(proxy_pid(), 0);
}

Test(subcommands, bypass_runs_the_real_command_each_time)
{
    session_set("QSHIELD_BYPASS=1");
    for (int i = 0; i < 3; i++)
        cr_expect(ran_printed(shimmed(ARGV("qstat")), "g1"));
    cr_expect_eq(real_commands_like("qstat\n"), 3);
}
