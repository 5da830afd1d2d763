/* REST and `qshield wait` on the driver's scheduler. */
#include "tests/system/http.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The drivers have no plans for these two states. A command that starts with "root" is run as root. */
static const struct {
    const char *dialect;
    Pattern defer; /* of a held job, which stays queued when it is then released */
    Pattern release;
    Pattern suspend;
} CHANGES[] = {
    {"sge", ARGV("qalter", "-a", "203701010000", "{id}"), ARGV("qrls", "{id}"), ARGV("qmod", "-sj", "{id}")},
    {"slurm", ARGV("scontrol", "update", "JobId={id}", "StartTime=now+1days"),
     ARGV("scontrol", "release", "{id}"), ARGV("root", "scontrol", "suspend", "{id}")},
    {"pbs", ARGV("qalter", "-a", "203701010000", "{id}"), ARGV("qrls", "{id}"),
     ARGV("root", "qsig", "-s", "suspend", "{id}")},
    {"lsf", ARGV("bmod", "-R", "select[ncpus>9999]", "{id}"), ARGV("bresume", "{id}"), ARGV("bstop", "{id}")},
};

static Job submitted(Job job)
{
    submit_job(THROUGH_SHIMS, &job);
    return job;
}

static char *id_of(const Job *job)
{
    return formatted("%" PRIu64, job->number);
}

static const json_t *jobs_of(const Job *job)
{
    Connection connection = http_connect();
    Response response = http_ask(&connection, formatted("GET /v1/jobs?id=%s", id_of(job)), NULL);
    cr_assert_eq(response.status, 200, "%s", buffer_text(&response.body));
    http_close(&connection);
    return json_object_get(json_loads(buffer_text(&response.body), 0, NULL), "jobs");
}

static const char *text_of(const json_t *shown, const char *name)
{
    const char *text = json_string_value(json_object_get(shown, name));
    return text ? text : "";
}

static const json_t *await_state(const Job *job, const char *state)
{
    const json_t *shown;
    WAIT_UNTIL(strcmp(text_of(shown = json_array_get(jobs_of(job), 0), "state"), state) == 0);
    cr_assert_str_eq(text_of(shown, "state"), state, "not %s: %s", state, json_dumps(shown, 0));
    cr_expect(bytes_starts(bytes_of(text_of(shown, "name")), job->name), "%s", json_dumps(shown, 0));
    return shown;
}

/* The session's time zone is not UTC, so a time that was read as local would be hours off. */
static bool is_recent(const json_t *shown, const char *name)
{
    struct tm parts = {0};
    return strptime(text_of(shown, name), "%FT%TZ", &parts) && labs(timegm(&parts) - time(NULL)) < 600;
}

static void expect_wait(const Job *job, int status)
{
    const Ran *ran = shimmed(ARGV("qshield", "wait", "--timeout", "80", id_of(job)));
    cr_expect_eq(ran->status, status, "exit %d: %s%s", ran->status, buffer_text(&ran->out),
                 buffer_text(&ran->err));
}

static void change(Pattern pattern, const Job *job)
{
    Words argv = words_from(ARGV("run"));
    Words command = pattern_with_numbers(pattern, &job->number, 1);
    words_add_all(&argv, &command);
    if (strcmp(pattern[0], "root") == 0)
        lab_command(words_list(&argv));
    else
        cr_assert_eq(ask(THROUGH_SHIMS, pattern, job)->status, 0, "%s failed", pattern[0]);
}

static void expect_queued_and_suspended(const Job *held, const Job *running)
{
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        if (strcmp(CHANGES[i].dialect, DRIVER.dialect) != 0)
            continue;
        change(CHANGES[i].defer, held);
        change(CHANGES[i].release, held);
        change(CHANGES[i].suspend, running);
        await_state(held, "queued");
        await_state(running, "suspended");
    }
}

Test(scheduler, rest_shows_every_state)
{
    lift_budget();
    session_set("QSHIELD_INTERVAL=0.5");
    session_set("TZ=XYZ-5");
    Job held = submitted((Job){.plan = PLAN_HELD});
    Job running = submitted((Job){.plan = PLAN_RUNNING});
    Job killed = submitted((Job){.plan = PLAN_RUNNING});
    Job works = submitted((Job){.plan = PLAN_SHORT});
    Job fails = submitted((Job){.plan = PLAN_SHORT, .exit_status = 3});
    Job array = submitted((Job){.plan = PLAN_SHORT, .tasks = DRIVER.has_arrays ? 3 : 0});
    expect_wait(&works, 0);
    expect_wait(&fails, 1);
    expect_wait(&array, 0);
    cr_expect_eq(json_array_size(jobs_of(&array)), DRIVER.has_arrays ? 3 : 1);

    const json_t *shown = await_state(&fails, "failed");
    cr_expect(json_integer_value(json_object_get(shown, "exit_status")) == 3 && is_recent(shown, "end_time"),
              "%s", json_dumps(shown, 0));
    cr_expect(json_equal(json_object_get(await_state(&works, "done"), "exit_status"), json_integer(0)));
    cr_expect(is_recent(await_state(&held, "held"), "submit_time"));
    shown = await_state(&running, "running");
    cr_expect(json_equal(json_object_get(shown, "hosts"), json_pack("[s]", "node1")) &&
                  is_recent(shown, "start_time"),
              "%s", json_dumps(shown, 0));

    await_state(&killed, "running");
    change(DRIVER.cancel, &killed);
    expect_wait(&killed, 1);
    /* The stand-in has neither. */
    if (!DRIVER.works_without_root)
        expect_queued_and_suspended(&held, &running);
}

Test(scheduler, rest_requests_share_one_refresh)
{
    session_set("QSHIELD_INTERVAL=1h");
    session_set("QSHIELD_WATCH=none");
    /* The first look reads the history, where the ends of earlier tests' jobs may outdate the list. */
    shimmed(ARGV("qshield", "jobs"));
    shimmed(ARGV("qshield", "stop"));
    Job job = submitted((Job){.plan = PLAN_HELD});
    cr_assert(ran_printed(shimmed(ARGV("qshield", "jobs")), job.name));
    const char *const *lines =
        ARGV("GET /v1/summary", "GET /metrics", formatted("GET /v1/jobs/%s", id_of(&job)),
             "GET /v1/jobs?state=held&limit=1");
    size_t commands = real_status_commands();
    Connection connection = http_connect();
    for (uint64_t i = 0; i < number_from_environment("TEST_REQUESTS", 100000); i++) {
        Response response = http_ask(&connection, lines[i % 4], NULL);
        if (response.status != 200)
            cr_assert_fail("%s: %d %s", lines[i % 4], response.status, buffer_text(&response.body));
        response_release(&response);
    }
    cr_expect_eq(real_status_commands(), commands, "%s", real_commands_text());
    Response metrics = http_ask(&connection, "GET /metrics", NULL);
    cr_expect(bytes_has(buffer_bytes(&metrics.body), "\nqshield_refresh_duration_seconds_count 1\n"));
}

static void enter_network_of_proxy(void)
{
    int network = open(formatted("/proc/%d/ns/net", (int)proxy_pid()), O_RDONLY | O_CLOEXEC);
    cr_assert_eq(setns(network, CLONE_NEWNET), 0);
    close(network);
}

Test(scheduler, rest_gives_another_user_nothing)
{
    enum { NOBODY = 65534 };
    if (DRIVER.works_without_root)
        cr_skip_test("this lab has one user");
    Buffer authorization = {0};
    int port = open_dashboard(&authorization);
    cr_expect_eq(http_connect_as(NOBODY).fd, -1);
    /* No mode keeps root out, so this tests the proxy's own check. */
    Connection connection = http_connect_as(0);
    cr_assert_geq(connection.fd, 0);
    cr_expect_eq(http_ask(&connection, "GET /v1/status", NULL).head.size, 0);

    enter_network_of_proxy();
    connection = http_connect_port(port);
    cr_expect_eq(http_ask(&connection, "GET /v1/jobs", ARGV(buffer_text(&authorization))).status, 200);
    cr_assert_eq(seteuid(NOBODY), 0);
    cr_expect_eq(open(session_path("run/token"), O_RDONLY), -1);
    connection = http_connect_port(port);
    cr_expect_eq(http_ask(&connection, "GET /v1/jobs", NULL).status, 401);
    cr_assert_eq(seteuid(0), 0);
}
