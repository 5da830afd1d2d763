#include "proxy/cache/run/site_socket.h"

#include "proxy/cache/run/site_wire.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_account(uid_t uid, const char *name)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[16 * KIB];
    return getpwnam_r(name, &entry, texts, sizeof texts, &found) == 0 && found && found->pw_uid == uid;
}

/* Returns NULL, or the cause. A full backlog counts as a failure, as the service is then far behind. */
static const char *connect_to(int fd, const ServiceSettings *service)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(service->socket) >= sizeof address.sun_path)
        return "the socket's path is too long";
    memcpy(address.sun_path, service->socket, strlen(service->socket));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return errno == ENOENT || errno == ECONNREFUSED ? "it is not running" : strerror(errno);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || !is_account(peer.uid, service->user))
        return "its socket belongs to another account than the site's file names";
    return NULL;
}

/* A request is far smaller than the socket's buffer. */
static const char *send_request(int fd, const char *path, Bytes body)
{
    Buffer request = {0};
    buffer_printf(&request, "POST %s HTTP/1.0\r\nContent-Length: %zu\r\n\r\n", path, body.size);
    buffer_add(&request, body);
    bool is_sent = send(fd, request.data, request.size, MSG_NOSIGNAL) == (ssize_t)request.size;
    buffer_release(&request);
    return is_sent ? NULL : "it closed the connection";
}

static const char *receive_all(int fd, Moment deadline, Buffer *response)
{
    while (response->size <= SITE_ANSWER_BYTES + 4 * KIB) {
        Duration left = deadline - clock_now();
        if (left <= 0 ||
            poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(left / MILLISECOND)) == 0)
            return "it did not answer in time";
        size_t room = response->size + 4 * KIB;
        ssize_t got = recv(fd, buffer_reserve(response, room), room, 0);
        buffer_resize(response, response->size + (got > 0 ? (size_t)got : 0));
        if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
            return NULL;
    }
    return "its answer is too long";
}

/* Leaves only the body. */
static const char *unwrap(Buffer *response)
{
    static const char LENGTH[] = "\r\nContent-Length: ";
    Bytes all = buffer_bytes(response);
    Bytes head = bytes_head(all, bytes_find(all, "\r\n\r\n"));
    Bytes body = bytes_after(all, head.size + 4);
    Bytes stated = bytes_after(head, bytes_find(head, LENGTH) + sizeof LENGTH - 1);
    uint64_t length = 0;
    if (!bytes_take_number(&stated, &length) || length != body.size)
        return "it closed the connection";
    Bytes status = bytes_after(head, sizeof "HTTP/1.x");
    if (!bytes_starts(status, "200"))
        return bytes_starts(status, "404") ? "it is of another version" : "it refused the request";
    memmove(response->data, body.data, body.size);
    buffer_resize(response, body.size);
    return NULL;
}

bool site_post(const ServiceSettings *service, const char *path, Bytes body, Duration timeout, Buffer *reply)
{
    buffer_resize(reply, 0);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const char *cause = fd < 0 ? strerror(errno) : connect_to(fd, service);
    cause = cause ? cause : send_request(fd, path, body);
    cause = cause ? cause : receive_all(fd, clock_now() + timeout, reply);
    cause = cause ? cause : unwrap(reply);
    if (fd >= 0)
        close(fd);
    if (cause)
        buffer_set(reply, bytes_of(cause));
    return !cause;
}

bool site_charge(const ServiceSettings *service, SiteCharge charge, Duration *wait, Buffer *cause)
{
    SiteRequest request = {.known = charge.spending,
                           .dialect = "",
                           .command = charge.is_free    ? SITE_CHARGE_NOTHING
                                      : charge.is_floor ? SITE_CHARGE_FLOOR
                                                        : ""};
    Buffer body = {0};
    Buffer answer = {0};
    site_encode_request(&request, &body);
    SiteReply reply = {SITE_NOT_NOW, .content = bytes_of("the site's file names no user in [service]")};
    if (service->user[0] &&
        (!site_post(service, SITE_BUDGET_PATH, buffer_bytes(&body), SITE_PATIENCE, &answer) ||
         !site_decode_reply(buffer_bytes(&answer), &reply)))
        reply.content = buffer_bytes(&answer);
    if (reply.outcome == SITE_GIVEN)
        *wait = reply.version ? -reply.gap : reply.gap;
    else
        buffer_printf(cause, "cannot use the site service: %.*s", BYTES_ARG(reply.content));
    buffer_release(&body);
    buffer_release(&answer);
    return reply.outcome == SITE_GIVEN;
}
