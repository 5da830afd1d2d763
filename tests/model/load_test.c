/* The watch and the planner, with default settings: how soon changes show, and what the server has to do. */
#include "tests/model/world.h"

#include <criterion/criterion.h>
#include <inttypes.h>

enum { COLD_START_BYTES = 300000, COLD_START_COMMANDS = 30, LARGE = 10000 };

typedef enum { GRID_ENGINE, OLD_SLURM, NEW_SLURM, SCHEDULERS } Kind;

static struct {
    bool shows_job;
    bool is_overdue;
} latest;
static size_t calls;

static void note_answer(const Poll *poll)
{
    cr_assert_eq(poll->action, ACTION_PRINT);
    uint64_t number = poll->numbers[0] ? poll->numbers[0] : world.scheduler.latest;
    latest.shows_job = version_shown(buffer_bytes(&poll->out), number) >= 0;
    latest.is_overdue = poll->is_overdue;
}

static void begin(Kind kind)
{
    world_begin(1, kind != GRID_ENGINE);
    world.scheduler.has_state_query = kind == NEW_SLURM;
    world.answered = note_answer;
    calls = 0;
}

/* A listing is searched for the newest job. */
static bool shows(Format format, uint64_t number)
{
    cr_assert(world_poll(format, (const uint64_t[MODEL_IDS]){number}));
    world_settle();
    calls++;
    cr_assert_not(latest.is_overdue);
    return latest.shows_job;
}

static void submit_jobs(size_t count, bool through_shim)
{
    while (count--)
        world_submit(through_shim, 0);
}

static const char *story(void)
{
    Bytes all = buffer_bytes(&world.commands);
    return all.size ? all.data + (all.size > 2500 ? all.size - 2500 : 0) : "";
}

/* Returns how many real commands it took. */
static size_t poll_each(Format format, uint64_t first, size_t count, Duration over)
{
    size_t before = world.real_commands;
    for (uint64_t number = first; number < first + count; number++) {
        bool is_live = !world.scheduler.jobs[number].ended;
        cr_assert(shows(format, number) || !is_live, "job %" PRIu64 " is lost", number);
        world_pass_time(over / (Duration)count);
    }
    buffer_release(&world.story);
    return world.real_commands - before;
}

static void expect_no_heavier(const char *label)
{
    cr_expect_leq(world.server_bytes, 2 * world.direct_bytes + COLD_START_BYTES,
                  "%s: %zu bytes against %zu:%s", label, world.server_bytes, world.direct_bytes, story());
}

/* The newest job ends after `lives`, and is polled four times a second. */
static Duration delay_of_end(Format format, Duration lives)
{
    uint64_t number = world_submit(true, 0);
    for (Moment end = clock_now() + lives; clock_now() < end; world_pass_time(SECOND / 4))
        cr_assert(shows(format, number));
    world_change(number, false, true);
    Moment ended = clock_now();
    while (shows(format, number))
        world_pass_time(SECOND / 4);
    return clock_now() - ended;
}

Test(watch, an_end_is_seen_within_the_gap)
{
    const Duration lives[] = {3 * SECOND, 8 * SECOND, 19 * SECOND, 2 * MINUTE, 10 * MINUTE};
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        for (Format format = 0; format < FORMATS; format++) {
            begin(kind);
            for (size_t i = 0; i < sizeof lives / sizeof *lives; i++) {
                Duration gap = earlier_of(later_of(lives[i] / 9, 2 * SECOND), MODEL_INTERVAL);
                cr_expect_leq(delay_of_end(format, lives[i]), gap + SECOND / 4, "%d, format %d, job %zu",
                              kind, format, i);
            }
            cr_expect_leq(world.real_commands, calls / 15, "%d, format %d:%s", kind, format, story());
            world_end();
        }
    }
}

Test(watch, can_be_turned_off)
{
    begin(GRID_ENGINE);
    world.setting = "QSHIELD_WATCH=none";
    cr_expect_gt(delay_of_end(FORMAT_DETAILS, 3 * SECOND), 20 * SECOND);
    cr_expect_eq(world.real_commands, 2);
    world_end();
}

Test(watch, a_stall_stretches_nothing_but_a_slow_scheduler_is_waited_for)
{
    begin(GRID_ENGINE);
    world_submit(true, 0);
    world.command_takes = 25 * SECOND;
    shows(FORMAT_LISTING, 0);
    world.command_takes = 0;
    cr_expect_leq(delay_of_end(FORMAT_LISTING, 3 * SECOND), 2 * SECOND + SECOND / 4);

    world.command_takes = 2 * SECOND;
    for (int minute = 0; minute < 5; minute++) {
        uint64_t number = world_submit(false, 0);
        world_pass_time(MINUTE);
        cr_assert(world_poll(FORMAT_LISTING, (const uint64_t[MODEL_IDS]){0}));
        world_pass_time(2 * SECOND);
        cr_expect_eq(world.waiting, 1, "job %" PRIu64 ": the caller got the previous minute's answer",
                     number);
        world_settle();
        cr_expect(latest.shows_job);
    }
    world_end();
}

static void check_a_thousand_jobs(Kind kind, Format format, bool through_shim)
{
    enum { JOBS = 1000, PASSES = 6 };
    begin(kind);
    submit_jobs(JOBS, through_shim);
    cr_expect_leq(poll_each(format, 1, JOBS, 5 * SECOND), COLD_START_COMMANDS, "%d, format %d:%s", kind,
                  format, story());
    poll_each(format, 1, JOBS, 5 * SECOND);
    world_pass_time(2 * MINUTE);
    poll_each(format, 1, JOBS, 5 * SECOND);
    size_t used = 0;
    for (int pass = 0; pass < PASSES; pass++)
        used += poll_each(format, 1, JOBS, 5 * SECOND);
    cr_expect_leq(used, PASSES, "%d, format %d: standing still:%s", kind, format, story());

    used = 0;
    for (uint64_t ended = 0; ended < 5 * PASSES; ended++) {
        world_change(JOBS - ended, false, true);
        used += poll_each(format, 1 + ended % 5 * JOBS / 5, JOBS / 5, SECOND);
    }
    /* This Slurm purges a job as it ends, and only a call by its id can prove that. */
    cr_expect_leq(used, PASSES * JOBS / (kind == GRID_ENGINE ? 150 : 125),
                  "%d, format %d: one ends each second:%s", kind, format, story());
    expect_no_heavier("a thousand");
    world_end();
}

Test(planner, a_thousand_jobs_on_grid_engine)
{
    check_a_thousand_jobs(GRID_ENGINE, FORMAT_DETAILS, true);
    check_a_thousand_jobs(GRID_ENGINE, FORMAT_DETAILS, false);
}

Test(planner, a_thousand_jobs_on_slurm)
{
    check_a_thousand_jobs(OLD_SLURM, FORMAT_DETAILS, false);
    check_a_thousand_jobs(OLD_SLURM, FORMAT_OTHER_DETAILS, true);
    check_a_thousand_jobs(NEW_SLURM, FORMAT_DETAILS, true);
}

static void check_few_of_many(Kind kind, Format format, size_t ids, size_t own, size_t others)
{
    begin(kind);
    world_add_jobs(own, false);
    world_add_jobs(others, true);
    for (int pass = 0; pass < 18; pass++) {
        poll_each(format, 1, ids, 5 * SECOND);
        expect_no_heavier("few of many");
    }
    world_end();
}

Test(planner, a_few_ids_of_many_are_never_heavier)
{
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        for (Format format = 0; format < (kind == GRID_ENGINE ? 1 : FORMAT_LISTING); format++) {
            for (size_t ids = 1; ids <= 40; ids = ids == 1 ? 4 : 10 * ids) {
                check_few_of_many(kind, format, ids, LARGE, 0);
                check_few_of_many(kind, format, ids, 40, LARGE);
            }
        }
    }
}

/* The model's clock moves only while somebody waits for a token. */
static size_t check_long_round(Format format, size_t own, size_t others, int passes)
{
    enum { IDS = 1000 };
    begin(OLD_SLURM);
    world_add_jobs(own, false);
    world_add_jobs(others, true);
    size_t used = 0;
    for (int pass = 0; pass < passes; pass++) {
        Moment began = clock_now();
        used = poll_each(format, 1, IDS, 0);
        cr_expect_lt(clock_now() - began, SECOND, "format %d, pass %d:%s", format, pass, story());
        expect_no_heavier("a long round");
        world_pass_time(MODEL_INTERVAL + SECOND);
    }
    world_end();
    return used;
}

Test(planner, a_long_round_among_more_jobs_is_neither_slower_nor_heavier)
{
    cr_expect_leq(check_long_round(FORMAT_DETAILS, LARGE, 0, 5), 3);
    check_long_round(FORMAT_DETAILS, 10, LARGE, 2);
    check_long_round(FORMAT_OTHER_DETAILS, LARGE, LARGE, 2);
}

Test(planner, a_round_of_unknown_ids_is_held_to_the_pass_rate)
{
    begin(OLD_SLURM);
    world_add_jobs(LARGE, true);
    Moment began = clock_now();
    for (uint64_t number = 0; number < MODEL_PASS_BURST + MODEL_PASS_RATE; number++)
        cr_assert_not(shows(FORMAT_DETAILS, 2 * LARGE + number));
    cr_expect_geq(clock_now() - began, MINUTE);
    world_end();
}

Test(planner, a_cold_start_in_any_order_costs_few_commands)
{
    enum { JOBS = 1000 };
    const uint64_t strides[] = {1, 383, JOBS - 1};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        begin(GRID_ENGINE);
        submit_jobs(JOBS, false);
        for (uint64_t call = 1; call <= JOBS; call++)
            cr_assert(shows(FORMAT_DETAILS, 1 + call * strides[i] % JOBS));
        cr_expect_leq(world.real_commands, COLD_START_COMMANDS, "stride %zu:%s", i, story());
        expect_no_heavier("any order");
        world_end();
    }
}

Test(planner, a_guessed_id_that_is_issued_later_is_shown)
{
    begin(GRID_ENGINE);
    submit_jobs(4, false);
    poll_each(FORMAT_DETAILS, 1, 4, 0);
    cr_assert(bytes_has(buffer_bytes(&world.commands), ",5,6,7"), "%s", story());
    submit_jobs(3, false);
    world_submit(true, 0);
    poll_each(FORMAT_DETAILS, 1, 8, 0);
    world_end();
}

Test(planner, forgotten_ids_collapse)
{
    enum { IDS = 40 };
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        for (Format format = 0; format < FORMAT_LISTING; format++) {
            begin(kind);
            submit_jobs(IDS, false);
            for (uint64_t number = 1; number <= IDS; number++)
                world_change(number, false, true);
            world_submit(true, 0);
            cr_expect_leq(poll_each(format, 1, IDS, 5 * SECOND), IDS + 4, "%d, format %d:%s", kind, format,
                          story());
            size_t used = 0;
            for (int pass = 0; pass < 18; pass++)
                used += poll_each(format, 1, IDS, 5 * SECOND);
            cr_expect_leq(used, 3 * 3, "%d, format %d:%s", kind, format, story());
            world_end();
        }
    }
}

Test(planner, another_users_jobs_are_not_renewed_for_the_users_own_submits)
{
    enum { IDS = 40 };
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        begin(kind);
        world_add_jobs(IDS, true);
        size_t used = 0;
        for (int pass = 0; pass < 12; pass++) {
            world_submit(true, 0);
            size_t commands = poll_each(FORMAT_DETAILS, 1, IDS, 5 * SECOND);
            used += pass >= 6 ? commands : 0;
        }
        cr_expect_leq(used, kind == GRID_ENGINE ? 3 : IDS + 3, "%d:%s", kind, story());
        world_end();
    }
}

Test(planner, an_old_id_that_another_user_gets_is_shown)
{
    for (Format format = 0; format < FORMAT_LISTING; format++) {
        begin(OLD_SLURM);
        submit_jobs(10, true);
        poll_each(format, 1, 10, SECOND);
        for (uint64_t number = 1; number <= 10; number++)
            world_change(number, true, true);
        poll_each(format, 1, 10, SECOND);
        world.scheduler.latest = 0;
        world_add_jobs(10, true);
        world_pass_time(MODEL_INTERVAL);
        poll_each(format, 1, 10, SECOND);
        world_end();
    }
}

static size_t commands_for_every_format(void)
{
    size_t used = 0;
    for (Format format = 0; format < FORMATS; format++)
        used += poll_each(format, 1, format < FORMAT_LISTING ? world.scheduler.latest : 1, 0);
    return used;
}

Test(planner, one_command_an_interval_for_each_format)
{
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        begin(kind);
        for (int i = 0; i < 60; i++)
            world_submit(i % 2, 0);
        cr_expect_leq(commands_for_every_format(), 20, "%s", story());
        commands_for_every_format();
        for (int round = 0; round < 5; round++) {
            size_t before = world.real_commands;
            world_pass_time(round * MINUTE + MODEL_INTERVAL);
            world_settle();
            cr_expect_eq(world.real_commands, before, "nobody asked");
            cr_expect_leq(commands_for_every_format(), FORMATS, "%d, interval %d:%s", kind, round, story());
            cr_expect_eq(commands_for_every_format(), 0, "%d, again in interval %d:%s", kind, round, story());
        }
        /* A new proxy has to learn again which calls come. */
        world_restart(RESTART_KILLED, NULL);
        cr_expect_eq(commands_for_every_format(), 0, "%d, after a restart:%s", kind, story());
        world_pass_time(MODEL_INTERVAL);
        cr_expect_leq(commands_for_every_format(), FORMATS + 1, "%d, after a restart:%s", kind, story());
        world_end();
    }
}

Test(freshness, one_callers_interval_expires_nothing_for_another)
{
    begin(GRID_ENGINE);
    world.setting = "QSHIELD_INTERVAL=10m";
    shows(FORMAT_LISTING, 0);
    for (int second = 0; second < 11; second++) {
        world_pass_time(SECOND);
        world.setting = "QSHIELD_INTERVAL=1s";
        shows(FORMAT_OWN_LISTING, 0);
        size_t before = world.real_commands;
        world.setting = "QSHIELD_INTERVAL=10m";
        shows(FORMAT_LISTING, 0);
        cr_expect_eq(world.real_commands, before);
    }
    cr_expect_eq(world.real_commands, 12);
    world_end();
}

Test(freshness, a_job_shown_by_id_is_in_the_next_listing)
{
    for (Kind kind = 0; kind < SCHEDULERS; kind++) {
        for (Format format = 0; format < FORMAT_LISTING; format++) {
            begin(kind);
            for (int i = 0; i < 8; i++) {
                shows(FORMAT_OWN_LISTING, 0);
                cr_assert(shows(format, world_submit(false, 0)));
                cr_expect(shows(FORMAT_OWN_LISTING, 0), "%d, format %d, job %d:%s", kind, format, i, story());
            }
            world_end();
        }
    }
}

Test(planner, a_round_too_slow_to_earn_a_sweep_is_read_ahead)
{
    enum { JOBS = 900, INTERVALS = JOBS * SECOND / MODEL_INTERVAL };
    begin(GRID_ENGINE);
    submit_jobs(JOBS, true);
    for (int round = 0; round < 2; round++)
        cr_expect_leq(poll_each(FORMAT_DETAILS, 1, JOBS, JOBS * SECOND), 2 * INTERVALS, "round %d:%s", round,
                      story());
    expect_no_heavier("read ahead");
    world_end();
}

Test(planner, a_slow_round_of_many_jobs_costs_few_commands_though_jobs_end)
{
    enum { JOBS = 500, PER_SECOND = 10 };
    for (Kind kind = 0; kind < NEW_SLURM; kind++) {
        begin(kind);
        submit_jobs(JOBS, true);
        cr_expect_leq(poll_each(FORMAT_DETAILS, 1, JOBS, JOBS / PER_SECOND * SECOND), COLD_START_COMMANDS,
                      "%d:%s", kind, story());
        size_t used = 0;
        for (uint64_t first = 1; first < JOBS; first += 5 * PER_SECOND) {
            world_change(first, false, true);
            used += poll_each(FORMAT_DETAILS, first + 1, 5 * PER_SECOND - 1, 5 * SECOND);
        }
        cr_expect_leq(used, JOBS / 20, "%d:%s", kind, story());
        expect_no_heavier("a slow round");
        world_end();
    }
}
