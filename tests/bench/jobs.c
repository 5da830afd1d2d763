#include "tests/bench/jobs.h"

#include "common/memory.h"
#include "tests/bench/report.h"
#include "tests/bench/workers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Longer than any scheduler's own timeout. */
#define LONGEST_CALL (5 * MINUTE)

static void add_part(Words *argv, Pattern pattern, const char *id)
{
    Words ids = words_from(ARGV(id));
    Words part = pattern_with_ids(pattern, &ids);
    words_add_all(argv, &part);
    words_release(&part);
    words_release(&ids);
}

Words submit_command(const Scheduler *scheduler, Plan plan, const char *name)
{
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%u", plan.seconds);
    Words argv = {0};
    add_part(&argv, scheduler->submit, name);
    if (plan.held)
        add_part(&argv, scheduler->held, name);
    if (plan.deferred)
        add_part(&argv, scheduler->deferred, name);
    if (plan.array)
        add_part(&argv, scheduler->array, name);
    add_part(&argv, scheduler->sleep, seconds);
    return argv;
}

static Ran run_words(Route route, Words argv)
{
    Process process = process_start(launch_by(route, words_list(&argv)));
    words_release(&argv);
    return process_finish(&process, LONGEST_CALL);
}

/* The first number on the next line. */
static uint64_t take_id(Bytes *output)
{
    Bytes line = {0};
    uint64_t number = 0;
    bytes_take_line(output, &line);
    while (line.size && !bytes_take_number(&line, &number))
        line = bytes_after(line, 1);
    return number;
}

Job submit_job(const Scheduler *scheduler, Route route, Plan plan)
{
    static unsigned count;
    Job job = {0};
    snprintf(job.name, sizeof job.name, "j%03x%04x", (unsigned)getpid() & 0xfff, count++ & 0xffff);
    Ran ran = run_words(route, submit_command(scheduler, plan, job.name));
    require(ran.status == 0, "%s failed: %s", scheduler->submit[0], buffer_text(&ran.err));
    job.number = take_id(&(Bytes){ran.out.data, ran.out.size});
    ran_release(&ran);
    return job;
}

typedef struct {
    const Scheduler *scheduler;
    Plan plan;
    size_t count;
    uint64_t *numbers;
} Batch;

enum { SUBMITTERS = 4, MOST_COPIES = 1000 };

static void submit_share(size_t index, void *context)
{
    const Batch *batch = context;
    for (size_t i = index; i < batch->count; i += SUBMITTERS)
        batch->numbers[i] = submit_job(batch->scheduler, AROUND_SHIMS, batch->plan).number;
}

/* Doubles the jobs at each step. */
static void submit_copies(const Batch *batch)
{
    Pattern copy = batch->scheduler->copy[batch->plan.held];
    batch->numbers[0] = submit_job(batch->scheduler, AROUND_SHIMS, batch->plan).number;
    for (size_t done = 1, step; done < batch->count; done += step) {
        step = (size_t)earlier_of(earlier_of((int64_t)done, (int64_t)(batch->count - done)), MOST_COPIES);
        Ran ran = run_words(AROUND_SHIMS, pattern_with_numbers(copy, batch->numbers, step));
        require(ran.status == 0, "%s failed: %s", copy[0], buffer_text(&ran.err));
        Bytes output = buffer_bytes(&ran.out);
        for (size_t i = 0; i < step; i++)
            batch->numbers[done + i] = take_id(&output);
        ran_release(&ran);
    }
}

void submit_many(const Scheduler *scheduler, Plan plan, size_t count, Words *ids)
{
    Batch batch = {scheduler, plan, count, allocate_shared(count * sizeof *batch.numbers)};
    if (scheduler->copy[0] && count && (plan.held || plan.deferred))
        submit_copies(&batch);
    else
        side_by_side(SUBMITTERS, submit_share, &batch);
    for (size_t i = 0; i < count; i++)
        words_adopt(ids, formatted("%" PRIu64, batch.numbers[i]));
}

Ran ask(Route route, Pattern pattern, const char *id)
{
    leave_if_interrupted();
    Words argv = {0};
    add_part(&argv, pattern, id);
    return run_words(route, argv);
}

Duration ask_and_discard(Route route, Pattern pattern, const char *id)
{
    Ran ran = ask(route, pattern, id);
    Duration took = ran.ended - ran.began;
    ran_release(&ran);
    return took;
}

void change_jobs(Route route, Pattern pattern, const Words *ids)
{
    Ran ran = run_words(route, pattern_with_ids(pattern, ids));
    require(ran.status == 0, "%s failed: %s", pattern[0], buffer_text(&ran.err));
    ran_release(&ran);
}

bool shows_live(Route route, Pattern pattern, const Job *job)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, job->number);
    Ran ran = ask(route, pattern, id);
    bool live = ran_printed(&ran, job->name) && !ran_printed(&ran, " DONE ");
    ran_release(&ran);
    return live;
}

void sleep_until(Moment moment)
{
    Duration early = moment - clock_now();
    if (early > 0)
        clock_sleep(early);
}
