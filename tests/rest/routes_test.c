#include "common/memory.h"
#include "tests/rest/rest.h"

#include <sys/socket.h>
#include <unistd.h>

TestSuite(routes, .init = with_proxy, .fini = session_end);

static void await_fresh_jobs(void)
{
    WAIT_UNTIL(json_is_false(json_object_get(get_json("/v1/summary"), "stale")));
}

Test(routes, a_job_is_followed_to_its_outcome)
{
    submit("long", "sleep 3600");
    const json_t *job = get_json("/v1/jobs/6");
    expect_same(member(job, "state"), "\"running\"");
    expect_same(member(job, "native_state"), "\"r\"");
    expect_same(member(job, "hosts"), "[\"node1\"]");
    expect_same(member(job, "exit_status"), "null");
    shimmed(ARGV("qdel", "6"));
    submit("fails", "exit 3");
    submit("works", "exit 0");
    /* The last two came and went between two job lists. */
    WAIT_UNTIL(strcmp(ids_in(get_json("/v1/jobs?state=done,failed")), "6 7 8 ") == 0);
    expect_same(member(get_json("/v1/jobs/6"), "exit_status"), "137");
    expect_same(member(get_json("/v1/jobs/7"), "exit_status"), "3");
    expect_same(member(get_json("/v1/jobs/7"), "state"), "\"failed\"");
    expect_same(
        member(get_json("/v1/summary"), "states"),
        "{\"queued\":0,\"held\":5,\"running\":0,\"suspended\":0,\"done\":1,\"failed\":2,\"ended\":0}");
}

Test(routes, filters_and_pages)
{
    submit("a b&c", "sleep 3600");
    expect_same(ids_in(get_json("/v1/jobs?state=running")), "6 ");
    expect_same(ids_in(get_json("/v1/jobs?queue=all.q")), "6 ");
    expect_same(ids_in(get_json("/v1/jobs?name=a+b%26?")), "6 ");
    expect_same(ids_in(get_json("/v1/jobs?name=g%5B24%5D&state=held")), "2 4 ");
    const json_t *page = get_json("/v1/jobs?limit=4");
    expect_same(ids_in(page), "1 2 3 4 ");
    page =
        get_json(formatted("/v1/jobs?limit=4&cursor=%s", json_string_value(json_object_get(page, "next"))));
    expect_same(ids_in(page), "5 6 ");
    expect_same(member(page, "next"), "null");
}

Test(routes, every_operation_is_as_described)
{
    for (int i = 1; i <= 3; i++)
        shimmed(ARGV("qstat", "-j", formatted("%d", i)));
    write_text(session_path("log"), "");
    shimmed(ARGV("qsub", "-o", session_path("log"), "-b", "y", "sleep 3600"));
    const json_t *paths = json_object_get(get_json("/v1/openapi.json"), "paths");
    cr_assert(json_equal(paths, json_object_get(openapi(), "paths")));
    const char *path;
    json_t *item;
    json_object_foreach((json_t *)paths, path, item)
    {
        const char *target = strchr(path, '{') ? formatted("/v1/jobs/6%s", strchr(path, '}') + 1) : path;
        bool is_get = json_object_get(item, "get");
        cr_expect_eq(request(formatted("%s %s", is_get ? "GET" : "POST", target))->status, 200, "%s", path);
        cr_expect_eq(request(formatted("HEAD %s", target))->status, is_get ? 200 : 405, "%s", path);
        const Response *refused = request(formatted("DELETE %s", target));
        cr_expect_eq(refused->status, 405, "%s", path);
        expect_same(response_header(refused, "Allow"), is_get ? "GET, HEAD" : "POST");
    }
}

Test(routes, the_check_of_schemas_finds_faults)
{
    json_t *job = json_deep_copy(json_array_get(json_object_get(get_json("/v1/jobs"), "jobs"), 0));
    expect_same(faults_by_schema("Job", job), "");
    json_object_update(job,
                       json_pack("{s:i, s:s, s:s, s:i}", "id", 1, "state", "odd", "end_time", "now", "x", 1));
    json_object_del(job, "user");
    expect_same(faults_by_schema("Job", job),
                "Job lacks user\nid has the wrong type\nstate is not in its enum\n"
                "end_time is no date-time\nJob has the undescribed member x\n");
}

Test(routes, a_tag_lasts_until_the_content_changes)
{
    const char *const *lines = ARGV("GET /v1/jobs", "GET /v1/jobs/1", "GET /v1/summary");
    for (const char *const *line = lines; *line; line++) {
        const char *const *known =
            ARGV(formatted("If-None-Match: \"x\", %s", response_header(request(*line), "ETag")));
        request("POST /v1/refresh");
        await_fresh_jobs();
        cr_expect_eq(request_at(0, *line, known)->status, 304, "%s", *line);
        shimmed(ARGV(line == lines ? "qhold" : "qrls", "1"));
        submit("more", "sleep 3600");
        cr_expect_eq(request_at(0, *line, known)->status, 200, "%s", *line);
    }
}

Test(routes, replies_without_a_body_keep_the_connection_in_step)
{
    Connection connection = http_connect();
    Response head = http_ask(&connection, "HEAD /v1/openapi.json", NULL);
    char *known = formatted("If-None-Match: %s", response_header(&head, "ETag"));
    cr_expect_eq(http_ask(&connection, "GET /v1/openapi.json", ARGV(known)).status, 304);
    Response whole = http_ask(&connection, "GET /v1/openapi.json", NULL);
    cr_assert_eq(whole.status, 200);
    cr_expect_eq(whole.body.size, strtoul(response_header(&head, "Content-Length"), NULL, 10));
}

Test(routes, bad_requests_are_named)
{
    static const char *const CASES[][3] = {
        {"GET /v1/jobs?state=runing", "400", "\"state\""},
        {"GET /v1/jobs?limit=0", "400", "\"limit\""},
        {"GET /v1/jobs?name=%5B", "400", "\"name\""},
        {"GET /v1/jobs?cursor=%ff%0d%0aX:", "400", "\"cursor\""},
        {"GET /v1/jobs?id=abc", "400", "\"id\""},
        {"GET /v1/jobs?colour", "400", "\"colour\""},
        {"GET /v1/summary?state=held", "400", "\"state\""},
        {"GET /v1/jobs/99", "404", ""},
        {"GET /v1/jobs/%ff%22", "404", "\"id\""},
        {"GET /v1/jobs/1%00x", "404", "\"id\""},
        {"GET /v1/jobs?state=held%00x", "400", "\"state\""},
        {"GET /v2/jobs", "404", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const json_t *problem = body_json(request(CASES[i][0]));
        expect_same(member(problem, "status"), CASES[i][1]);
        expect_same(member(problem, "parameter"), CASES[i][2]);
    }
}

Test(routes, oversize_and_broken_requests_are_cut)
{
    cr_expect_eq(request_at(0, "POST /v1/refresh", ARGV("Content-Length: 1025"))->status, 413);
    cr_expect_eq(request_at(0, "POST /cli/jobs", ARGV("Content-Length: 4194305"))->status, 413);
    const char *const *requests =
        ARGV(formatted("GET /%09000d HTTP/1.1\r\nHost: localhost\r\n\r\n", 0),
             formatted("GET / HTTP/1.1\r\nHost: localhost\r\nX: %09000d\r\n\r\n", 0),
             formatted("POST /v1/refresh HTTP/1.1\r\nHost: localhost\r\n"
                       "Transfer-Encoding: chunked\r\n\r\n800\r\n%02048d\r\n",
                       0),
             "\x16\x03\x01 not HTTP\r\n\r\n");
    for (; *requests; requests++) {
        Connection connection = http_connect();
        http_send(&connection, *requests);
        cr_expect(http_await_close(&connection), "%.40s", *requests);
        cr_expect_not(bytes_has(buffer_bytes(&connection.input), " 200 "), "%.40s", *requests);
        http_close(&connection);
    }
    expect_same(ids_in(get_json("/v1/jobs")), "1 2 3 4 5 ");
}

Test(routes, large_bodies_wait_their_turn)
{
    Connection slow[16];
    for (size_t i = 0; i < COUNT_OF(slow); i++) {
        slow[i] = http_connect();
        http_send(&slow[i], "POST /cli/jobs HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                            "Content-Length: 4194304\r\n\r\n");
        cr_assert(http_take_until(&slow[i], "100 Continue", &(Buffer){0}));
    }
    Connection late = http_connect();
    http_send(&late, "POST /v1/refresh HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}");
    get_json("/v1/jobs");
    cr_expect_eq(recv(late.fd, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK), -1, "it was answered out of turn");
    http_close(&slow[0]);
    cr_expect_eq(http_receive(&late, true).status, 200);
}

Test(routes, an_odd_name_is_text)
{
    submit(ODD_NAME, "sleep 3600");
    expect_text(buffer_text(&request("GET /v1/jobs/6")->body),
                "\"\\u003cscript>window.ran=1\\u003c/script>\\u001b[31m\\u009b\\ufffd\xc3\xa9\"");
}

Test(routes, a_crowd_shares_one_refresh)
{
    enum { CROWD = 200 };
    Connection connections[CROWD];
    standin(ARGV("set", "hang=1"));
    for (size_t i = 0; i < CROWD; i++) {
        connections[i] = http_connect();
        cr_assert(http_send(&connections[i], "GET /v1/jobs HTTP/1.0\r\n\r\n"));
    }
    WAIT_UNTIL(roster_refreshes());
    for (size_t i = 0; i < CROWD; i += 2)
        http_close(&connections[i]);
    standin(ARGV("set", "hang=0"));
    for (size_t i = 1; i < CROWD; i += 2)
        cr_assert_eq(http_receive(&connections[i], true).status, 200);
    cr_expect_eq(roster_refreshes(), 1);
    request("POST /v1/refresh");
    cr_expect_eq(roster_refreshes(), 1, "nobody has asked since");
    get_json("/v1/summary");
    WAIT_UNTIL(roster_refreshes() > 1);
    cr_expect_eq(roster_refreshes(), 2);
}

Test(routes, an_outage_gives_the_last_jobs_and_says_so)
{
    expect_same(member(get_json("/v1/jobs"), "stale"), "false");
    standin(ARGV("set", "outage=1"));
    request("POST /v1/refresh");
    const json_t *page = get_json("/v1/jobs");
    expect_same(ids_in(page), "1 2 3 4 5 ");
    expect_same(member(page, "stale"), "true");
    expect_text(member(page, "problem"), "Grid Engine");
    cr_expect_eq(request("GET /v1/jobs/99")->status, 503, "an old list proves no absence");
    standin(ARGV("set", "outage=0"));
    await_fresh_jobs();
    cr_expect_eq(request("GET /v1/jobs/99")->status, 404);
}

Test(routes, an_outage_is_never_an_empty_list)
{
    standin(ARGV("set", "outage=1"));
    const Response *response = request("GET /v1/jobs");
    cr_expect_eq(response->status, 503);
    cr_expect_gt(strtol(response_header(response, "Retry-After"), NULL, 10), 0);
    const char *metrics = buffer_text(&request("GET /metrics")->body);
    expect_text(metrics, "\nqshield_jobs_stale 1\n");
    cr_expect_null(strstr(metrics, "qshield_jobs{"));
}

Test(routes, ended_jobs_outlast_the_proxy)
{
    submit("fails", "exit 3");
    WAIT_UNTIL(*ids_in(get_json("/v1/jobs?state=failed")));
    proxy_kill();
    start_proxy();
    expect_same(member(get_json("/v1/jobs/6"), "exit_status"), "3");
}

Test(routes, metrics_count_and_pass_promtool)
{
    for (int i = 0; i < 3; i++)
        shimmed(ARGV("qstat"));
    get_json("/v1/summary");
    const char *metrics = buffer_text(&request("GET /metrics")->body);
    expect_text(metrics, "\nqshield_calls_total{command=\"qstat\",outcome=\"hit\"} 2\n");
    /* The probe, the listing and the job list. */
    expect_text(metrics, "\nqshield_real_commands_total{outcome=\"ok\"} 3\n");
    expect_text(metrics, "\nqshield_jobs{state=\"held\"} 5\n");
    need_program("promtool");
    write_text(session_path("metrics"), metrics);
    Ran checked = process_run((Launch){
        ARGV("sh", "-c", "promtool check metrics <\"$0\"", session_path("metrics")), NULL, STREAMS_ONE_FILE});
    cr_expect(checked.status == 0 && !checked.out.size, "%s", buffer_text(&checked.out));
}

static void with_recording(const char *dialect, const char *job_list)
{
    /* The recordings become the present user's, and too new to be dropped as old. */
    static const char ADAPT[] =
        "cd tests/recordings/$0 && cat $1 mixed.jsonl | sed -e 's/ 20[0-9][0-9]\\\\n/ 2099\\\\n/g' "
        "-e 's/\"env\": {\"TZ\"[^}]*}/\"env\": {}/' -e \"s/user1\\\"]/$(id -un)\\\"]/\" >$2";
    char path[] = "/tmp/qshield-recording.XXXXXX";
    close(mkstemp(path));
    must_run(ARGV("sh", "-c", ADAPT, dialect, job_list, path));
    standin_session_begin(dialect, path);
    unlink(path);
    session_set("QSHIELD_KEEP_ENDED=365d");
    shimmed(ARGV("qshield", "jobs"));
}

TestSuite(recorded, .fini = session_end);

Test(recorded, pbs)
{
    with_recording("pbs", "job-list.jsonl");
    expect_same(ids_in(get_json("/v1/jobs?state=running")), "3.node1 5[3].node1 ");
    expect_same(ids_in(get_json("/v1/jobs?id=5%5B%5D&state=queued")), "5[4].node1 ");
    expect_same(member(get_json("/v1/jobs/1"), "exit_status"), "3");
    expect_same(member(get_json("/v1/summary"), "partial_history"), "false");
    expect_same(member(get_json("/v1/jobs/5%5B2%5D.node1"), "array_index"), "2");
    expect_same(buffer_text(&shimmed(ARGV("qshield", "wait", "0.node1", "1"))->out),
                "0.node1 done\n1 failed\n");
}

Test(recorded, lsf)
{
    with_recording("lsf", "outcomes.jsonl");
    expect_same(member(get_json("/v1/jobs/12"), "native_state"), "\"RUN\"");
    expect_same(member(get_json("/v1/jobs/10"), "state"), "\"held\"");
    expect_same(member(get_json("/v1/jobs/2"), "exit_status"), "3");
    expect_same(member(get_json("/v1/jobs/9%5B2%5D"), "array_index"), "2");
    expect_same(buffer_text(&shimmed(ARGV("qshield", "wait", "1", "9[2]"))->out), "1 done\n9[2] failed\n");
}
