/* `qshield pass` does for a shim with no proxy what takes more than libc: see shims/turn.h and policy.h. */
#include "proxy/cli/pass.h"

#include "common/files.h"
#include "common/wire.h"
#include "proxy/cache/run/budget.h"
#include "proxy/cli/arguments.h"
#include "proxy/dialects/dialect.h"
#include "proxy/usage/calling_program.h"
#include "proxy/usage/usage.h"
#include "shims/policy.h"
#include "shims/relay.h"
#include "shims/turn.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Shorter waits pass unnoticed. */
#define WORTH_A_NOTICE SECOND

typedef struct {
    const char *mode;
    pid_t parent;
    Invocation invocation;
    char user[LOGIN_NAME_MAX];
    Runtime runtime;
    SettingsSources *sources;
    Settings settings;
    Budget *budget;
} Pass;

typedef struct {
    bool is_free;
    bool reads_files;
    bool is_change;
    bool lists_jobs;
    JobKeys jobs;
} Reading;

static int print_policy(void)
{
    Policy policy;
    memset(&policy, 0, sizeof policy);
    policy.own_stamp = stamp_of_own_file();
    const char *const *environment = (const char *const *)environ;
    SettingsSources *sources = settings_open(environment);
    Settings settings;
    settings_resolve(sources, environment, NULL, &settings);
    settings_close(sources);
    bool is_root = geteuid() == 0;
    /* `qshield run` outweighs the files, but not root's own variable. */
    bool asks_by_run =
        is_root && getenv(ROOT_ASKS_VARIABLE) && (!getenv("QSHIELD_CACHE") || environment_is_borrowed());
    bool is_cached = !settings.exempt && (settings.cache || asks_by_run);
    Caching otherwise = settings.exempt || is_root ? POLICY_EXEMPT : POLICY_UNCACHED;
    policy.caching = is_cached ? POLICY_CACHED : otherwise;
    policy.paces_submits = settings.max_submit_rate > 0;
    snprintf(policy.shared_dir, sizeof policy.shared_dir, "%s", settings.shared_dir);
    return write_all(STDOUT_FILENO, (Bytes){(const char *)&policy, sizeof policy}) ? EXIT_SUCCESS
                                                                                   : EXIT_FAILURE;
}

/* Asking the binary for its scheduler would cost a command for each call, so every candidate has a say. */
static Reading read_call(const Invocation *invocation)
{
    Reading reading = {0};
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        if (!shimmed_command((*dialect)->name, invocation->command))
            continue;
        Call call = {0};
        dialect_classify(*dialect, invocation, &call);
        reading.is_free |= call.kind == CALL_FREE;
        reading.reads_files |= call.reads_files;
        reading.is_change |= call.kind == CALL_CHANGE;
        reading.lists_jobs |= call.listing != LISTS_NO_JOBS || call.kind == CALL_PASS;
        for (size_t i = 0; i < call.operand_count; i++)
            if (call.operands[i].key != JOB_NONE)
                keys_add(&reading.jobs, job_family(call.operands[i].key));
        call_release(&call);
    }
    keys_sort(&reading.jobs);
    return reading;
}

/* The real answer may show jobs as ended, which no cached one may then contradict. */
static void expire_what_it_shows(const Invocation *invocation, const Reading *reading)
{
    Bytes keys = {(const char *)reading->jobs.items, reading->jobs.count * sizeof(JobKey)};
    bool names_jobs = keys.size && keys.size <= MARK_LARGEST_PAYLOAD;
    if (keys.size || reading->lists_jobs)
        mark_leave(&(Mark){.kind = names_jobs ? MARK_JOBS : MARK_EXPIRE,
                           .cluster = cluster_of(invocation->environment),
                           .command = bytes_of(invocation->command),
                           .payload = names_jobs ? keys : (Bytes){0}});
}

/* The pause varies, or all who wait would wake together. */
static void pause_about(Duration delay)
{
    clock_sleep(delay + (Duration)(number_hash((uint64_t)clock_now(), 0) % (uint64_t)(delay / 4 + 1)));
}

/* Takes the tokens and returns 0, or returns how long to wait. The shared one is taken only once. */
static Duration try_for_token(Pass *pass, Spending spending, bool *has_shared)
{
    Duration delay = budget_delay(pass->budget, &pass->settings, spending, 1);
    if (!delay && !*has_shared) {
        delay = budget_take_shared(pass->budget, &pass->settings, spending, pass->user);
        *has_shared = !delay;
    }
    return delay ? delay : budget_take(pass->budget, &pass->settings, spending);
}

static void explain_wait(Pass *pass, Spending spending, int notices)
{
    Limit limit = budget_limit(pass->budget, &pass->settings, spending);
    if (limit.name)
        dprintf(notices, "qshield: %s waits for %s %s of %g a minute\n", pass->invocation.command,
                limit.is_of_site ? "the site's" : "your", limit.name, limit.per_minute);
    else
        dprintf(notices, "qshield: %s waits for the site's shared budget\n", pass->invocation.command);
}

/* Returns how long that took, or 0 if a token was there. An edit of the limits counts meanwhile. */
static Duration await_token(Pass *pass, Spending spending, int notices)
{
    Moment began = clock_now();
    bool has_shared = spending == SPEND_SUBMIT;
    Duration waited = 0;
    for (Duration delay; !pass->settings.exempt && (delay = try_for_token(pass, spending, &has_shared));) {
        if (notices >= 0 && waited + delay >= WORTH_A_NOTICE) {
            explain_wait(pass, spending, notices);
            notices = -1;
        }
        pause_about(earlier_of(delay, BUDGET_LONGEST_PAUSE));
        waited = clock_now() - began;
        settings_reload(pass->sources);
        settings_resolve(pass->sources, pass->invocation.environment, NULL, &pass->settings);
    }
    return waited;
}

static void count_in_usage(const Pass *pass, Spending spending, Duration waited)
{
    const char *command = pass->invocation.command;
    Usage *usage = usage_open(pass->runtime.fd >= 0 ? pass->runtime.path : NULL);
    ProcessName parent = calling_program(pass->parent);
    const char *program = parent.text[0] ? parent.text : NULL;
    if (spending != SPEND_SUBMIT) {
        usage_note_call(usage, command, program, waited);
        usage_note_site_faults(usage, command, &pass->settings);
        usage_note_real_commands(usage, command, program, 1);
        if (bypass_wanted())
            usage_note_bypass(usage, command, pass->settings.allow_bypass);
    }
    if (waited)
        usage_note_throttled(usage, command, waited);
    usage_close(usage);
}

static Turn pass_call(Pass *pass, const Reading *reading, int notices)
{
    if (reading->is_change)
        return TURN_CHANGE;
    if (reading->is_free)
        return TURN_RUN;
    if (!reading->reads_files && strcmp(pass->mode, PASS_IF_NO_WAIT) == 0 &&
        budget_delay(pass->budget, &pass->settings, SPEND_NEED, 1))
        return TURN_WOULD_WAIT;
    bool is_iteration = strcmp(pass->mode, PASS_ITERATION) == 0;
    count_in_usage(pass, SPEND_NEED,
                   reading->reads_files ? 0 : await_token(pass, SPEND_NEED, is_iteration ? -1 : notices));
    if (!is_iteration)
        expire_what_it_shows(&pass->invocation, reading);
    return TURN_RUN;
}

static Turn take_turn(Pass *pass, int notices)
{
    if (strcmp(pass->mode, PASS_SUBMIT) == 0) {
        count_in_usage(pass, SPEND_SUBMIT, await_token(pass, SPEND_SUBMIT, notices));
        return TURN_RUN;
    }
    Reading reading = read_call(&pass->invocation);
    Turn turn = pass_call(pass, &reading, notices);
    keys_release(&reading.jobs);
    return turn;
}

/* `argv` is the scheduler's command. */
static Turn pass_in_mode(const char *mode, pid_t parent, char **argv, size_t count, int notices)
{
    mode_t callers_umask = umask(077);
    sighandler_t on_large_file = signal(SIGXFSZ, SIG_IGN);
    Pass pass = {.mode = mode, .parent = parent};
    const struct passwd *account = getpwuid(geteuid());
    if (account)
        snprintf(pass.user, sizeof pass.user, "%s", account->pw_name);
    else
        snprintf(pass.user, sizeof pass.user, "%u", (unsigned)geteuid());
    pass.invocation = (Invocation){
        argv[0], (const char *const *)argv + 1, count - 1, (const char *const *)environ, pass.user, "/", ""};
    runtime_open(&pass.runtime);
    pass.sources = settings_open(pass.invocation.environment);
    settings_resolve(pass.sources, pass.invocation.environment, NULL, &pass.settings);
    pass.budget = budget_open(pass.runtime.fd);
    Turn turn = take_turn(&pass, notices);
    budget_close(pass.budget);
    settings_close(pass.sources);
    runtime_close(&pass.runtime);
    signal(SIGXFSZ, on_large_file);
    umask(callers_umask);
    return turn;
}

/* A shim of version 0.1.0 execs `qshield pass REAL_PATH COMMAND ARGUMENT...`. */
static _Noreturn void finish_for_old_shim(int argc, char **argv)
{
    Shim shim = {.command = shimmed_command(NULL, argv[2]), .argv = argv + 2, .arg_count = (size_t)argc - 3};
    snprintf(shim.real.path, sizeof shim.real.path, "%s", argv[1]);
    if (pass_in_mode(PASS_CALL, getppid(), shim.argv, shim.arg_count + 1, -1) == TURN_CHANGE)
        relay_change(&shim);
    shim_become_real(&shim);
}

int pass_main(int argc, char **argv)
{
    static const char *const MODES[] = {PASS_CALL, PASS_IF_NO_WAIT, PASS_ITERATION, PASS_SUBMIT, NULL};
    if (argc == 2 && strcmp(argv[1], PASS_POLICY) == 0)
        return print_policy();
    if (argc >= 3 && argv[1][0] == '/' && shimmed_command(NULL, argv[2]))
        finish_for_old_shim(argc, argv);
    if (argc < 4 || !list_has(MODES, argv[1]) || !shimmed_command(NULL, argv[3])) {
        fputs("qshield pass: only shims use this subcommand\n", stderr);
        return EXIT_USAGE;
    }
    int notices = isatty(HELPER_NOTICE_FD) ? HELPER_NOTICE_FD : -1;
    putchar(
        (int)pass_in_mode(argv[1], (pid_t)strtol(argv[2], NULL, 10), argv + 3, (size_t)argc - 3, notices));
    return EXIT_SUCCESS;
}
