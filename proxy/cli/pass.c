#include "proxy/cli/pass.h"

#include "common/runtime.h"
#include "common/wire.h"
#include "proxy/cache/run/budget.h"
#include "proxy/cli/arguments.h"
#include "proxy/dialects/dialect.h"
#include "proxy/usage/calling_program.h"
#include "proxy/usage/usage.h"
#include "shims/commands.h"
#include "shims/lookup.h"
#include "shims/relay.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    bool is_free;
    bool reads_files;
    bool is_change;
} Reading;

/* Asking the binary which scheduler it is would cost a command for each call, so every candidate has a say.
 */
static Reading read_call(const Invocation *invocation)
{
    Reading reading = {0};
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        if (!shimmed_command((*dialect)->name, invocation->command))
            continue;
        Call call = {0};
        (*dialect)->classify(invocation, &call);
        reading.is_free |= call.kind == CALL_FREE;
        reading.reads_files |= call.reads_files;
        reading.is_change |= call.kind == CALL_CHANGE;
        call_release(&call);
    }
    return reading;
}

/* The pause varies, or all who wait would wake together. */
static void pause_about(Duration delay)
{
    clock_sleep(delay + (Duration)(number_hash((uint64_t)clock_now(), 0) % (uint64_t)(delay / 4 + 1)));
}

/* Returns how long that took, or 0 if a token was there. */
static Duration await_token(int runtime_directory, SettingsSources *sources, const Invocation *invocation)
{
    Moment began = clock_now();
    Budget *budget = budget_open(runtime_directory);
    bool has_waited = false;
    for (bool has_shared = false;; has_waited = true) {
        Settings settings;
        settings_reload(sources);
        settings_resolve(sources, invocation->environment, NULL, &settings);
        Duration delay = earlier_of(budget_delay(budget, &settings, SPEND_NEED, 1), BUDGET_LONGEST_PAUSE);
        if (!delay && !has_shared) {
            delay = budget_take_shared(budget, &settings, SPEND_NEED, invocation->user);
            has_shared = !delay;
        }
        delay = delay ? delay : earlier_of(budget_take(budget, &settings, SPEND_NEED), BUDGET_LONGEST_PAUSE);
        if (!delay)
            break;
        pause_about(delay);
    }
    budget_close(budget);
    return has_waited ? clock_now() - began : 0;
}

static void account_for(const Invocation *invocation, Reading reading)
{
    Runtime runtime;
    bool has_runtime = runtime_open(&runtime) == DIRECTORY_PRIVATE;
    SettingsSources *sources = settings_open(invocation->environment);
    Duration waited = reading.reads_files ? 0 : await_token(runtime.fd, sources, invocation);
    Settings settings;
    settings_resolve(sources, invocation->environment, NULL, &settings);
    settings_close(sources);

    Usage *usage = usage_open(has_runtime ? runtime.path : NULL);
    ProcessName parent = calling_program(getppid());
    usage_note_call(usage, invocation->command, parent.text[0] ? parent.text : NULL, waited);
    usage_note_site_faults(usage, invocation->command, &settings);
    usage_note_real_commands(usage, invocation->command, parent.text[0] ? parent.text : NULL, 1);
    if (waited)
        usage_note_throttled(usage, invocation->command, waited);
    if (bypass_wanted())
        usage_note_bypass(usage, invocation->command, settings.allow_bypass);
    /* This answer may show jobs as ended, which a proxy that comes back must not contradict. */
    else if (has_runtime)
        unlinkat(runtime.fd, RUNTIME_MARKS, 0);
    usage_close(usage);
    runtime_close(&runtime);
}

int pass_main(int argc, char **argv)
{
    if (argc < 3 || !shimmed_command(NULL, argv[2])) {
        fputs("qshield pass: only shims use this subcommand\n", stderr);
        return EXIT_USAGE;
    }
    const struct passwd *account = getpwuid(geteuid());
    char user[LOGIN_NAME_MAX];
    if (account)
        snprintf(user, sizeof user, "%s", account->pw_name);
    else
        snprintf(user, sizeof user, "%u", (unsigned)geteuid());
    Invocation invocation = {
        argv[2], (const char *const *)argv + 3, (size_t)argc - 3, (const char *const *)environ, user, "/",
        ""};
    Reading reading = read_call(&invocation);
    if (reading.is_change)
        relay_change(argv[1], argv + 2);
    if (!reading.is_free)
        account_for(&invocation, reading);
    become_real_program(argv[1], argv + 2);
}
