#include "tests/service/checks.h"

#include "common/memory.h"

#include <stdio.h>

void begin_on_stand_in(void)
{
    if (!cluster_begin("sge", NULL, 3))
        cr_skip_test("only root can make a site of its own");
}

bool has_state(SiteReply reply, uint64_t number, JobState wanted)
{
    JobKey key;
    for (JobState state; reply.outcome == SITE_GIVEN && site_take_state(&reply.content, &key, &state);)
        if (job_number(key) == number && state == wanted)
            return true;
    return false;
}

/* A format is shared once two users have asked for it. */
static SiteReply ask_in_turn(Moment oldest, unsigned user, const char *const *argv)
{
    clock_sleep(50 * MILLISECOND);
    answer_since(oldest, user == 1 ? 2 : 1, argv);
    return answer_since(oldest, user, argv);
}

SiteReply await_answer(unsigned user, const char *const *argv)
{
    SiteReply reply;
    WAIT_UNTIL((reply = ask_in_turn(0, user, argv)).outcome != SITE_NOT_NOW);
    cr_assert_eq(reply.outcome, SITE_GIVEN, "%s: %.*s", argv[0], BYTES_ARG(reply.content));
    return reply;
}

static void expire_cache(Place place)
{
    Ran ran = run_at(place, ARGV("qshield", "refresh"));
    ran_release(&ran);
}

static bool compare_with_real(Place place, const char *const *argv)
{
    char account[sizeof "user4294967295"];
    snprintf(account, sizeof account, "user%u", place.user);
    char *call = words_joined(&(Words){(char **)argv, 1 + (argv[1] != NULL), 0});
    char *logged = formatted(argv[1] ? " %s" : " %s \n", call);
    size_t before = commands_run_by(account, place.host, logged);
    Ran cached = run_at(place, argv);
    Ran real = run_at((Place){place.host, place.user, true}, argv);
    expect_output(ran_output(&real), ran_output(&cached), call);
    bool has_run = commands_run_by(account, place.host, logged) > before;
    ran_release(&cached);
    ran_release(&real);
    free(logged);
    free(call);
    return has_run;
}

bool expect_same_bytes(Place place, const char *const *argv)
{
    expire_cache(place);
    return compare_with_real(place, argv);
}

/* The service gets its answer first, as on a busy machine a proxy would not wait for it. */
static bool is_shared_now(Place place, const char *const *argv)
{
    expire_cache(place);
    Moment expired = clock_now() + MILLISECOND;
    WAIT_UNTIL(ask_in_turn(expired, place.user, argv).outcome != SITE_NOT_NOW);
    return !compare_with_real(place, argv);
}

void expect_shared(Place place, const char *const *argv)
{
    bool is_shared = false;
    WAIT_UNTIL((is_shared = is_shared_now(place, argv)));
    if (is_shared)
        return;
    SiteReply reply = answer_for(place.user, argv);
    cr_expect_fail("%s %s is not shared; the service says: %.*s", argv[0], argv[1] ? argv[1] : "",
                   BYTES_ARG(reply.content));
}
