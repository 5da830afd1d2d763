/* The shared budget's script, on a real server. The rates are so low that no token grows during a test. */
#include "common/memory.h"
#include "proxy/cache/run/shared_budget.h"
#include "tests/site/server.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static Settings settings = {.interval = 24 * HOUR, .limited = true, .max_rate = 0.01, .max_burst = 3};

static void start(void)
{
    snprintf(settings.shared_budget, sizeof settings.shared_budget, "%s", server_start());
}

TestSuite(budget, .fini = server_end);

static Duration wait_for(const char *user, Spending spending)
{
    return shared_budget_take(&settings, &(SharedRequest){.user = user, .spending = spending}).wait;
}

static unsigned granted(const char *user, unsigned attempts)
{
    unsigned count = 0;
    while (attempts--)
        count += wait_for(user, SPEND_NEED) == 0;
    return count;
}

static bool replies(const char *const *command, const char *text)
{
    Ran ran = server_command(command);
    bool found = ran_printed(&ran, text);
    ran_release(&ran);
    return found;
}

Test(budget, each_user_gets_a_burst_and_is_then_told_how_long_to_wait)
{
    start();
    cr_expect_eq(granted("ada", 10), 3);
    cr_expect_eq(granted("bob", 10), 3);
    Duration wait = wait_for("ada", SPEND_NEED);
    cr_expect(wait > 95 * MINUTE && wait <= 100 * MINUTE);
    settings.interval = SECOND;
    cr_expect_eq(wait_for("ada", SPEND_NEED), SECOND);
}

Test(budget, the_watch_leaves_half_of_a_users_bucket)
{
    start();
    cr_expect_eq(wait_for("ada", SPEND_WATCH), 0);
    cr_expect_gt(wait_for("ada", SPEND_WATCH), 0);
    cr_expect_eq(granted("ada", 10), 2);
}

Test(budget, a_token_is_there_after_the_wait)
{
    start();
    settings.max_rate = 600;
    Duration wait = 0;
    WAIT_UNTIL((wait = wait_for("ada", SPEND_NEED)) > 0);
    cr_assert(wait > 0 && wait <= 100 * MILLISECOND);
    clock_sleep(wait + MILLISECOND);
    cr_expect_eq(granted("ada", 1), 1);
}

Test(budget, the_site_caps_all_users_and_a_refusal_spends_nothing)
{
    start();
    settings.site_rate = 0.01;
    cr_expect_eq(granted("ada", 5), 1);
    cr_expect_eq(granted("bob", 5), 0);
    settings.site_rate = 0;
    cr_expect_eq(granted("bob", 5), 3);
}

static unsigned renewals_granted(const char *user, unsigned attempts)
{
    unsigned count = 0;
    while (attempts--)
        count += wait_for(user, SPEND_RENEWAL) == 0;
    return count;
}

/* The site's bucket holds ten tokens, and gains one in 2.5 s. */
static void limit_the_site(void)
{
    start();
    settings.site_rate = 24;
    settings.max_burst = 1000;
}

Test(budget, nineteen_watchers_leave_room_for_three_typed_commands)
{
    limit_the_site();
    Moment began = clock_now();
    unsigned total = 0;
    for (char name[] = "a"; name[0] < 'a' + 19; name[0]++)
        total += renewals_granted(name, 2);
    cr_expect_eq(granted("typist", 3), 3);
    cr_expect_leq(total + 3, 10 + 0.4 * in_seconds(clock_now() - began));
}

Test(budget, a_runaway_leaves_a_token_for_a_light_user)
{
    limit_the_site();
    cr_expect_lt(granted("runaway", 30), 30);
    cr_expect_eq(granted("typist", 1), 1);
}

Test(budget, a_hosts_floor_passes_the_users_bucket_but_not_the_sites)
{
    start();
    SharedRequest floor = {"ada", SPEND_NEED, .is_floor = true};
    cr_assert_eq(granted("ada", 4), 3);
    cr_expect_eq(shared_budget_take(&settings, &floor).wait, 0);
    settings.site_rate = 0.01;
    cr_expect_eq(shared_budget_take(&settings, &floor).wait, 0);
    SharedVerdict verdict = shared_budget_take(&settings, &floor);
    cr_expect(verdict.wait > 0 && strcmp(verdict.limit.name, "site_rate") == 0);
}

static void *take_many(void *total)
{
    *(_Atomic unsigned *)total += granted("ada", 20);
    return NULL;
}

Test(budget, takers_at_once_get_no_more_than_the_burst)
{
    start();
    settings.max_burst = 50;
    _Atomic unsigned total = 0;
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, take_many, (void *)&total), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    cr_expect_eq(total, 50);
}

Test(budget, nonsense_in_a_key_is_mended)
{
    start();
    cr_assert(replies(ARGV("SET", "qshield:user:ada", "-nan x"), "OK"));
    cr_assert(replies(ARGV("SET", "qshield:user:bob", "999999.0 99999999999999999999"), "OK"));
    cr_expect_eq(granted("ada", 10), 3);
    cr_expect_eq(granted("bob", 10), 3);
}

Test(budget, the_acl_allows_nothing_else)
{
    start();
    cr_expect(replies(ARGV("GET", "other"), "NOPERM"));
    cr_expect(replies(ARGV("KEYS", "*"), "NOPERM"));
    cr_expect(replies(ARGV("CONFIG", "GET", "dir"), "NOPERM"));
    cr_expect(replies(ARGV("EVAL", "return redis.call('DBSIZE')", "0"), "ERR"));
}

Test(budget, a_wrong_password_holds_nobody_up_and_is_not_shown)
{
    start();
    Buffer cause = {0};
    cr_expect(shared_budget_check(&settings, &cause), "%s", buffer_text(&cause));
    *strstr(settings.shared_budget, SERVER_PASSWORD) = 'x';
    cr_expect_eq(granted("ada", 10), 10);
    cr_expect_not(shared_budget_check(&settings, &cause));
    cr_expect(strstr(cause.data, "refused the login") && !strstr(cause.data, &SERVER_PASSWORD[1]));
    buffer_release(&cause);
}

static Moment present = HOUR;

static Moment read_present(void)
{
    return present;
}

Test(budget, a_frozen_server_is_left_alone_for_a_while_and_then_counts_again)
{
    start();
    cr_assert_eq(granted("ada", 4), 3);
    clock_inject(read_present, NULL);
    server_signal(SIGSTOP);
    cr_expect_eq(granted("ada", 1), 1);
    server_signal(SIGCONT);
    cr_expect_eq(granted("ada", 5), 5);
    present += MINUTE;
    cr_expect_eq(granted("ada", 5), 0);
    server_end();
    cr_expect_eq(granted("ada", 5), 5);
    clock_inject(NULL, NULL);
}
