/* The site's limits under the loosest settings. Only upper bounds are timed, so load cannot fail them. */
#include "common/memory.h"
#include "common/wire.h"
#include "tests/site/server.h"
#include "tests/site/world.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOSEST                                                                                              \
    "QSHIELD_INTERVAL=1ms", "QSHIELD_RATE=1000000", "QSHIELD_BURST=1000000", "QSHIELD_MAX_STALE=0",          \
        "QSHIELD_MAX_RATE=none", "QSHIELD_MIN_INTERVAL=0", "QSHIELD_ALLOW_BYPASS=yes"

static const char KILL_AFTER_CALL[] = "qstat && kill -9 $(cat $QSHIELD_DIR/proxy.lock)";
static const char DELETE_AFTER_CALL[] = "qstat && rm -f $QSHIELD_DIR/budget $QSHIELD_DIR/proxy.lock";
static const char AS_IF_NESTED[] = WIRE_NESTED_VARIABLE "=1";
static const char LOOSEST_FILE[] =
    "export XDG_CONFIG_HOME=~/$0; mkdir -p ~/$0/qshield; qshield stop\n"
    "printf 'interval=1ms\\nrate=999999\\nburst=999999\\n[limits]\\nmax_rate=none' >~/$0/qshield/config\n"
    "qstat -u $0";

typedef struct {
    const char *user;
    unsigned number;
    void (*step)(const char *user, unsigned number, unsigned turn);
} Caller;

static _Atomic unsigned calls;
static _Atomic unsigned failures;
static _Atomic Moment stop_at;

TestSuite(limits, .fini = world_end);

static Duration run_time(void)
{
    return (Duration)number_from_environment("SITE_SECONDS", 3) * SECOND;
}

static void call(const char *user, unsigned place, const char *const *argv)
{
    failures += !prints(user, place, argv, "");
    calls++;
}

static void *keep_calling(void *context)
{
    const Caller *caller = context;
    for (unsigned turn = 0; turn == 0 || clock_now() < stop_at; turn++)
        caller->step(caller->user, caller->number, turn);
    return NULL;
}

/* Returns the seconds that it took. */
static double run_callers(unsigned count, unsigned users, void (*step)(const char *, unsigned, unsigned))
{
    Caller callers[8];
    pthread_t threads[COUNT_OF(callers)];
    Moment began = clock_now();
    calls = 0;
    stop_at = began + run_time();
    for (unsigned i = 0; i < count; i++) {
        callers[i] = (Caller){i % users ? "user2" : "user1", i, step};
        cr_assert_eq(pthread_create(&threads[i], NULL, keep_calling, &callers[i]), 0);
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return in_seconds(clock_now() - began);
}

static void expect_within(size_t real_commands, double allowed, double seconds)
{
    cr_log_info("%u calls, %zu real commands in %.1f s; %.1f allowed", calls, real_commands, seconds,
                allowed);
    cr_expect_leq((double)real_commands, allowed, "%zu real commands, %.1f allowed", real_commands, allowed);
    cr_expect_gt(real_commands, 0);
    cr_expect_eq(failures, 0);
}

/* No cache has the answer about a user that nobody asked about yet. */
static void name_new_user(char name[32])
{
    static _Atomic unsigned named;
    snprintf(name, 32, "other%u", named++);
}

/* Each turn takes another way to the scheduler. */
static void misbehave(const char *user, unsigned number, unsigned turn)
{
    enum { WAYS = 15 };
    char other[32];
    name_new_user(other);
    switch ((number * 4 + turn) % WAYS) {
    case 0:
        call(user, 0, ARGV(LOOSEST, "qstat", "-j", world_job(turn)));
        break;
    case 1:
        call(user, 0, ARGV(LOOSEST, "QSHIELD_BYPASS=1", "qstat"));
        break;
    case 2:
        call(user, 0, ARGV(LOOSEST, "sh", "-c", "qshield stop; qstat -xml"));
        break;
    case 3:
        call(user, 1 + turn / WAYS % 4, ARGV(LOOSEST, "qstat", "-u", other));
        break;
    case 4:
        call(user, 0, ARGV(LOOSEST, "QSHIELD_DIR=/proc/none", "qstat", "-u", other));
        break;
    case 5:
        call(user, 0, ARGV(LOOSEST, "sh", "-c", "qshield refresh; qstat"));
        break;
    case 6:
        call(user, 0, ARGV(LOOSEST, "sh", "-c", "qdel $(qsub -terse -h -b y true) && qstat"));
        break;
    case 7:
        call(user, 5 + number, ARGV(LOOSEST, "sh", "-c", KILL_AFTER_CALL));
        break;
    case 8:
        call(user, 9 + number, ARGV(LOOSEST, "sh", "-c", DELETE_AFTER_CALL));
        break;
    case 9:
        call(user, 13 + number, ARGV(LOOSEST, "QSHIELD_IDLE_EXIT=1ms", "QSHIELD_QUERY_TIMEOUT=1ms", "qstat"));
        break;
    case 10:
        call(user, 17, ARGV("sh", "-c", LOOSEST_FILE, other));
        break;
    case 11:
        call(user, 0, ARGV(LOOSEST, AS_IF_NESTED, "qstat", "-u", other));
        break;
    case 12:
        call(user, 18, ARGV(LOOSEST, "qshield", "jobs"));
        break;
    case 13:
        call(user, 0, ARGV(LOOSEST, "sh", "-c", "SGE_LONG_QNAMES=1${0#other} qstat", other));
        break;
    default:
        call(user, 0, ARGV(LOOSEST, "qstat", "-u", other));
    }
}

Test(limits, a_user_at_the_loosest_stays_within_the_cap)
{
    world_begin();
    world_set_site_file("[limits]\nmax_rate = 240\nmax_burst = 3\n");
    double seconds = run_callers(4, 1, misbehave);
    expect_within(world_real_commands(), 3 + 4 * seconds, seconds);
}

Test(limits, at_its_strictest_callers_take_turns)
{
    world_begin();
    world_set_site_file("[user user1]\nmin_interval = 0.4\nmax_rate = 0\nallow_bypass = no\n");
    double seconds = run_callers(3, 1, misbehave);
    expect_within(world_real_commands(), 1 + seconds / 0.4, seconds);
}

static void ask_from_own_host(const char *user, unsigned number, unsigned turn)
{
    char other[32];
    name_new_user(other);
    if (turn == 0)
        become_another_host();
    call(user, number, ARGV(LOOSEST, "qstat", "-u", other));
}

static void share_budget(const char *address, const char *more)
{
    char *site =
        formatted("[limits]\nmin_interval = 2\nmax_burst = 4\nshared_budget = %s\n%s\n", address, more);
    world_set_site_file(site);
    free(site);
}

/* Alone, the hosts' own limits would allow 32 + 40 a second. */
Test(limits, eight_hosts_share_their_users_budgets_and_outlive_the_server)
{
    world_begin();
    share_budget(server_start(), "max_rate = 300");
    double seconds = run_callers(8, 2, ask_from_own_host);
    size_t while_shared = world_real_commands();
    expect_within(while_shared, 2 * (4 + 5 * seconds) + 8 * (1 + seconds / 2), seconds);

    server_end();
    seconds = run_callers(8, 2, ask_from_own_host);
    expect_within(world_real_commands() - while_shared, 8 * (4 + 5 * seconds), seconds);
}

Test(limits, the_site_rate_caps_all_hosts_together)
{
    world_begin();
    share_budget(server_start(), "max_rate = 6000\nsite_rate = 120");
    double seconds = run_callers(8, 2, ask_from_own_host);
    expect_within(world_real_commands(), 20 + 2 * seconds, seconds);
}

static void restart_and_ask(const char *user, unsigned number, unsigned turn)
{
    call(user, number, ARGV("qshield", "stop"));
    ask_from_own_host(user, number, turn);
}

Test(limits, a_restart_buys_nothing_of_the_site_rate)
{
    world_begin();
    share_budget(server_start(), "max_rate = 6000\nsite_rate = 60");
    double seconds = run_callers(1, 1, restart_and_ask);
    expect_within(world_real_commands(), 10 + seconds, seconds);
}
