/* What the server does under any route: bounds on requests and on replies. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/rest/rest.h"

#include <dirent.h>
#include <poll.h>

TestSuite(server, .init = with_proxy, .fini = session_end);

static size_t open_descriptors(void)
{
    DIR *folder = opendir(formatted("/proc/%d/fd", (int)proxy_pid()));
    cr_assert(folder);
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static size_t peak_memory(void)
{
    Buffer status = {0};
    cr_assert(read_file(formatted("/proc/%d/status", (int)proxy_pid()), MIB, &status));
    return strtoul(strstr(buffer_text(&status), "VmHWM:") + strlen("VmHWM:"), NULL, 10) * KIB;
}

static bool proxy_is_sanitized(void)
{
    return strstr(product_tree(), "/sanitized") || strstr(product_tree(), "/threads");
}

static size_t jobs_in(const Response *response)
{
    size_t count = 0;
    for (const char *rest = buffer_text(&response->body); (rest = strstr(rest, "\"scheduler\":")); rest++)
        count++;
    return count;
}

Test(server, slow_readers_of_a_long_list_cost_bounded_memory)
{
    enum { READERS = 100, STORE_DESCRIPTORS = 30 };
    if (proxy_is_sanitized())
        cr_skip_test("a sanitizer's own memory would count");
    standin(ARGV("generate", "4995", "held"));
    WAIT_UNTIL(request("GET /v1/summary")->status == 200);
    size_t descriptors = open_descriptors();
    Connection readers[READERS];
    for (size_t i = 0; i < READERS; i++) {
        readers[i] = http_connect();
        http_send(&readers[i], "GET /v1/jobs?limit=5000 HTTP/1.0\r\n\r\n");
    }
    for (size_t i = 0; i < READERS; i++)
        cr_assert_eq(poll(&(struct pollfd){readers[i].fd, POLLIN, 0}, 1, PATIENCE / MILLISECOND), 1);
    cr_expect_lt(peak_memory(), 64 * MIB, "%zu MiB", peak_memory() / MIB);
    cr_expect_eq(request("GET /v1/jobs?limit=500")->status, 200, "a quick reader is held up");
    for (size_t i = 0; i < READERS; i++) {
        if (i % 10 == 9) {
            Response response = http_receive(&readers[i], true);
            cr_expect_eq(jobs_in(&response), 5000);
        }
        http_close(&readers[i]);
    }
    WAIT_UNTIL(open_descriptors() <= descriptors + STORE_DESCRIPTORS);
    cr_expect_leq(open_descriptors(), descriptors + STORE_DESCRIPTORS);
}

static Response ask_with_query(int port, size_t parameters, size_t size)
{
    Buffer line = {0};
    buffer_add_text(&line, "GET /v1/jobs?a");
    for (size_t i = 1; i < parameters; i++)
        buffer_add_text(&line, "&a");
    while (line.size < size)
        buffer_add_char(&line, 'x');
    Connection connection = port ? http_connect_port(port) : http_connect();
    Response response = http_ask(&connection, buffer_text(&line), NULL);
    http_close(&connection);
    return response;
}

Test(server, a_query_of_any_size_gets_a_refusal)
{
    const int ports[] = {0, open_dashboard(&(Buffer){0})};
    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        Response response = ask_with_query(ports[i], 1500, 6000);
        cr_expect_eq(response.status, 414);
        expect_text(buffer_text(&response.body), "The query has more than 32 parameters");
    }
    pid_t proxy = proxy_pid();
    for (size_t parameters = 1; parameters <= 1024; parameters *= 2) {
        for (size_t size = 1000; size < 9000; size += 50) {
            int status = ask_with_query(0, parameters, size).status;
            /* A request that just fills the connection's 8 KiB leaves the library no room for any reply. */
            bool just_fits = size > 7900 && size < 8192;
            cr_assert(status / 100 == 4 || (just_fits && !status), "%zu parameters in %zu bytes", parameters,
                      size);
        }
    }
    cr_expect_eq(proxy_pid(), proxy);
}
