/* What the server does under any route: bounds on requests and on replies. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/rest/rest.h"

#include <dirent.h>
#include <poll.h>

TestSuite(server, .init = with_proxy, .fini = session_end);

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
