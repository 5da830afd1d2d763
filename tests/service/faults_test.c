/* The service is killed, frozen and replaced while users submit and list. */
#include "common/memory.h"
#include "tests/service/checks.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { USERS = 3, ROUNDS_PER_FAULT = 6 };

static atomic_bool is_over;
static atomic_uint rounds[USERS + 1];
static atomic_uint wrong_answers;

static void judge(Place place, const char *name, const char *const *argv)
{
    Ran cached = run_at(place, argv);
    Ran real = run_at((Place){.user = place.user, .is_direct = true}, ARGV("qstat", "-u", name));
    char *difference = output_difference(ran_output(&real), ran_output(&cached));
    if (difference)
        cr_log_error("%s: %s", name, difference);
    wrong_answers += difference != NULL;
    free(difference);
    ran_release(&cached);
    ran_release(&real);
}

/* A user's jobs change only by their own commands, so every listing must equal the real one. */
static void *work(void *number)
{
    Place place = USER((unsigned)(uintptr_t)number);
    char *name = formatted("user%u", place.user);
    for (; !is_over; rounds[place.user]++) {
        if (rounds[place.user] % 3 == 0)
            wrong_answers += !prints_at(place, ARGV("qsub", "-h", "-b", "y", "-N", "job", "true"), "job");
        judge(place, name, ARGV("QSHIELD_INTERVAL=1s", "qstat", "-u", name));
        clock_sleep(400 * MILLISECOND);
    }
    free(name);
    return NULL;
}

static void let_users_work(void)
{
    for (unsigned user = 1, before = rounds[1]; user <= USERS; user++) {
        WAIT_UNTIL(rounds[user] >= before + ROUNDS_PER_FAULT);
        cr_assert_geq(rounds[user], before + ROUNDS_PER_FAULT, "user%u is stuck", user);
    }
}

/* The service runs the listing only when proxies ask for it. */
static void await_sharing(void)
{
    size_t queries = commands_run_by("qshield", 0, "qstat -u *\n");
    WAIT_UNTIL(commands_run_by("qshield", 0, "qstat -u *\n") > queries + 1);
    cr_assert_gt(commands_run_by("qshield", 0, "qstat -u *\n"), queries + 1, "no proxy asks the service");
    let_users_work();
}

Test(faults, callers_get_right_answers_throughout, .init = begin_on_stand_in, .fini = cluster_end)
{
    service_start(0);
    pthread_t threads[USERS];
    for (size_t i = 0; i < USERS; i++)
        pthread_create(&threads[i], NULL, work, (void *)(i + 1));
    await_sharing();

    kill(service_pid(0), SIGSTOP);
    let_users_work();
    kill(service_pid(0), SIGCONT);
    await_sharing();

    service_end(0, SIGKILL);
    let_users_work();
    service_start(0);
    await_sharing();

    /* An upgrade replaces the program under the running service, and then restarts it on the old store. */
    cluster_do("cd tree/bin; cp qshield new; mv new qshield");
    cr_expect_eq(service_end(0, SIGTERM), 0);
    service_start(0);
    await_sharing();

    is_over = true;
    for (size_t i = 0; i < USERS; i++)
        pthread_join(threads[i], NULL);
    cr_expect_eq(wrong_answers, 0);
    cr_expect_lt(commands_run_by("user1", 0, "qstat -u user1\n"), rounds[1], "nothing was shared");
}
