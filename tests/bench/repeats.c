/* Unusual calls that are made again and again. After its first pass, each must cost a few commands an
 * interval. */
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/workers.h"

#include <signal.h>

enum { SUBJECTS = 40, ARRAY_COUNT = 10, INTERVAL_SECONDS = 30, PASS_SECONDS = 3, FEW = 6 };

typedef struct {
    const Scheduler *scheduler;
    Words ids[NO_JOBS + 1]; /* by Subjects */
} Repeats;

static char *spelled(const char *form, const char *number, size_t task)
{
    Buffer id = {0};
    for (; *form; form++) {
        if (*form == '#')
            buffer_add_number(&id, task);
        else
            buffer_add(&id, *form == '%' ? bytes_of(number) : (Bytes){form, 1});
    }
    return id.data;
}

static void submit_subjects(Repeats *repeats)
{
    const Scheduler *scheduler = repeats->scheduler;
    const Plan held = {.held = true};
    Words *forgotten = &repeats->ids[FORGOTTEN_JOBS];
    submit_many(scheduler, held, SUBJECTS - 1, forgotten);
    Job last = submit_job(scheduler, AROUND_SHIMS, held);
    words_adopt(forgotten, formatted("%zu", (size_t)last.number));
    change_jobs(AROUND_SHIMS, scheduler->erase ? scheduler->erase : scheduler->cancel, forgotten);

    submit_many(scheduler, held, SUBJECTS, &repeats->ids[OWN_JOBS]);
    Words arrays = {0};
    submit_many(scheduler, (Plan){.held = true, .array = true}, ARRAY_COUNT, &arrays);
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        words_adopt(&repeats->ids[ARRAYS], spelled(scheduler->array_id, arrays.items[i], 0));
    for (size_t task = 1; task <= ARRAY_TASKS; task++)
        words_adopt(&repeats->ids[TASKS], spelled(scheduler->task_id, arrays.items[0], task));
    words_add(&repeats->ids[NO_JOBS], "");
    act_as("user2");
    submit_many(scheduler, held, has_other_users() ? SUBJECTS : 0, &repeats->ids[OTHERS_JOBS]);
    act_as("user1");
}

static bool is_known(Pattern call, const char *id)
{
    Ran ran = ask(AROUND_SHIMS, call, id);
    bool known = ran.status == 0 && !ran.err.size;
    ran_release(&ran);
    return known;
}

/* False if this release of the scheduler lacks the call. */
static bool await_subjects(const Repetition *repetition, const Words *ids)
{
    const char *last = ids->items[ids->count - 1];
    if (repetition->subjects != FORGOTTEN_JOBS)
        return is_known(repetition->call, last);
    for (Moment give_up = clock_now() + 2 * PATIENCE; is_known(repetition->call, last); clock_sleep(SECOND))
        require(clock_now() < give_up, "the scheduler does not forget job %s", last);
    return true;
}

static void run_pass(const Repetition *repetition, const Words *ids)
{
    if (repetition->beside)
        ask_and_discard(THROUGH_SHIMS, repetition->beside, NULL);
    for (size_t i = 0; i < ids->count; i++)
        ask_and_discard(THROUGH_SHIMS, repetition->call, ids->items[i]);
}

static size_t counted_commands(const Repetition *repetition)
{
    return repetition->beside ? real_commands_like(repetition->call[0]) : real_status_commands();
}

/* A pipeline that has restarted submits as well as it polls. */
static void repeat(size_t index, void *context)
{
    const Repeats *repeats = context;
    const Repetition *repetition = &repeats->scheduler->repetitions[index];
    const Words *ids = &repeats->ids[repetition->subjects];
    Words words = words_from(repetition->call);
    const char *label = formatted("%s, %s", words_joined(&words), repetition->label);
    /* A running job would have the other cases' jobs watched too. */
    if (repetition->meanwhile && has_other_users())
        act_as("user2");
    bench_begin(repeats->scheduler, COUNTED);
    if (!ids->count || !await_subjects(repetition, ids)) {
        report(label, "not run: %s", ids->count ? "this release lacks it" : "it needs root");
        return;
    }
    submit_job(repeats->scheduler, THROUGH_SHIMS, (Plan){.held = true});
    Process stream = {0};
    if (repetition->meanwhile)
        stream = process_start(launch_by(THROUGH_SHIMS, repetition->meanwhile));
    /* Until that has started, and the other cases have submitted too. */
    clock_sleep(5 * SECOND);
    run_pass(repetition, ids);
    size_t at_first = counted_commands(repetition);
    int intervals = is_short() ? 1 : 2;
    int period = ids->count > 1 ? PASS_SECONDS : 1;
    Moment began = clock_now();
    for (int pass = 1; pass <= intervals * INTERVAL_SECONDS / period; pass++) {
        sleep_until(began + pass * (period * SECOND + 30 * MILLISECOND));
        run_pass(repetition, ids);
    }
    report(label, "%zu calls an interval; the first pass cost %zu commands",
           ids->count * INTERVAL_SECONDS / (size_t)period, at_first);
    /* A streaming job has just started, so it is rightly watched every two seconds. */
    if (!report_target("  real commands an interval after that",
                       (double)(counted_commands(repetition) - at_first) / intervals, AT_MOST,
                       stream.pid                ? INTERVAL_SECONDS / 2.0 + 2
                       : repetition->has_no_bulk ? FEW + SUBJECTS
                                                 : FEW))
        report_real_commands();
    if (stream.pid)
        kill(-stream.pid, SIGKILL);
}

void measure_repeats(const Scheduler *scheduler)
{
    Repeats repeats = {.scheduler = scheduler};
    bench_begin(scheduler, UNCOUNTED);
    submit_subjects(&repeats);
    size_t count = 0;
    while (scheduler->repetitions[count].label)
        count++;
    side_by_side(count, repeat, &repeats);
}
