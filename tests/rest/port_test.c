#include "common/memory.h"
#include "tests/rest/forwarder.h"
#include "tests/rest/rest.h"

#include <sys/stat.h>
#include <unistd.h>

static int port;
static Buffer authorization;

static void with_port(void)
{
    with_five_jobs();
    session_set("QSHIELD_CORS_ORIGINS=https://grafana.example.org");
    port = open_dashboard(&authorization);
}

TestSuite(port, .init = with_port, .fini = session_end);

static const char *token(void)
{
    return strrchr(buffer_text(&authorization), ' ') + 1;
}

static const Response *with_token(const char *line, const char *header)
{
    return request_at(port, line, ARGV(buffer_text(&authorization), header));
}

Test(port, every_route_needs_the_token)
{
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(openapi(), "paths"), path, item)
    {
        char *line = formatted("%s %s", json_object_get(item, "get") ? "GET" : "POST",
                               strchr(path, '{') ? "/v1/jobs/1" : path);
        const Response *refusal = request_at(port, line, NULL);
        cr_expect_eq(refusal->status, 401, "%s", line);
        expect_same(response_header(refusal, "WWW-Authenticate"), "Bearer");
        cr_expect_eq(request_at(port, line, ARGV(formatted("Authorization: Bearer %048d", 0)))->status, 401);
        cr_expect_eq(request_at(port, formatted("%s?token=%s", line, token()), NULL)->status, 401);
    }
    cr_expect_eq(real_status_commands(), 0);
    expect_same(ids_in(body_json(with_token("GET /v1/jobs", NULL))), "1 2 3 4 5 ");
}

Test(port, the_token_is_in_a_private_file_and_no_log)
{
    with_token("GET /v1/jobs", NULL);
    struct stat file;
    cr_assert_eq(stat(session_path("run/token"), &file), 0);
    cr_expect_eq(file.st_mode & 0777, 0600);
    cr_expect(file_has(session_path("run/token"), token()));
    cr_expect(file_has(session_path("run/proxy.log"), "listening on"));
    cr_expect_not(file_has(session_path("run/proxy.log"), token()));
    cr_expect_not(file_has(formatted("/proc/%d/cmdline", (int)proxy_pid()), token()));
}

Test(port, private_routes_do_not_exist_there)
{
    for (const char *const *line = ARGV("POST /shim", "GET /shim/ping", "POST /%73him", "POST /cli/jobs",
                                        "POST /cli/wait", "POST /cli/dashboard", "POST /cli/stop");
         *line; line++)
        cr_expect_eq(with_token(*line, NULL)->status, 404, "%s", *line);
}

Test(port, the_host_must_be_loopback)
{
    cr_expect_eq(with_token("GET /v1/status", "Host: example.org")->status, 403);
    cr_expect_eq(with_token("GET /v1/status", "Host: localhost:9999")->status, 200, "a tunnel's port");
}

Test(port, only_listed_origins_may_read)
{
    static const char ALLOWED[] = "Access-Control-Allow-Origin";
    static const char LISTED[] = "Origin: https://grafana.example.org";
    const Response *preflight = request_at(port, "OPTIONS /v1/jobs", ARGV(LISTED));
    cr_expect_eq(preflight->status, 204);
    expect_text(response_header(preflight, "Access-Control-Allow-Headers"), "Authorization");
    expect_same(response_header(with_token("GET /v1/jobs", LISTED), ALLOWED), "https://grafana.example.org");
    cr_expect_eq(request_at(port, "GET /v1/jobs", ARGV(LISTED))->status, 401);
    expect_same(response_header(with_token("GET /v1/jobs", "Origin: https://example.org"), ALLOWED), "");
    cr_expect_eq(request_at(port, "OPTIONS /v1/jobs", ARGV("Origin: https://example.org"))->status, 401);
}

Test(port, idle_connections_are_cut_but_not_a_quiet_stream)
{
    Connection stream = http_connect_port(port);
    Buffer text = {0};
    cr_assert_eq(http_ask(&stream, "GET /v1/events", ARGV(buffer_text(&authorization))).status, 200);
    cr_assert(http_take_until(&stream, "event: roster", &text));
    Connection idle[] = {http_connect_port(port), http_connect_port(port)};
    http_send(&idle[1], "GET /v1/jobs HTTP/1.1\r\nHost: loc");
    cr_expect(http_await_close(&idle[0]) && http_await_close(&idle[1]));
    submit("late", "sleep 3600");
    request("POST /v1/refresh");
    cr_expect(http_take_until(&stream, "\"late\"", &text));
}

Test(port, a_full_port_leaves_the_socket_free)
{
    for (int i = 0; i < 200; i++)
        http_connect_port(port);
    cr_expect_eq(shimmed(ARGV("qstat", "-j", "1"))->status, 0);
    cr_expect_eq(request("GET /v1/jobs")->status, 200);
}

Test(port, the_command_prints_directions_and_closes_it)
{
    cr_assert_eq(unlink(session_path("run/token")), 0);
    const char *directions = buffer_text(&shimmed(ARGV("qshield", "dashboard"))->out);
    cr_expect(file_has(session_path("run/token"), token()));
    expect_text(directions, formatted("http://127.0.0.1:%d/#token=%s\n", port, token()));
    expect_text(directions, formatted("ssh -N -L %d:127.0.0.1:%d ", port, port));
    cr_expect_eq(shimmed(ARGV("qshield", "dashboard", "--close"))->status, 0);
    cr_expect_neq(access(session_path("run/token"), F_OK), 0);
    port = open_dashboard(&(Buffer){0});
    cr_expect_eq(with_token("GET /v1/jobs", NULL)->status, 401, "the old token still works");
}

Test(port, a_port_that_cannot_be_had_is_named)
{
    int taken = 0;
    listen_on_loopback(&taken);
    const Ran *ran = shimmed(ARGV("qshield", "dashboard", "--port", formatted("%d", taken)));
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), formatted("127.0.0.1:%d: Address already in use", taken));
    cr_expect_eq(with_token("GET /v1/status", NULL)->status, 200, "the open port is lost");
    cr_expect_eq(shimmed(ARGV("qshield", "dashboard", "--port", "65536"))->status, 2);
}

Test(listen, is_off_unless_set, .init = with_proxy, .fini = session_end)
{
    get_json("/v1/jobs");
    cr_expect_not(file_has(session_path("run/proxy.log"), "listening on"));
    shimmed(ARGV("qshield", "stop"));
    session_set("QSHIELD_LISTEN=127.0.0.1:0");
    start_proxy();
    cr_expect(file_has(session_path("run/proxy.log"), "listening on 127.0.0.1:"));
    cr_expect_eq(access(session_path("run/token"), F_OK), 0);
}

Test(port, later_proxies_open_it_with_a_new_token_until_it_is_closed)
{
    shimmed(ARGV("qshield", "stop"));
    start_proxy();
    cr_expect_eq(with_token("GET /v1/status", NULL)->status, 401);
    shimmed(ARGV("qshield", "stop"));
    cr_expect_eq(shimmed(ARGV("qshield", "dashboard", "--close"))->status, 0);
    start_proxy();
    cr_expect_neq(access(session_path("run/token"), F_OK), 0);
}

static const char *page_key(void)
{
    Connection connection = http_connect_port(port);
    Response response = http_ask(&connection, "GET /page/key", ARGV(buffer_text(&authorization)));
    cr_assert_eq(response.status, 200);
    return buffer_text(&response.body);
}

Test(port, a_key_does_not_move_to_another_port)
{
    const char *key = page_key();
    shimmed(ARGV("qshield", "stop"));
    listen_on_loopback(&port);
    authorization = (Buffer){0};
    port = open_dashboard(&authorization);
    cr_expect_str_neq(page_key(), key);
}
