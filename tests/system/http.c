#include "tests/system/http.h"

#include "common/limits.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static Connection connect_to(const struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {PATIENCE / SECOND, 0};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0)
        err(1, "cannot make a socket");
    if (connect(fd, address, size) == 0)
        return (Connection){.fd = fd};
    close(fd);
    return (Connection){.fd = -1};
}

Connection http_connect_as(uid_t user)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/proxy.sock", session.runtime);
    uid_t self = geteuid();
    if (seteuid(user) != 0)
        err(1, "cannot act as user %u", (unsigned)user);
    Connection connection = connect_to((struct sockaddr *)&address, sizeof address);
    if (seteuid(self) != 0)
        err(1, "cannot act as user %u again", (unsigned)self);
    return connection;
}

Connection http_connect(void)
{
    struct stat directory;
    return stat(session.runtime, &directory) == 0 ? http_connect_as(directory.st_uid)
                                                  : (Connection){.fd = -1};
}

Connection http_connect_port(int port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return connect_to((struct sockaddr *)&address, sizeof address);
}

void http_close(Connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    connection->fd = -1;
    buffer_release(&connection->input);
}

bool http_send(const Connection *connection, const char *text)
{
    return send(connection->fd, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text);
}

static bool read_more(Connection *connection)
{
    ssize_t got;
    do {
        errno = 0;
        got = read(connection->fd, buffer_reserve(&connection->input, 64 * KIB), 64 * KIB);
    } while (errno == EINTR);
    buffer_resize(&connection->input, connection->input.size + (got > 0 ? (size_t)got : 0));
    return got > 0;
}

static void take_input(Connection *connection, size_t size, Buffer *text)
{
    Buffer *input = &connection->input;
    buffer_set(text, bytes_head(buffer_bytes(input), size));
    memmove(input->data, input->data + size, input->size - size);
    buffer_resize(input, input->size - size);
}

bool http_take_until(Connection *connection, const char *end, Buffer *text)
{
    while (!bytes_has(buffer_bytes(&connection->input), end))
        if (!read_more(connection))
            return false;
    take_input(connection, bytes_find(buffer_bytes(&connection->input), end) + strlen(end), text);
    return true;
}

bool http_await_close(Connection *connection)
{
    while (read_more(connection))
        continue;
    return errno != EAGAIN;
}

Response http_receive(Connection *connection, bool with_body)
{
    Response response = {0};
    if (!http_take_until(connection, "\r\n\r\n", &response.head))
        return response;
    int status = (int)strtol(buffer_text(&response.head) + strlen("HTTP/1.1"), NULL, 10);
    size_t size =
        with_body && status != 304 ? strtoul(response_header(&response, "Content-Length"), NULL, 10) : 0;
    while (connection->input.size < size)
        if (!read_more(connection))
            return response;
    take_input(connection, size, &response.body);
    response.status = status;
    return response;
}

Response http_ask(Connection *connection, const char *line, const char *const *headers)
{
    Buffer request = {0};
    buffer_printf(&request, "%s HTTP/1.1\r\n", line);
    for (; headers && *headers; headers++)
        buffer_printf(&request, "%s\r\n", *headers);
    bool has_host = bytes_has(buffer_bytes(&request), "\r\nHost:");
    buffer_add_text(&request, has_host ? "\r\n" : "Host: localhost\r\n\r\n");
    http_send(connection, buffer_text(&request));
    buffer_release(&request);
    return http_receive(connection, !bytes_starts(bytes_of(line), "HEAD "));
}

const char *response_header(const Response *response, const char *name)
{
    static Buffer value;
    buffer_set(&value, bytes_of(""));
    Bytes rest = buffer_bytes(&response->head);
    for (Bytes line; bytes_take_line(&rest, &line);)
        if (bytes_take_prefix(&line, name) && bytes_take_prefix(&line, ":"))
            buffer_set(&value, bytes_trim(line));
    return buffer_text(&value);
}

void response_release(Response *response)
{
    buffer_release(&response->head);
    buffer_release(&response->body);
}

int open_dashboard(Buffer *authorization)
{
    const Ran *ran = shimmed(ARGV("qshield", "dashboard", "--json"));
    json_t *reply = json_loads(buffer_text(&ran->out), 0, NULL);
    const char *address = NULL;
    const char *token = NULL;
    if (json_unpack(reply, "{s:s, s:s}", "address", &address, "token", &token) != 0)
        errx(1, "qshield dashboard gave no address: %s", buffer_text(&ran->err));
    buffer_resize(authorization, 0);
    buffer_printf(authorization, "Authorization: Bearer %s", token);
    int port = (int)strtol(address + strlen("127.0.0.1:"), NULL, 10);
    json_decref(reply);
    return port;
}
