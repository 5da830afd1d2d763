/* The freshness rule, on values alone. A caller arrives at NOW, with the default settings. */
#include "proxy/cache/model/freshness.h"

#include <criterion/criterion.h>

#define NOW (100 * HOUR)
#define AGO(seconds) (NOW - (Duration)((seconds)*SECOND))

static const Settings DEFAULTS = {.interval = 30 * SECOND, .watch = 2 * SECOND, .max_stale = 15 * MINUTE};

static Terms terms(Marked marked)
{
    return terms_of(&DEFAULTS, marked, 0, NOW, NOW);
}

static Freshness by_age(Marked marked, Moment stamp, Lifetime lifetime)
{
    Terms own = terms(marked);
    return freshness_by_age(&own, stamp, lifetime);
}

static Freshness of_job(Marked marked, Moment stamp, JobEvidence job)
{
    Terms own = terms(marked);
    job.family = job.facts;
    return freshness_of_job(&own, stamp, &job);
}

static Freshness of_listing(Marked marked, Moment stamp, ListingEvidence listing)
{
    Terms own = terms(marked);
    return freshness_of_listing(&own, stamp, &listing);
}

Test(freshness, data_expire_with_the_interval_and_are_safe_until_max_stale)
{
    cr_expect_eq(by_age((Marked){0}, AGO(29), KEEP_USUAL), FRESH);
    cr_expect_eq(by_age((Marked){0}, AGO(30), KEEP_USUAL), EXPIRED);
    cr_expect_eq(by_age((Marked){0}, AGO(901), KEEP_USUAL), INVALID);
    cr_expect_eq(by_age((Marked){0}, AGO(3), KEEP_BRIEFLY), INVALID);
    cr_expect_eq(by_age((Marked){.expired_before = AGO(1)}, AGO(2), KEEP_USUAL), EXPIRED);
    cr_expect_eq(by_age((Marked){.invalid_before = AGO(1)}, AGO(2), KEEP_USUAL), INVALID);
}

Test(freshness, a_query_that_began_after_the_request_is_always_good)
{
    Marked later = {.invalid_before = NOW + 2, .submit = NOW + 2};
    cr_expect_eq(by_age(later, NOW + 1, KEEP_NEVER), FRESH);
    cr_expect_eq(of_job(later, NOW + 1, (JobEvidence){.presence = SHOWN_ABSENT}), FRESH);
    cr_expect_eq(of_listing(later, NOW + 1, (ListingEvidence){.is_contradicted = true}), FRESH);
}

Test(freshness, the_sites_interval_binds_an_expiry_and_a_slow_query_stretches_all)
{
    Settings limited = DEFAULTS;
    limited.min_interval = 10 * SECOND;
    Terms own = terms_of(&limited, (Marked){.expired_before = AGO(1)}, 0, NOW, NOW);
    cr_expect_eq(freshness_by_age(&own, AGO(9), KEEP_USUAL), FRESH);
    cr_expect_eq(freshness_by_age(&own, AGO(11), KEEP_USUAL), EXPIRED);
    own = terms_of(&DEFAULTS, (Marked){0}, 10 * SECOND, NOW, NOW);
    cr_expect(own.interval == 50 * SECOND && own.shortest_gap == 50 * SECOND);
}

Test(freshness, the_gap_is_a_tenth_of_the_quiet_time_and_a_kill_restarts_it)
{
    Terms quiet = terms((Marked){0});
    cr_expect_eq(terms_gap(&quiet, AGO(5)), 2 * SECOND);
    cr_expect_eq(terms_gap(&quiet, AGO(100)), 10 * SECOND);
    cr_expect_eq(terms_gap(&quiet, AGO(9000)), 30 * SECOND);
    Terms killed = terms((Marked){.change = AGO(5)});
    cr_expect_eq(terms_gap(&killed, AGO(9000)), 2 * SECOND);
}

Test(freshness, no_such_job_needs_proof)
{
    JobEvidence job = {.presence = SHOWN_ABSENT};
    cr_expect_eq(of_job((Marked){0}, AGO(1), job), INVALID);
    job.facts.submitted = AGO(20);
    cr_expect_eq(of_job((Marked){0}, AGO(1), job), FRESH);
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), INVALID, "the scheduler may have lagged");
    job.facts.seen = AGO(10);
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), FRESH);
    cr_expect_eq(of_job((Marked){0}, AGO(11), job), INVALID);
    job.in_accounting = true;
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), INVALID);
}

Test(freshness, a_live_job_needs_the_watch_past_the_gap)
{
    JobEvidence job = {.presence = SHOWN_LIVE, .watched = {.since = AGO(15), .live = 1, .can_move = true}};
    cr_expect_eq(of_job((Marked){0}, AGO(1), job), FRESH);
    cr_expect_eq(of_job((Marked){0}, AGO(10), job), UNCONFIRMED);
    job.watched.confirmed = AGO(1);
    cr_expect_eq(of_job((Marked){0}, AGO(10), job), FRESH);
    cr_expect_eq(of_job((Marked){0}, AGO(16), job), CHANGED);
    job.facts.ended = AGO(5);
    cr_expect_eq(of_job((Marked){0}, AGO(10), job), INVALID);
}

Test(freshness, a_job_that_awaits_a_person_is_not_watched_until_a_command_comes)
{
    JobEvidence job = {.presence = SHOWN_LIVE, .watched = {.since = AGO(15), .confirmed = AGO(9), .live = 1}};
    cr_expect_eq(of_job((Marked){0}, AGO(10), job), FRESH);
    cr_expect_eq(of_job((Marked){.change = AGO(3)}, AGO(10), job), UNCONFIRMED);
}

Test(freshness, accounting_is_asked_again_while_it_lags_behind_the_watch)
{
    JobEvidence job = {
        .presence = SHOWN_LIVE, .in_accounting = true, .watched = {.since = AGO(4), .confirmed = AGO(1)}};
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), CHANGED);
    job.presence = SHOWN_ENDED;
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), FRESH);
    job.watched.live = 1;
    cr_expect_eq(of_job((Marked){0}, AGO(3), job), CHANGED, "it is the record of an earlier run");
}

Test(freshness, only_an_unbroken_denial_is_renewed)
{
    cr_expect_eq(
        stamp_of_denial(AGO(40), &(WatchedJob){.is_denied = true, .since = AGO(50), .confirmed = AGO(1)}),
        AGO(1));
    cr_expect_eq(
        stamp_of_denial(AGO(40), &(WatchedJob){.is_denied = true, .since = AGO(9), .confirmed = AGO(1)}),
        AGO(40));
    cr_expect_eq(stamp_of_denial(AGO(40), &(WatchedJob){.since = AGO(50), .confirmed = AGO(1)}), AGO(40));
}

Test(freshness, a_listing_follows_submits_and_the_watch)
{
    ListingEvidence listing = {.may_change = true, .jobs_can_move = true};
    cr_expect_eq(of_listing((Marked){.submit = AGO(5)}, AGO(6), listing), INVALID);
    cr_expect_eq(of_listing((Marked){.submit = AGO(5)}, AGO(4), listing), UNCONFIRMED);
    cr_expect_eq(of_listing((Marked){.blind_submit = AGO(5)}, AGO(4), listing), INVALID);
    cr_expect_eq(of_listing((Marked){.submit = AGO(5)}, AGO(4), (ListingEvidence){0}), FRESH);
    listing.confirmed = AGO(1);
    cr_expect_eq(of_listing((Marked){.submit = AGO(5)}, AGO(4), listing), FRESH);
    listing.activity.changed = AGO(1);
    cr_expect_eq(of_listing((Marked){0}, AGO(4), listing), CHANGED);
}
