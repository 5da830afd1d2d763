#include "tests/system/product/product.h"

static void begin_on(const char *dialect)
{
    standin_session_begin(dialect, dialect);
    standin(ARGV("generate", "5", "held"));
}

void on_grid_engine(void)
{
    begin_on("sge");
}

void on_pbs(void)
{
    begin_on("pbs");
}

void expect_real_answer(const char *const *argv)
{
    Words words = words_from(argv);
    char *label = words_joined(&words);
    for (Streams streams = STREAMS_APART; streams <= STREAMS_ONE_FILE; streams++) {
        const Ran *actual = call_as(THROUGH_SHIMS, streams, argv);
        expect_output(ran_output(call_as(AROUND_SHIMS, streams, argv)), ran_output(actual), label);
    }
    free(label);
    words_release(&words);
}

static size_t commands_for_sweep(Pattern poll)
{
    size_t before = real_status_commands();
    for (uint64_t number = 1; number <= 5; number++) {
        Words argv = pattern_with_numbers(poll, &number, 1);
        cr_assert_eq(shimmed(words_list(&argv))->status, 0);
        words_release(&argv);
    }
    return real_status_commands() - before;
}

void warm_up(Pattern poll)
{
    for (int sweeps = 1; commands_for_sweep(poll) > 0; sweeps++)
        cr_assert_lt(sweeps, 5, "the cache does not warm up:\n%s", real_commands_text());
}

const char *all_output(const char *const *argv)
{
    return buffer_text(&call_as(THROUGH_SHIMS, STREAMS_ONE_FILE, argv)->out);
}
