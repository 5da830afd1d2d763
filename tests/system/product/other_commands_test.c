/* Commands that are only rows of commands.def, and those that repeat by themselves. */
#include "common/memory.h"
#include "common/runtime.h"
#include "tests/system/product/product.h"

#include <signal.h>

TestSuite(other_commands, .init = on_grid_engine, .fini = session_end);

static void make_logged_command(const char *name, const char *body)
{
    replace_real_command(name, formatted("echo %s \"$@\" >>%s\n%s", name, session.log, body));
}

Test(other_commands, reading_forms_are_cached_and_changing_ones_expire_them)
{
    const char *queues = session_path("queues");
    write_text(queues, "all.q\n");
    make_logged_command("qconf",
                        formatted("case $1 in -s*) cat %s ;; *) echo $2 >>%s ;; esac", queues, queues));
    for (int i = 0; i < 3; i++)
        cr_expect_str_eq(all_output(ARGV("qconf", "-sql")), "all.q\n");
    cr_expect_eq(real_commands_like("qconf -sql"), 1);
    for (int i = 0; i < 2; i++)
        shimmed(ARGV("qconf", "-aq", "new.q"));
    cr_expect_str_eq(all_output(ARGV("qconf", "-sql")), "all.q\nnew.q\nnew.q\n");
}

Test(other_commands, a_failure_is_never_cached)
{
    const char *script = session_path("script");
    make_logged_command("qquota", formatted(". %s", script));
    int user = 0;
    for (const char *const *failure = ARGV("exit 1", "echo 'error: no rules' >&2", "echo 'error: no rules'");
         *failure; failure++) {
        const char *name = formatted("user%d", user++);
        write_text(script, *failure);
        expect_real_answer(ARGV("qquota", "-u", name));
        write_text(script, "echo fine");
        expect_real_answer(ARGV("qquota", "-u", name));
    }
}

static pid_t pid_in(const char *path)
{
    WAIT_UNTIL(file_has(path, "\n"));
    return (pid_t)strtol(buffer_text(&real(ARGV("cat", path))->out), NULL, 10);
}

Test(other_commands, a_command_that_repeats_is_held_to_the_budget)
{
    session_set("QSHIELD_PASS_RATE=0.01");
    session_set("QSHIELD_PASS_BURST=2");
    const char *pid_file = session_path("pid");
    make_logged_command("squeue", formatted("echo $$ >%s; exec sleep 600", pid_file));
    add_shims_of("slurm");
    Process loop = process_start(launch_by(THROUGH_SHIMS, ARGV("squeue", "-li1")));
    pid_t command = pid_in(pid_file);
    WAIT_UNTIL(process_state(command) == 'T');
    cr_expect_eq(process_state(command), 'T');
    cr_expect_neq(process_state(loop.pid), 'T');
    kill(loop.pid, SIGINT);
    cr_expect_eq(process_finish(&loop, PATIENCE).signal, SIGINT);
    cr_expect_eq(real_commands_like("squeue"), 1);
}
