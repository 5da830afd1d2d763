/* Past a limit of common/limits.h, a call still gets the real command's answer. */
#include "common/limits.h"
#include "common/memory.h"
#include "tests/system/product/product.h"

#include <sys/resource.h>

TestSuite(limits, .init = on_grid_engine, .fini = session_end);
TestSuite(limits_on_pbs, .init = on_pbs, .fini = session_end);

/* The kernel lets arguments and environment take a quarter of the stack's limit. */
static void allow_long_command_lines(void)
{
    if (!set_soft_limit(RLIMIT_STACK, 8 * LIMIT_REQUEST_BYTES))
        cr_skip_test("the stack's hard limit allows no such call");
}

Test(limits, an_environment_larger_than_a_request)
{
    allow_long_command_lines();
    warm_up(ARGV("qstat", "-j", "{id}"));
    const int value_bytes = 100 * KIB;
    for (size_t i = 0; i <= LIMIT_REQUEST_BYTES / value_bytes; i++)
        session_set(formatted("BALLAST%zu=%*s", i, value_bytes, ""));
    expect_real_answer(ARGV("qstat", "-j", "2"));
}

Test(limits_on_pbs, more_ids_than_a_call_may_have)
{
    allow_long_command_lines();
    lift_budget();
    warm_up(ARGV("qstat", "{id}"));
    Words argv = words_from(ARGV("qstat"));
    for (size_t id = 1; id <= LIMIT_IDS_PER_CALL + 1; id++)
        words_adopt(&argv, formatted("%zu", id));
    const Ran *actual = shimmed(words_list(&argv));
    expect_output(ran_output(real(words_list(&argv))), ran_output(actual), "qstat");
    expect_real_answer(ARGV("qstat", "2"));
}

/* A variable that can change the output makes a view of its own. */
Test(limits, more_views_than_are_kept)
{
    lift_budget();
    for (size_t view = 0; view < LIMIT_VIEWS + 6; view++) {
        session_set(formatted("SGE_LONG_QNAMES=%zu", view + 1));
        for (const char *const *id = ARGV("1", "2"); *id; id++)
            cr_assert(ran_printed(shimmed(ARGV("qstat", "-j", *id)), formatted("g%s\n", *id)));
    }
    cr_expect_leq(json_array_size(json_object_get(proxy_status(), "views")), LIMIT_VIEWS);
    warm_up(ARGV("qstat", "-j", "{id}"));
    expect_real_answer(ARGV("qstat", "-j", "3,9"));
}

Test(limits, an_answer_larger_than_a_slice)
{
    enum { RECORD_BYTES = 1000 };
    lift_budget();
    size_t jobs = LIMIT_SLICE_BYTES / RECORD_BYTES;
    standin(ARGV("generate", formatted("%zu", jobs), "held"));
    warm_up(ARGV("qstat", "-j", "{id}"));
    Buffer ids = {0};
    for (size_t id = 1; id <= jobs; id++)
        buffer_printf(&ids, "%s%zu", id > 1 ? "," : "", id);
    const Ran *expected = real(ARGV("qstat", "-j", ids.data));
    cr_assert_gt(expected->out.size, LIMIT_SLICE_BYTES);
    for (int pass = 0; pass < 2; pass++)
        expect_output(ran_output(expected), ran_output(shimmed(ARGV("qstat", "-j", ids.data))), "qstat -j");
}
