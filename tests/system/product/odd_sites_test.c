/* Sites whose output the dialects do not expect never get a wrong answer, and `doctor` says why. */
#include "tests/support/random.h"
#include "tests/system/product/product.h"

TestSuite(odd_sge, .init = on_grid_engine, .fini = session_end);
TestSuite(odd_pbs, .init = on_pbs, .fini = session_end);

enum { KNOWN_JOBS = 10, CALLS = 30 };

static void add_jobs(void)
{
    shimmed(ARGV("qsub", "-h", "-N", "a_rather_long_name", "true"));
    shimmed(ARGV("qsub", "-h", "-N", "middling", "true"));
    shimmed(ARGV("qsub", "-h", "-N", "x", "true"));
    shimmed(ARGV("qsub", "-N", "fine", "exit", "0"));
    shimmed(ARGV("qsub", "-N", "broken", "exit", "3"));
}

static void compare_random_calls(const Pattern *formats, Random *random)
{
    for (size_t call = 0; call < CALLS; call++) {
        uint64_t numbers[3];
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            numbers[i] = 1 + random_below(random, KNOWN_JOBS + 3);
        for (const Pattern *format = formats; *format; format++) {
            Words argv = pattern_with_numbers(*format, numbers, 1 + random_below(random, COUNT_OF(numbers)));
            expect_real_answer(words_list(&argv));
            words_release(&argv);
        }
    }
}

static void check_site(const char *fault)
{
    const Pattern sge[] = {ARGV("qstat", "-j", "{ids,}"), ARGV("qacct", "-j", "{id}"), NULL};
    const Pattern pbs[] = {ARGV("qstat", "{ids...}"), ARGV("qstat", "-x", "-f", "{ids...}"), NULL};
    lift_budget();
    standin(ARGV("set", fault));
    add_jobs();
    compare_random_calls(strcmp(session.dialect, "sge") == 0 ? sge : pbs,
                         &(Random){number_from_environment("TEST_SEED", 1)});
    cr_expect_gt(proxy_counter("calls", "hit"), 0, "nothing was cached");
}

#define ON_BOTH(name, fault)                                                                                 \
    Test(odd_sge, name)                                                                                      \
    {                                                                                                        \
        check_site(fault);                                                                                   \
    }                                                                                                        \
    Test(odd_pbs, name)                                                                                      \
    {                                                                                                        \
        check_site(fault);                                                                                   \
    }

ON_BOTH(similar_wording, "wording=1")
ON_BOTH(other_wording, "wording=2")
ON_BOTH(another_exit_status, "miss_status=2")
ON_BOTH(exit_status_0_for_a_miss, "miss_status=256")
ON_BOTH(widths_that_depend_on_the_rows, "fit_widths=1")
ON_BOTH(no_ids, "no_ids=1")

Test(odd_pbs, a_usual_site_is_sliced)
{
    check_site("wording=0");
    cr_expect_str_empty(rejected_views());
}

/* Equal names agree with any width, so the first checks pass; a longer name then widens the bulk output. */
Test(odd_pbs, widths_that_change_after_the_view_was_trusted)
{
    lift_budget();
    standin(ARGV("set", "fit_widths=1"));
    warm_up(ARGV("qstat", "{id}"));
    shimmed(ARGV("qsub", "-h", "-N", "a_rather_long_name", "true"));
    for (int round = 0; round < 2; round++) {
        expect_real_answer(ARGV("qstat", "6"));
        expect_real_answer(ARGV("qstat", "1"));
        expect_real_answer(ARGV("qstat", "1", "6"));
        shimmed(ARGV("qshield", "refresh"));
    }
}

Test(odd_sge, doctor_says_why_a_view_is_not_sliced)
{
    check_site("fit_widths=1");
    cr_expect_str_not_empty(rejected_views());
    expect_text(all_output(ARGV("qshield", "doctor")), "qstat");
}
