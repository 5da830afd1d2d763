/* The budget on one host, with a clock that the test moves and a /dev/shm of its own. */
#include "proxy/cache/run/budget.h"
#include "proxy/site/usage_report.h"
#include "proxy/usage/usage_directory.h"
#include "tests/site/server.h"
#include "tests/site/world.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>

static Moment present = HOUR;
static Budget *budget;
static Settings settings = {
    .interval = 30 * SECOND, .rate = 30, .burst = 20, .pass_rate = 300, .pass_burst = 600, .enforce = true};

static Moment read_present(void)
{
    return present;
}

static void begin(void)
{
    world_isolate();
    cr_assert(mount("none", "/dev/shm", "tmpfs", 0, NULL) == 0 &&
              mount("none", "/var/lib", "tmpfs", 0, NULL) == 0);
    budget = budget_open(-1);
    clock_inject(read_present, NULL);
}

static void end(void)
{
    clock_inject(NULL, NULL);
    if (budget)
        budget_close(budget);
    server_end();
}

TestSuite(buckets, .fini = end);

static unsigned granted(Spending spending, unsigned attempts)
{
    unsigned count = 0;
    while (attempts--)
        count += budget_take(budget, &settings, spending) == 0;
    return count;
}

/* The clock moves a little with each reading. */
static bool is_about(Duration duration, Duration expected)
{
    return llabs(duration - expected) < 10 * MILLISECOND;
}

static void set_limit(double max_rate, double max_burst)
{
    settings.limited = true;
    settings.max_rate = max_rate;
    settings.max_burst = max_burst;
}

static uint64_t reported(UsageCounter counter)
{
    UsageReport report = usage_report_read(ARGV(USUAL_USAGE_PARENT));
    uint64_t count = report.count ? report.users[0].record.counts[counter] : 0;
    usage_report_release(&report);
    return count;
}

Test(buckets, the_watch_leaves_tokens_for_renewals_and_both_leave_half_of_the_pass_bucket)
{
    begin();
    cr_expect_eq(granted(SPEND_WATCH, 700), 15 + 300);
    cr_expect_eq(granted(SPEND_RENEWAL, 50), 5);
    cr_expect_null(budget_limit(budget, &settings, SPEND_NEED).name);
    cr_expect_eq(granted(SPEND_NEED, 700), 300);
    cr_expect_eq(granted(SPEND_SUBMIT, 700), 700);
    cr_expect(is_about(budget_delay(budget, &settings, SPEND_NEED, 5), SECOND));
    cr_expect_str_eq(budget_limit(budget, &settings, SPEND_NEED).name, "pass_rate");
    cr_expect_str_eq(budget_limit(budget, &settings, SPEND_RENEWAL).name, "rate");
}

Test(buckets, one_budget_binds_every_command)
{
    begin();
    settings.one_budget = true;
    cr_expect_eq(granted(SPEND_WATCH, 50), 10);
    cr_expect_eq(granted(SPEND_NEED, 50), 10);
    cr_expect_eq(granted(SPEND_RENEWAL, 50), 0);
    budget_earn(budget, &settings, 2);
    cr_expect_eq(granted(SPEND_NEED, 50), 2);
}

Test(buckets, the_sites_limit_binds_all_but_submits_which_have_their_own)
{
    begin();
    set_limit(6, 4);
    settings.max_submit_rate = 60;
    settings.max_submit_burst = 3;
    cr_expect_eq(granted(SPEND_WATCH, 9), 2);
    cr_expect_eq(granted(SPEND_RENEWAL, 1) + granted(SPEND_NEED, 9), 2);
    budget_earn(budget, &settings, 5);
    Limit limit = budget_limit(budget, &settings, SPEND_NEED);
    cr_expect(limit.is_of_site && limit.per_minute == 6 && strcmp(limit.name, "max_rate") == 0);
    cr_expect_eq(granted(SPEND_SUBMIT, 9), 3);
    cr_expect(is_about(budget_take(budget, &settings, SPEND_SUBMIT), SECOND));
    cr_expect_eq(reported(USAGE_SUBMITS), 3);
}

Test(buckets, what_another_process_spends_is_seen_soon_and_never_spent_twice)
{
    begin();
    settings.one_budget = true;
    cr_expect_eq(budget_tokens(budget, &settings), 20);
    Budget *other = budget_open(-1);
    for (int i = 0; i < 20; i++)
        cr_expect_eq(budget_take(other, &settings, SPEND_RENEWAL), 0);
    present += SECOND;
    cr_expect(is_about(budget_delay(budget, &settings, SPEND_RENEWAL, 1), SECOND));
    present += SECOND + MILLISECOND;
    cr_expect_eq(budget_take(other, &settings, SPEND_RENEWAL), 0);
    cr_expect_eq(granted(SPEND_RENEWAL, 1), 0);
    budget_close(other);
}

Test(buckets, a_trial_delays_nothing_counts_what_it_would_and_leaves_no_debt)
{
    begin();
    set_limit(30, 5);
    settings.enforce = false;
    settings.max_submit_rate = 60;
    settings.max_submit_burst = 10;
    cr_expect_eq(granted(SPEND_NEED, 25) + granted(SPEND_RENEWAL, 3) + granted(SPEND_SUBMIT, 14), 42);
    cr_expect_eq(budget_delay(budget, &settings, SPEND_NEED, 1), 0);
    cr_expect_eq(reported(USAGE_WOULD_THROTTLE), 20 + 4);
    cr_expect_eq(reported(USAGE_WOULD_WAIT), 20 * 2 * SECOND + 4 * SECOND);
    cr_expect_eq(reported(USAGE_WOULD_SKIP), 3);
    settings.enforce = true;
    cr_expect(is_about(budget_take(budget, &settings, SPEND_NEED), 2 * SECOND));
}

Test(buckets, a_trial_counts_the_commands_that_min_interval_would_save)
{
    begin();
    settings.enforce = false;
    settings.trial_interval = 20 * SECOND;
    settings.interval = 5 * SECOND;
    for (int i = 0; i < 12; i++, present += 5 * SECOND)
        cr_expect_eq(granted(SPEND_WATCH, 1) + granted(SPEND_RENEWAL, 1), 2);
    cr_expect_eq(reported(USAGE_WOULD_SKIP), 9 + 9);
    cr_expect_eq(reported(USAGE_WOULD_THROTTLE), 0);
}

Test(buckets, with_the_lasting_folder_an_emptied_dev_shm_buys_nothing)
{
    begin();
    must_run(ARGV("install", "-d", "-m", "1777", LASTING_USAGE_PARENT));
    set_limit(6, 4);
    cr_expect_eq(granted(SPEND_NEED, 9), 4);
    budget_close(budget);
    cr_assert_eq(mount("none", "/dev/shm", "tmpfs", 0, NULL), 0);
    budget = budget_open(-1);
    cr_expect_eq(granted(SPEND_NEED, 9), 0);
}

Test(buckets, a_limit_on_file_size_kills_nobody)
{
    begin();
    settings.max_submit_rate = settings.max_submit_burst = 2;
    cr_assert(set_soft_limit(RLIMIT_FSIZE, 0));
    unsigned count = granted(SPEND_SUBMIT, 5);
    cr_assert(set_soft_limit(RLIMIT_FSIZE, RLIM_INFINITY));
    cr_expect_eq(count, 2);
}

static void empty_the_sites_bucket(void)
{
    begin();
    clock_inject(NULL, NULL);
    snprintf(settings.shared_budget, sizeof settings.shared_budget, "%s", server_start());
    clock_inject(read_present, NULL);
    settings.site_rate = 0.01;
    cr_assert_eq(budget_take_shared(budget, &settings, SPEND_NEED, "ada"), 0);
}

Test(buckets, site_rate_has_no_floor_but_holds_a_call_for_five_minutes_at_most)
{
    empty_the_sites_bucket();
    present += HOUR;
    Moment began = present;
    for (Duration delay; (delay = budget_take_shared(budget, &settings, SPEND_NEED, "ada"));
         present += delay) {
        cr_assert(is_about(budget_delay(budget, &settings, SPEND_NEED, 1), delay));
        cr_assert_str_eq(budget_limit(budget, &settings, SPEND_NEED).name, "site_rate");
        cr_assert_gt(budget_take_shared(budget, &settings, SPEND_RENEWAL, "ada"), 0);
    }
    cr_expect(present - began >= 5 * MINUTE && present - began <= 5 * MINUTE + 10 * SECOND);
    cr_expect_gt(budget_take_shared(budget, &settings, SPEND_NEED, "ada"), 0);
}

Test(buckets, a_trial_counts_once_a_command_that_two_limits_would_delay)
{
    empty_the_sites_bucket();
    set_limit(30, 1);
    settings.enforce = false;
    for (int i = 0; i < 4; i++)
        cr_expect(budget_take_shared(budget, &settings, SPEND_NEED, "ada") == 0 && granted(SPEND_NEED, 1));
    cr_expect_eq(reported(USAGE_WOULD_THROTTLE), 4);
}
