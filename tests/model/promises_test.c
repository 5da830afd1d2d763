/* Submits, kills, polls, outages and restarts in a seeded order. No job is lost, and the budget holds. */
#include "proxy/cache/model/freshness.h"
#include "tests/model/world.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

enum { STEPS = 1500, RECENT_JOBS = 12, DEEPEST_NESTING = 2, STORY_SHOWN = 6000 };

/* What the user can know of a job. */
typedef struct {
    Moment announced;               /* by a submit through the shim */
    bool is_known_as_own;           /* so that a listing without it shows it as gone */
    Moment changed[MODEL_VERSIONS]; /* when a change through the shim had replaced each version */
    Moment shown_gone;
} Knowledge;

static Knowledge knowledge[MODEL_JOBS];
static uint64_t seed;
static int nesting;
static struct {
    size_t answers, absences, overdue, passes;
} seen;

static void require(const Poll *poll, uint64_t number, bool holds, const char *fault)
{
    if (holds)
        return;
    Bytes story = buffer_bytes(&world.story);
    fprintf(stderr, "%s\n", story.data + (story.size > STORY_SHOWN ? story.size - STORY_SHOWN : 0));
    cr_assert_fail("seed %" PRIu64 ", format %d, job %" PRIu64 ", at %.3f s: %s", seed, poll->format, number,
                   in_seconds(poll->arrived - HOUR), fault);
}

static Moment oldest_allowed(const Poll *poll)
{
    return poll->is_overdue ? poll->replied - MODEL_MAX_STALE : poll->arrived - MODEL_INTERVAL - SECOND;
}

static void judge_presence(const Poll *poll, uint64_t number, unsigned version)
{
    const ModelJob *job = &world.scheduler.jobs[number];
    const Knowledge *known = &knowledge[number];
    require(poll, number, !job->replaced[version] || job->replaced[version] > oldest_allowed(poll),
            "the state is too old");
    for (; version < MODEL_VERSIONS; version++)
        require(poll, number, !known->changed[version] || known->changed[version] > poll->arrived,
                "it predates a change");
    require(poll, number, !known->shown_gone || known->shown_gone > poll->arrived,
            "it is back after it was shown gone");
}

static void judge_absence(const Poll *poll, uint64_t number)
{
    const ModelJob *job = &world.scheduler.jobs[number];
    Knowledge *known = &knowledge[number];
    bool is_listing = poll->format >= FORMAT_LISTING;
    seen.absences += !is_listing;
    if (!job->submitted || job->submitted > poll->arrived)
        return;
    if (job->ended) {
        /* An old listing may lack a job for having come before it. */
        if (!known->shown_gone && (!is_listing || known->is_known_as_own) && job->visible == job->submitted)
            known->shown_gone = poll->replied;
        return;
    }
    if (job->visible > job->submitted)
        require(poll, number, poll->arrived < job->visible + BRIEFLY,
                "it is missing for longer than the scheduler lagged");
    else
        require(poll, number, is_listing && !known->announced && job->submitted > oldest_allowed(poll),
                "it is lost");
}

static void judge_job(const Poll *poll, uint64_t number)
{
    int version = version_shown(buffer_bytes(&poll->out), number);
    if (version >= 0)
        judge_presence(poll, number, (unsigned)version);
    else
        judge_absence(poll, number);
}

static void judge(const Poll *poll)
{
    uint64_t number = poll->numbers[0];
    seen.passes += poll->action == ACTION_RUN;
    if (poll->action == ACTION_RUN)
        return;
    require(poll, number, poll->action == ACTION_PRINT, "the call was refused");
    if (poll->is_failure) {
        require(poll, number, world.failure_ended > poll->arrived, "a failure became an answer");
        return;
    }
    require(poll, number, poll->status == 0 || (poll->status == 1 && number), "a failure became an answer");
    seen.answers++;
    seen.overdue += poll->is_overdue;
    for (size_t i = 0; i < MODEL_IDS && poll->numbers[i]; i++)
        judge_job(poll, poll->numbers[i]);
    for (number = 1; poll->format >= FORMAT_LISTING && number <= world.scheduler.latest; number++)
        judge_job(poll, number);
}

static uint64_t below(uint64_t bound)
{
    return random_below(&world.random, bound);
}

/* The newest is a number that no job has yet. */
static uint64_t recent_number(void)
{
    uint64_t next = world.scheduler.latest + 1 < MODEL_JOBS ? world.scheduler.latest + 1 : MODEL_JOBS - 1;
    return next - below(next < RECENT_JOBS ? next : RECENT_JOBS);
}

static void submit(void)
{
    bool through_shim = below(4) > 0;
    uint64_t number = world_submit(through_shim, through_shim && !below(8) ? SECOND : 0);
    if (number && through_shim)
        knowledge[number] = (Knowledge){.announced = clock_now(), .is_known_as_own = true};
}

static void change(void)
{
    uint64_t number = recent_number();
    const ModelJob *job = &world.scheduler.jobs[number];
    if (!job->submitted || job->ended || job->visible > clock_now())
        return;
    unsigned version = job->version;
    bool through_shim = below(2);
    world_change(number, through_shim, !below(3));
    if (through_shim)
        knowledge[number].changed[version] = clock_now();
}

static void poll_something(void)
{
    uint64_t numbers[MODEL_IDS] = {recent_number()};
    for (size_t i = 1; i < MODEL_IDS && !below(5); i++)
        numbers[i] = numbers[i - 1] > 1 ? numbers[i - 1] - 1 : 0;
    world_poll((Format)(below(4) ? below(FORMAT_LISTING) : below(FORMATS)), numbers);
}

static void act_on_jobs(void)
{
    (below(2) ? submit : change)();
}

/* A proxy cannot know of the submits that a lost journal held, and must trust nothing instead. */
static void restart(void)
{
    Restart kind = (Restart)below(RESTARTS);
    world_restart(kind, below(2) ? act_on_jobs : NULL);
    for (size_t i = 0; i < MODEL_JOBS && kind >= RESTART_STORE_DAMAGED; i++)
        knowledge[i].is_known_as_own = false;
}

static void step(void)
{
    uint64_t choice = below(100);
    if (choice < 42)
        poll_something();
    else if (choice < 70)
        world_perform();
    else if (choice < 80)
        act_on_jobs();
    else if (choice < 94)
        world_pass_time((Duration)below(nesting ? 200 * MILLISECOND : 3 * SECOND));
    else if (choice < 95)
        world_hang_up();
    else if (choice < 97)
        world.scheduler.health = world.scheduler.health != HEALTHY || below(2) ? HEALTHY
                                 : below(2)                                    ? DOWN
                                                                               : CUTS_OFF;
    else if (!nesting && choice < 99)
        world_settle(), world_pass_time((Duration)below(2 * MODEL_INTERVAL));
    else if (!nesting)
        restart();
}

static void meanwhile(void)
{
    if (nesting == DEEPEST_NESTING)
        return;
    nesting++;
    for (uint64_t steps = below(4); steps > 0; steps--)
        step();
    nesting--;
}

static void begin(uint64_t chosen_seed, bool is_slurm)
{
    seed = chosen_seed;
    memset(knowledge, 0, sizeof knowledge);
    world_begin(seed, is_slurm);
    world.answered = judge;
}

static void check_history(bool is_slurm)
{
    uint64_t first = number_from_environment("TEST_SEED", 1);
    for (uint64_t run = 0; run < number_from_environment("TEST_HISTORIES", 8); run++) {
        begin(first + run, is_slurm);
        world.meanwhile = meanwhile;
        world.scheduler.has_state_query = run % 4 >= 2;
        bool has_one_budget = run % 2 == 0;
        world.setting = has_one_budget ? "QSHIELD_RATE=30" : NULL;
        double burst = MODEL_BURST + (has_one_budget ? 0 : MODEL_PASS_BURST);
        double rate = MODEL_RATE + (has_one_budget ? 0 : MODEL_PASS_RATE);
        Moment began = clock_now();
        for (int i = 0; i < STEPS; i++) {
            step();
            double allowed = burst + (double)world.marks + in_seconds(clock_now() - began) * rate / 60;
            if ((double)world.real_commands > allowed + 0.01)
                cr_assert_fail("seed %" PRIu64 ": %zu real commands on a budget of %.1f", seed,
                               world.real_commands, allowed);
        }
        world.meanwhile = NULL;
        world_settle();
        world_end();
    }
    cr_expect(seen.answers > STEPS / 4 && seen.absences && seen.overdue && seen.passes,
              "the histories were dull: %zu answers, %zu absences, %zu overdue, %zu passes", seen.answers,
              seen.absences, seen.overdue, seen.passes);
}

Test(model, no_job_is_lost_on_grid_engine)
{
    check_history(false);
}

Test(model, no_job_is_lost_on_slurm)
{
    check_history(true);
}
