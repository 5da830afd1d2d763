/* A real command may be a script that calls other scheduler commands, and so reaches the shims again. */
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(wrappers, .init = on_grid_engine, .fini = session_end);

static void keep_budget_scarce(void)
{
    session_set("QSHIELD_RATE=600");
    session_set("QSHIELD_BURST=1");
}

Test(wrappers, a_query_that_calls_a_shim_does_not_wait_for_itself)
{
    keep_budget_scarce();
    wrap_real_command("qstat", "qhost >/dev/null && exec \"$real\" \"$@\"");
    warm_up(ARGV("qstat", "-j", "{id}"));
    expect_real_answer(ARGV("qstat", "-j", "2,3"));
    expect_real_answer(ARGV("qstat"));
}

Test(wrappers, a_submit_that_calls_a_shim_runs_once_and_is_seen)
{
    wrap_real_command("qsub", "qstat >/dev/null && exec \"$real\" \"$@\"");
    cr_expect_eq(shimmed(ARGV("qsub", "-h", "-N", "fresh", "true"))->status, 0);
    cr_expect_eq(real_commands_like("qsub"), 1);
    cr_expect(ran_printed(shimmed(ARGV("qstat")), "fresh"));
}

Test(wrappers, trust_and_answers_end_when_the_real_command_is_replaced)
{
    lift_budget();
    warm_up(ARGV("qstat", "-j", "{id}"));
    shimmed(ARGV("qstat"));
    wrap_real_command("qstat",
                      "[ \"$1\" = --version ] || echo 'Maintenance on Friday'; exec \"$real\" \"$@\"");
    expect_real_answer(ARGV("qstat"));
    for (const char *const *id = ARGV("1", "2", "3", "4,5"); *id; id++)
        expect_real_answer(ARGV("qstat", "-j", *id));
}

/* Slurm ships a `qstat` that prints like Torque's, from what Slurm's own commands tell it. */
Test(wrappers, slurms_qstat_is_not_taken_for_pbs_and_may_call_a_shim)
{
    must_run(ARGV("rm", session_path("cluster/bin/qhost"), session_path("cluster/bin/qacct")));
    keep_budget_scarce();
    const char *slurm = "case $1 in -V | --version) echo slurm-wlm 22.05.8 ;; *) echo 7 ;; esac";
    replace_real_command("squeue", slurm);
    replace_real_command("sinfo", slurm);
    replace_real_command("qstat",
                         "id=$(squeue -h --me -o %i) || exit\n"
                         "case $1 in -*) echo \"Unknown option: $1\" >&2; exit 2 ;; esac\n"
                         "echo 'Job id              Name             Username        Time Use S Queue'\n"
                         "echo '------------------- ---------------- --------------- -------- - -----'\n"
                         "echo \"$id                   work             user1           00:00:00 Q main\"");
    const char *qshield = formatted("%s/bin/qshield", product_tree());
    const Ran *chosen = real(ARGV(qshield, "run", "--", "sh", "-c", "command -v squeue; command -v qstat"));
    expect_text(buffer_text(&chosen->out), "/shims/slurm/squeue\n");
    expect_text(buffer_text(&chosen->out), "/cluster/bin/qstat\n");

    /* An admin may still put a qstat shim in front of it. */
    Words *environment = &session.environments[THROUGH_SHIMS];
    environment_set(environment, formatted("PATH=%s/libexec/qshield/shims/slurm:%s", product_tree(),
                                           environment_get(words_list(environment), "PATH")));
    for (int pass = 0; pass < 2; pass++) {
        expect_real_answer(ARGV("qstat"));
        expect_real_answer(ARGV("qstat", "7"));
        expect_real_answer(ARGV("qstat", "-f", "7"));
    }
}
