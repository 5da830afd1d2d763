/* Outages, a killed proxy and a damaged store cost no answer. */
#include "common/files.h"
#include "tests/support/expect.h"
#include "tests/system/scheduler/lab.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { JOBS = 4 };

/* The last answer is the listing's. */
static void ask_about_all(const Population *population, const Ran *answers[JOBS + 1])
{
    for (size_t i = 0; i < JOBS; i++)
        answers[i] = ask(THROUGH_SHIMS, DRIVER.poll, &population->jobs[i]);
    answers[JOBS] = ask(THROUGH_SHIMS, DRIVER.listing, NULL);
}

static Population warm_up(const Ran *answers[JOBS + 1])
{
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, JOBS);
    ask_about_all(&population, answers);
    ask_about_all(&population, answers);
    for (size_t i = 0; i <= JOBS; i++)
        cr_assert(ran_printed(answers[i], population.jobs[i % JOBS].name));
    return population;
}

/* The server is back before anything is asserted, as later tests need it. */
static void check_outage(ServerAction begin, ServerAction end)
{
    session_set("QSHIELD_INTERVAL=2s");
    const Ran *before[JOBS + 1];
    Population population = warm_up(before);
    DRIVER.server(begin);
    size_t tried = real_status_commands();
    const Ran *during[2][JOBS + 1];
    ask_about_all(&population, during[0]);
    clock_sleep(2500 * MILLISECOND);
    WAIT_UNTIL((ask_about_all(&population, during[1]), real_status_commands() > tried));
    DRIVER.server(end);
    await_server();
    for (size_t i = 0; i <= JOBS; i++) {
        expect_output(ran_output(during[0][i]), ran_output(during[1][i]), "in the outage");
        cr_expect(during[1][i]->status == 0 && ran_printed(during[1][i], population.jobs[i % JOBS].name),
                  "answer %zu was lost: %s", i, buffer_text(&during[1][i]->err));
    }
    cr_expect_gt(proxy_counter("calls", "stale"), 0);
}

Test(scheduler, known_jobs_keep_their_answer_while_the_server_is_frozen)
{
    check_outage(SERVER_FREEZE, SERVER_THAW);
}

Test(scheduler, known_jobs_keep_their_answer_while_the_server_is_stopped)
{
    check_outage(SERVER_STOP, SERVER_START);
}

static void expect_right_answers(const Population *population)
{
    const Ran *listing = ask(THROUGH_SHIMS, DRIVER.listing, NULL);
    for (size_t i = population->count; i-- > 0;) {
        const Job *job = &population->jobs[i];
        const Ran *ran = ask(THROUGH_SHIMS, DRIVER.poll, job);
        cr_expect(ran->status == 0 && ran_printed(ran, job->name) && !ran->err.size,
                  "job %" PRIu64 ": exit %d: %s", job->number, ran->status, buffer_text(&ran->err));
        cr_expect(ran_printed(listing, job->name), "job %" PRIu64 " is not listed", job->number);
    }
    Words argv = pattern_with_numbers(DRIVER.poll, &population->jobs[0].number, 1);
    char *difference = difference_from_real(STREAMS_APART, words_list(&argv));
    cr_expect_null(difference, "%s", difference);
    words_release(&argv);
}

Test(scheduler, the_call_after_kill_9_is_right)
{
    session_set("QSHIELD_INTERVAL=10m");
    const Ran *answers[JOBS + 1];
    Population population = warm_up(answers);
    cr_assert(proxy_kill());
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, 1);
    expect_right_answers(&population);
    cr_expect_neq(proxy_pid(), 0, "no new proxy started");
}

static void scribble_over(const char *path)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    Buffer garbage = {0};
    Random random = {7};
    for (off_t left = later_of(lseek(fd, 0, SEEK_END), 4096); left > 0; left--)
        buffer_add_char(&garbage, (char)random_below(&random, 256));
    cr_assert(lseek(fd, 0, SEEK_SET) == 0 && write_all(fd, buffer_bytes(&garbage)));
    close(fd);
    buffer_release(&garbage);
}

static void scribble_over_store(void)
{
    cr_assert_eq(access(session_path("run/cache.db"), F_OK), 0);
    scribble_over(session_path("run/cache.db"));
    scribble_over(session_path("run/cache.db-wal"));
}

Test(scheduler, the_call_after_garbage_in_the_store_is_right)
{
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_WATCH=none");
    session_set("QSHIELD_BURST=100");
    const Ran *answers[JOBS + 1];
    Population population = warm_up(answers);
    scribble_over_store();
    expect_right_answers(&population);
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, 1);
    expect_right_answers(&population);

    proxy_kill();
    scribble_over_store();
    expect_right_answers(&population);
    expect_right_answers(&population);
    size_t before = real_status_commands();
    expect_right_answers(&population);
    cr_expect_eq(real_status_commands(), before, "caching did not resume:\n%s", real_commands_text());
}

/* sshd, like `$(...)`, waits until every holder of the session's pipes has closed them. */
Test(scheduler, the_call_that_starts_the_proxy_leaves_it_no_pipe)
{
    Population population = {0};
    submit_jobs(AROUND_SHIMS, &population, PLAN_HELD, 1);
    Words argv = words_from(ARGV("sh", "-c", "x=$(\"$@\" 7>&1 9>&2) && echo \"$x\"", "sh"));
    Words listing = pattern_with_numbers(DRIVER.listing, NULL, 0);
    words_add_all(&argv, &listing);
    cr_assert_eq(proxy_pid(), 0);
    const Ran *ran = shimmed(words_list(&argv));
    cr_expect_not(ran->timed_out);
    cr_expect(ran_printed(ran, population.jobs[0].name));
    cr_expect_neq(proxy_pid(), 0, "no proxy outlived the call");
}
