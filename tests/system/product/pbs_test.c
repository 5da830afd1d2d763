/* PBS through the whole product: a real server's recorded answers, and the load on the stand-in. */
#include "common/memory.h"
#include "tests/system/product/product.h"

TestSuite(pbs_replay, .fini = session_end);
TestSuite(pbs_load, .init = on_pbs, .fini = session_end);

/* JSON holds the time of the call, and a repeated call may have been recorded with another answer. */
static bool is_replayable(const Recording *recording, const Recorded *call)
{
    return recording_find(recording, "user1", words_list(&call->argv)) == call &&
           !bytes_has(call->output.out, "\"timestamp\"") && call->output.status >= 0;
}

static void replay(const char *name)
{
    Recording recording = recording_load(name);
    standin_session_begin("pbs", formatted("tests/recordings/%s", name));
    lift_budget();
    for (const Recorded *call = recording.calls; call < recording.calls + recording.count; call++)
        if (is_replayable(&recording, call))
            expect_output(call->output, ran_output(shimmed(words_list(&call->argv))), call->label);
    recording_release(&recording);
}

Test(pbs_replay, jobs_in_every_state)
{
    replay("pbs/mixed.jsonl");
    cr_expect_gt(proxy_counter("calls", "hit"), 0, "no call was sliced");
}

Test(pbs_replay, arrays)
{
    replay("pbs/arrays.jsonl");
}

Test(pbs_load, a_sweep_of_1000_jobs_takes_few_joined_requests)
{
    enum { JOBS = 1000 };
    /* So that the count does not depend on how long the sweep takes. */
    session_set("QSHIELD_WATCH=none");
    standin(ARGV("generate", formatted("%d", JOBS), "held"));
    for (size_t number = 1; number <= JOBS; number++)
        cr_assert(ran_printed(shimmed(ARGV("qstat", "-x", "-f", formatted("%zu.node1", number))),
                              formatted("Job_Name = g%zu\n", number)));
    cr_expect_leq(real_status_commands(), 10, "%s", real_commands_text());
    cr_expect_gt(real_commands_like("qstat -E"), 0, "%s", real_commands_text());
}
