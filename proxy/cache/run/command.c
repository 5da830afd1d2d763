#include "proxy/cache/run/command.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/run/probe.h"

#include <string.h>

enum { MOST_RETRIES = 4, MOST_VARIANTS = 6 };

static bool pause_for(const Task *task, Duration duration)
{
    const Duration step = 100 * MILLISECOND;
    for (; duration > 0 && !task->cancelled; duration -= step)
        clock_sleep(earlier_of(duration, step));
    return !task->cancelled;
}

/* What a task has paid for so far is lost unless it goes on, so its later commands count as needed. */
static bool pay(Task *task)
{
    const Tools *tools = task->tools;
    const Settings *settings = &task->requester.settings;
    bool is_paid = task->is_prepaid || task->lane != LANE_SERVER;
    task->is_prepaid = false;
    if (is_paid)
        return !task->cancelled;
    for (Duration delay; (delay = budget_take_shared(tools->budget, settings, SPEND_NEED, tools->user));)
        if (!pause_for(task, delay))
            return false;
    return pause_for(task, budget_borrow(tools->budget, settings, SPEND_NEED));
}

bool command_retries(Task *task, Verdict verdict)
{
    return verdict == VERDICT_PASSING && task->retries < MOST_RETRIES &&
           pause_for(task, SECOND << task->retries++);
}

bool command_retries_variant(Task *task, Verdict verdict, unsigned *variant)
{
    return verdict == VERDICT_NEXT_VARIANT ? ++*variant < MOST_VARIANTS : command_retries(task, verdict);
}

static bool is_overridden(const char *entry, const char *const *changes)
{
    size_t length = strcspn(entry, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, entry, length) == 0)
            return true;
    return false;
}

/* The layers are weakest first; an entry without a value only removes. */
Words command_environment(const Command *command, const Dialect *dialect, const char *const *base)
{
    const char *const *const layers[] = {base, dialect->query_environment,
                                         (const char *const *)command->environment.items,
                                         (const char *const[]){WIRE_NESTED_VARIABLE "=1", NULL}};
    Words environment = {0};
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        for (const char *const *entry = layers[layer]; entry && *entry; entry++) {
            bool counts = strchr(*entry, '=') != NULL;
            for (size_t stronger = layer + 1; stronger < COUNT_OF(layers); stronger++)
                counts = counts && !is_overridden(*entry, layers[stronger]);
            if (counts)
                words_add(&environment, *entry);
        }
    }
    return environment;
}

static void note_ending(Task *task, Verdict verdict, Ending ending)
{
    bool is_doubtful = verdict == VERDICT_DOUBTFUL || verdict == VERDICT_NEXT_VARIANT;
    task->commands[verdict == VERDICT_DATA ? REAL_OK : is_doubtful ? REAL_DOUBTFUL : REAL_FAILED]++;
    task->latest.status = ending.status;
    buffer_set(&task->latest.errors,
               bytes_head(ending.errors, verdict == VERDICT_DATA ? 0 : KEPT_ERROR_BYTES));
    if (verdict == VERDICT_DATA || verdict == VERDICT_NEXT_VARIANT || task->cancelled)
        return;
    Buffer failure = {0};
    task_describe_failure(task, &failure);
    log_line("%s %s", is_doubtful ? "did not understand" : "got no answer from", buffer_text(&failure));
    buffer_release(&failure);
}

static Verdict read_output(Task *task, const CommandRun *run, Reader *reader)
{
    reader->unread = reader->more(reader->source);
    reader->drained = !reader->unread.size;
    task->latest.has_printed = !reader->drained;
    Verdict verdict = run->read(reader, run->context);
    Ending ending = reader_finish(reader);
    verdict = ending.status < 0 ? VERDICT_FAILED : verdict;
    note_ending(task, verdict, ending);
    return verdict;
}

static Verdict run_program(Task *task, const CommandRun *run, const char *name, const char *path)
{
    Words argv = {0};
    words_add(&argv, name);
    words_add_all(&argv, &run->command->args);
    const Request *request = task->requester.request;
    Words environment = command_environment(run->command, request->dialect, request->wire.environment);
    ChildSpec spec = {.path = path,
                      .argv = (const char *const *)argv.items,
                      .environment = (const char *const *)environment.items,
                      .input = run->input ? *run->input : -1,
                      .merged = run->merged,
                      .timeout = task->requester.settings.query_timeout,
                      .cancelled = &task->cancelled};
    buffer_resize(&task->latest.line, 0);
    describe_command(&task->latest.line, name, spec.argv + 1, argv.count - 1);

    Moment began = clock_now();
    Reader reader = task->tools->runner->start(&spec);
    Verdict verdict = read_output(task, run, &reader);
    Duration waited = task->tools->runner->close(&reader);
    task->in_scheduler += waited;
    task->in_cutting += clock_now() - began - waited;
    words_release(&argv);
    words_release(&environment);
    return verdict;
}

Verdict command_run(Task *task, const CommandRun *run)
{
    const WireRequest *wire = &task->requester.request->wire;
    const char *name = run->command->program ? run->command->program : wire->command;
    bool is_of_caller = task->latest.is_of_caller = strcmp(name, wire->command) == 0;
    RealProgram sibling;
    if (!is_of_caller && !find_sibling(wire->real_path, wire->environment, name, &sibling)) {
        log_line("cannot run %s: it is neither beside %s nor on PATH", name, wire->real_path);
        return VERDICT_DOUBTFUL;
    }
    return pay(task) ? run_program(task, run, name, is_of_caller ? wire->real_path : sibling.path)
                     : VERDICT_FAILED;
}
