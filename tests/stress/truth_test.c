/* The judge itself: it passes the real commands' answers, and fails each kind of wrong one. */
#include "tests/stress/scenario.h"

#include <stdio.h>

TestSuite(truth, .init = scenario_prepare, .fini = session_end);

static size_t wrong_among(Observation first, Observation second)
{
    return count_wrong_answers(&(Observations){(Observation[]){first, second}, 2, 2}, &scenario.allowances);
}

static Observation at_the_time_of(Observation seen, Observation other)
{
    seen.ran.began = other.ran.began;
    seen.ran.ended = other.ran.ended;
    return seen;
}

Test(truth, tells_right_answers_from_wrong_ones)
{
    cr_assert(freopen("/dev/null", "w", stderr));
    Observation held = {ASK_JOB, 7, *real(ARGV("qstat", "-j", "7"))};
    Observation listed = {ASK_LISTING, 0, *real(ARGV("qstat"))};
    Observation deletion = {ASK_CHANGE, 7, *real(ARGV("qdel", "7"))};
    Observation gone = {ASK_JOB, 7, *real(ARGV("qstat", "-j", "7"))};
    Observation unlisted = {ASK_LISTING, 0, *real(ARGV("qstat"))};
    cr_expect_eq(wrong_among(held, gone), 0);
    cr_expect_eq(wrong_among(listed, unlisted), 0);
    cr_expect_eq(wrong_among(listed, at_the_time_of(held, gone)), 0, "a cached answer may be a little old");

    cr_expect_eq(wrong_among(deletion, at_the_time_of(held, gone)), 1, "but not older than a change");
    cr_expect_eq(wrong_among(deletion, at_the_time_of(listed, gone)), 1);
    cr_expect_eq(wrong_among(at_the_time_of(gone, held), at_the_time_of(unlisted, held)), 2, "a lost job");
    held.ran.out.size -= 100;
    listed.ran.out.size -= 100;
    cr_expect_eq(wrong_among(held, listed), 2, "cut-off answers");
}
