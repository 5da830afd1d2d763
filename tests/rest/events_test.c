#include "common/memory.h"
#include "tests/rest/rest.h"

TestSuite(events, .init = with_proxy, .fini = session_end);

typedef struct {
    char *name;
    char *id;
    const json_t *data;
} ServerEvent;

/* In HTTP/1.0, so that the stream is not cut into chunks. */
static Connection follow(const char *last_id)
{
    Connection stream = http_connect();
    http_send(&stream, last_id ? formatted("GET /v1/events HTTP/1.0\r\nLast-Event-ID: %s\r\n\r\n", last_id)
                               : "GET /v1/events HTTP/1.0\r\n\r\n");
    cr_assert_eq(http_receive(&stream, false).status, 200);
    return stream;
}

static char *field(const Buffer *block, const char *prefix)
{
    Bytes rest = buffer_bytes(block);
    for (Bytes line; bytes_take_line(&rest, &line);)
        if (bytes_take_prefix(&line, prefix))
            return bytes_copy(bytes_trim(line));
    return duplicate("");
}

/* Passes over comments, and `roster` and `details` events that are not asked for. */
static ServerEvent next_event(Connection *stream, const char *name)
{
    for (Moment give_up = clock_now() + PATIENCE;;) {
        Buffer block = {0};
        cr_assert(http_take_until(stream, "\n\n", &block) && clock_now() < give_up, "no %s event came", name);
        ServerEvent event = {field(&block, "event:"), field(&block, "id:"),
                             json_loads(field(&block, "data:"), 0, NULL)};
        bool is_roster = strcmp(event.name, "roster") == 0;
        if (*event.name && strcmp(event.name, "reset") != 0)
            expect_same(faults_by_schema(is_roster ? "RosterEvent" : "JobEvent", event.data), "");
        if (strcmp(event.name, name) == 0)
            return event;
        cr_assert(is_roster || strcmp(event.name, "details") == 0 || !*event.name,
                  "instead of a %s event: %s", name, buffer_text(&block));
    }
}

static const char *next_change(Connection *stream)
{
    const json_t *data = next_event(stream, "state").data;
    return formatted("%s %s %s", member(data, "job/id"), member(data, "previous_state"),
                     member(data, "job/state"));
}

Test(events, changes_come_in_order)
{
    Connection stream = follow(NULL);
    expect_same(member(next_event(&stream, "roster").data, "stale"), "false");
    submit(ODD_NAME, "sleep 3600");
    request("POST /v1/refresh");
    expect_same(next_change(&stream), "\"6\" null \"running\"");
    shimmed(ARGV("qdel", "6"));
    request("POST /v1/refresh");
    expect_same(next_change(&stream), "\"6\" \"running\" \"ended\"");
    expect_same(next_change(&stream), "\"6\" \"ended\" \"failed\"");
}

Test(events, a_reader_alone_keeps_the_job_list_fresh)
{
    shimmed(ARGV("qshield", "stop"));
    session_set("QSHIELD_INTERVAL=0.2");
    start_proxy();
    Connection stream = follow(NULL);
    next_event(&stream, "roster");
    real(ARGV("qsub", "-h", "-b", "y", "true"));
    expect_same(next_change(&stream), "\"6\" null \"held\"");
    standin(ARGV("set", "outage=1"));
    const json_t *freshness;
    WAIT_UNTIL(json_is_true(json_object_get(freshness = next_event(&stream, "roster").data, "stale")));
    expect_text(member(freshness, "problem"), "Grid Engine");
}

Test(events, a_slow_refresh_is_no_trouble_to_a_reader)
{
    Connection stream = follow(NULL);
    next_event(&stream, "roster");
    standin(ARGV("set", "slow=2"));
    request("POST /v1/refresh");
    expect_same(member(next_event(&stream, "roster").data, "problem"), "null");
}

Test(events, a_reader_resumes_even_with_the_next_proxy)
{
    Connection stream = follow(NULL);
    const char *id = next_event(&stream, "roster").id;
    http_close(&stream);
    submit("missed", "sleep 3600");
    get_json("/v1/jobs");
    proxy_kill();
    start_proxy();
    stream = follow(id);
    expect_same(next_change(&stream), "\"6\" null \"running\"");
}

Test(events, an_id_that_cannot_be_resumed_gets_a_reset)
{
    for (const char *const *id = ARGV("1", "999999999999999999"); *id; id++) {
        Connection stream = follow(*id);
        next_event(&stream, "reset");
        next_event(&stream, "roster");
    }
    const Response *refusal = request_at(0, "GET /v1/events", ARGV("Last-Event-ID: soon"));
    expect_same(member(body_json(refusal), "parameter"), "\"Last-Event-ID\"");
}

Test(events, a_slow_reader_holds_up_nobody_and_misses_nothing)
{
    enum { JOBS = 5000 }; /* their events fill the socket several times over */
    Connection readers[] = {follow(NULL), follow(NULL)};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        next_event(&readers[i], "roster");
    standin(ARGV("generate", formatted("%d", JOBS), "held"));
    request("POST /v1/refresh");
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        for (int number = 6; number < 6 + JOBS; number++)
            cr_assert_str_eq(next_change(&readers[i]), formatted("\"%d\" null \"held\"", number));
        cr_expect_eq(shimmed(ARGV("qstat", "-j", "1"))->status, 0);
    }
    cr_expect_eq(roster_refreshes(), 2);
}

Test(events, a_reader_does_not_keep_the_proxy_from_stopping)
{
    Connection stream = follow(NULL);
    next_event(&stream, "roster");
    cr_expect_eq(shimmed(ARGV("qshield", "stop"))->status, 0);
    cr_expect(http_await_close(&stream));
}
