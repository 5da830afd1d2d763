#include "proxy/site/service/scheduler.h"

#include "common/memory.h"
#include "proxy/cache/fetch/site_answers.h"
#include "proxy/cache/run/command.h"
#include "proxy/dialects/sharings.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#define COMMAND_TIMEOUT (30 * SECOND)

typedef struct {
    Scheduler *scheduler;
    const char *name;
    Buffer names; /* of all that fit */
    size_t count;
} Search;

static void consider(void *context, const FoundScheduler *found)
{
    Search *search = context;
    if (search->name && strcmp(search->name, found->dialect->name) != 0)
        return;
    buffer_printf(&search->names, "%s%s", search->count++ ? " or " : "", found->dialect->name);
    search->scheduler->dialect = found->dialect;
    search->scheduler->sharing = sharing_of(found->dialect);
    search->scheduler->program = found->program;
    buffer_set(&search->scheduler->version, buffer_bytes(&found->version));
}

bool scheduler_find(Scheduler *scheduler, const char *name, Buffer *problem)
{
    const struct passwd *account = getpwuid(geteuid());
    scheduler->account = duplicate(account ? account->pw_name : "");
    scheduler->home = duplicate(account ? account->pw_dir : "/");
    scheduler->environment = (const char *const *)environ;
    Search search = {scheduler, name, {0}, 0};
    each_scheduler(scheduler->environment, consider, &search);
    if (search.count > 1)
        buffer_printf(problem, "PATH has several schedulers; choose one with --scheduler %s",
                      buffer_text(&search.names));
    else if (!search.count)
        buffer_printf(problem, "PATH has the commands of no scheduler%s%s", name ? " called " : "",
                      name ? name : "");
    buffer_release(&search.names);
    return search.count == 1;
}

void scheduler_release(Scheduler *scheduler)
{
    buffer_release(&scheduler->version);
    free(scheduler->account);
    free(scheduler->home);
}

Invocation scheduler_invocation(const Scheduler *scheduler, const char *command, const char *const *args,
                                size_t arg_count, const char *user)
{
    return (Invocation){command,
                        args,
                        arg_count,
                        scheduler->environment,
                        user,
                        scheduler->home,
                        buffer_text(&scheduler->version)};
}

uint64_t scheduler_output_identity(const Scheduler *scheduler, const char *program)
{
    RealProgram real;
    if (!find_sibling(scheduler->program.path, scheduler->environment, program, &real))
        return 0;
    Invocation invocation = scheduler_invocation(scheduler, program, NULL, 0, scheduler->account);
    return site_output_identity(scheduler->dialect, &invocation, real.identity);
}

bool scheduler_run(const Scheduler *scheduler, const Command *command, OutputReader *read, void *context)
{
    RealProgram real;
    if (!find_sibling(scheduler->program.path, scheduler->environment, command->program, &real))
        return false;
    Words argv = {0};
    words_add(&argv, command->program);
    words_add_all(&argv, &command->args);
    Words environment = command_environment(command, scheduler->dialect, scheduler->environment);
    ChildSpec spec = {.path = real.path,
                      .argv = (const char *const *)argv.items,
                      .environment = (const char *const *)environment.items,
                      .input = -1,
                      .timeout = COMMAND_TIMEOUT,
                      .cancelled = &scheduler->is_closing};
    Reader reader = PROCESS_RUNNER.start(&spec);
    bool is_good = read(context, &reader);
    PROCESS_RUNNER.close(&reader);
    words_release(&environment);
    words_release(&argv);
    return is_good;
}

typedef struct {
    const Sharing *sharing;
    unsigned step;
    Visibility *visibility;
} Survey;

static bool read_step(void *context, Reader *reader)
{
    const Survey *survey = context;
    return survey->sharing->read_visibility(survey->step, reader, survey->visibility) &&
           reader_finish(reader).status == 0;
}

bool scheduler_read_visibility(const Scheduler *scheduler, Visibility *visibility)
{
    Survey survey = {scheduler->sharing, 0, visibility};
    bool is_good = true;
    Command command = {0};
    for (; is_good && survey.sharing->visibility_command &&
           survey.sharing->visibility_command(survey.step, &command);
         survey.step++) {
        is_good = scheduler_run(scheduler, &command, read_step, &survey);
        command_release(&command);
        command = (Command){0};
    }
    return is_good;
}
