/* Who gets the next token. */
#include "proxy/cache/run/turns.h"
#include "tests/unit/cache_fixture.h"

#include <stdio.h>

enum { RUNAWAYS = 40 };

static Turns turns;
static Task tasks[RUNAWAYS + 8];
static size_t task_count;

static void set_up(void)
{
    cache_set_up();
    request_for(ARGV("qstat"));
}

static void tear_down(void)
{
    for (Task *task; (task = turns_next(&turns, 0));)
        list_leave(&task->in_queue);
    cache_tear_down();
}

TestSuite(turns, .init = set_up, .fini = tear_down);

static Task *join(const char *program, Spending spending, bool is_urgent)
{
    static const TaskKind KIND = {.size = sizeof(Task)};
    Task *task = &tasks[task_count++];
    task->kind = &KIND;
    task->requester.request = fixture.request;
    task->requester.spending = spending;
    task->requester.is_urgent = is_urgent;
    snprintf(task->requester.program.text, sizeof task->requester.program.text, "%s", program);
    turns_join(&turns, task);
    return task;
}

static const char *serve_next(unsigned blocked)
{
    Task *task = turns_next(&turns, blocked);
    cr_assert(task);
    turns_pass_on(&turns, task);
    list_leave(&task->in_queue);
    return task->requester.program.text;
}

Test(turns, a_runaway_delays_only_itself)
{
    for (int i = 0; i < RUNAWAYS; i++)
        join("runaway", SPEND_NEED, false);
    cr_expect_eq(turns_until(&turns, join("snakemake", SPEND_NEED, false)), 2);
    cr_expect_str_eq(serve_next(0), "runaway");
    cr_expect_str_eq(serve_next(0), "snakemake");
    cr_expect_str_eq(serve_next(0), "runaway");
}

Test(turns, a_person_goes_first_but_not_for_ever)
{
    join("tool", SPEND_NEED, false);
    join("bash", SPEND_NEED, true);
    cr_expect_str_eq(serve_next(0), "bash");
    join("bash", SPEND_NEED, true);
    cr_expect_str_eq(serve_next(0), "tool");
}

Test(turns, an_empty_bucket_holds_up_no_other)
{
    join("renewal", SPEND_RENEWAL, false);
    join("needy", SPEND_NEED, false);
    cr_expect_str_eq(serve_next(1U << SPEND_RENEWAL), "needy");
    cr_expect_null(turns_next(&turns, 1U << SPEND_RENEWAL));
}
