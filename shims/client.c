#include "shims/client.h"

#include "common/clock.h"
#include "common/wire.h"
#include "shims/spawn.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

/*
 * A stopped proxy shows in /proc. One that hangs in another way has to miss a ping. The looks grow rarer, as
 * thousands of callers that each woke every second would take the processors from the proxy.
 */
#define FIRST_LOOK SECOND
#define RAREST_LOOK (16 * SECOND)
#define PING_EVERY (30 * SECOND)
#define PING_PATIENCE (30 * SECOND)
#define LONGEST_PAUSE (250 * MILLISECOND)

typedef struct {
    const Runtime *runtime;
    int fd;
    pid_t starter;
    Moment give_up_at; /* 0 to wait while the proxy answers pings */
    Moment ping_at;
    Duration look_after;
} Link;

static Link link_to(const Runtime *runtime, Moment give_up_at)
{
    return (Link){.runtime = runtime, .fd = -1, .give_up_at = give_up_at, .look_after = FIRST_LOOK};
}

static Contact exchange(Link *link, Starting starting, const HttpRequest *request, HttpResponse *response);

static bool is_stopped(const Runtime *runtime)
{
    pid_t pid = runtime_proxy_pid(runtime);
    return pid && process_state(pid) == 'T';
}

// NOLINTBEGIN(misc-no-recursion): a ping is an exchange, but sends no ping of its own
static bool is_stuck(Link *link)
{
    Moment now = clock_now();
    link->look_after = earlier_of(2 * link->look_after, RAREST_LOOK);
    if (is_stopped(link->runtime))
        return true;
    if (link->give_up_at)
        return now > link->give_up_at;
    if (!link->ping_at)
        link->ping_at = now + PING_EVERY;
    if (now < link->ping_at)
        return false;
    Link ping = link_to(link->runtime, now + PING_PATIENCE);
    HttpResponse response;
    Contact contact = exchange(&ping, IF_RUNNING, &(HttpRequest){"GET", WIRE_PING_ROUTE, {0}}, &response);
    buffer_release(&response.raw);
    link->ping_at = 0;
    return contact == CONTACT_STUCK;
}

static Contact await(Link *link, short events)
{
    while (poll(&(struct pollfd){.fd = link->fd, .events = events}, 1,
                (int)(link->look_after / MILLISECOND)) <= 0)
        if (is_stuck(link))
            return CONTACT_STUCK;
    return CONTACT_MADE;
}

/* Returns 0 or an errno value. While the backlog is full it sleeps in the kernel, for `patience` at most. */
static int connect_once(Link *link, Duration patience)
{
    struct sockaddr_un address = runtime_socket_address(link->runtime);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = patience / SECOND},
               sizeof(struct timeval));
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int cause = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
    if (!cause && (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()))
        cause = EPERM;
    if (cause) {
        close(fd);
        return cause;
    }
    link->fd = fd;
    link->starter = peer.pid;
    return 0;
}

/* EAGAIN is a full backlog: the proxy is busy, not dead. A taken claim is a proxy that comes or goes. */
static Contact connect_to_proxy(Link *link, Starting starting)
{
    Link waiting = link_to(link->runtime, 0);
    bool started = false;
    for (Duration pause = MILLISECOND;; pause = earlier_of(2 * pause, LONGEST_PAUSE)) {
        int cause = connect_once(link, waiting.look_after);
        if (!cause)
            return CONTACT_MADE;
        bool is_busy = cause == EAGAIN || cause == EINTR;
        if (!is_busy) {
            if ((cause != ENOENT && cause != ECONNREFUSED) || starting == IF_RUNNING)
                return CONTACT_NO_PROXY;
            if (started) {
                link->starter = getpid();
                return CONTACT_LOST;
            }
            Claim claim = spawn_proxy(link->runtime);
            if (claim == CLAIM_FAILED)
                return CONTACT_NO_PROXY;
            started = claim == CLAIM_WON;
            if (started)
                continue;
            clock_sleep(pause);
        }
        if (!waiting.give_up_at)
            waiting.give_up_at = clock_now() + PING_PATIENCE;
        if ((is_busy || pause == LONGEST_PAUSE) && is_stuck(&waiting))
            return CONTACT_STUCK;
    }
}

static Contact send_request(Link *link, const HttpRequest *request)
{
    Buffer head = {0};
    buffer_printf(&head, "%s %s HTTP/1.0\r\nContent-Length: %zu\r\n\r\n", request->method, request->target,
                  request->body.size);
    Contact contact = CONTACT_MADE;
    for (size_t done = 0; done < head.size + request->body.size && contact == CONTACT_MADE;) {
        Bytes first = bytes_after(buffer_bytes(&head), done);
        Bytes second = bytes_after(request->body, done - (head.size - first.size));
        struct iovec parts[] = {{(void *)first.data, first.size}, {(void *)second.data, second.size}};
        ssize_t sent = sendmsg(link->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
                               MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else
            contact = errno == EAGAIN || errno == EINTR ? await(link, POLLOUT) : CONTACT_LOST;
    }
    buffer_release(&head);
    return contact;
}

/* A response without a length is complete when the connection ends. */
static bool parse_response(HttpResponse *response, bool ended)
{
    static const char LENGTH[] = "\r\nContent-Length: ";
    Bytes all = buffer_bytes(&response->raw);
    Bytes head = bytes_head(all, bytes_find(all, "\r\n\r\n"));
    Bytes status_text = bytes_after(head, sizeof "HTTP/1.x");
    uint64_t status = 0;
    if (head.size == all.size || !bytes_take_number(&status_text, &status))
        return false;
    response->status = (int)status;
    response->body = bytes_after(all, head.size + 4);
    Bytes length_text = bytes_after(head, bytes_find(head, LENGTH) + sizeof LENGTH - 1);
    uint64_t length = 0;
    return bytes_take_number(&length_text, &length) ? response->body.size == length : ended;
}

static Contact receive_response(Link *link, HttpResponse *response)
{
    for (;;) {
        Contact contact = await(link, POLLIN);
        if (contact != CONTACT_MADE)
            return contact;
        size_t room = response->raw.size + 8192;
        ssize_t got = recv(link->fd, buffer_reserve(&response->raw, room), room, MSG_DONTWAIT);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        /* A socket that is closed with bytes unread gives a reset. */
        response->was_read |= got >= 0;
        buffer_resize(&response->raw, response->raw.size + (got > 0 ? (size_t)got : 0));
        if (parse_response(response, got == 0))
            return CONTACT_MADE;
        if (got <= 0)
            return CONTACT_LOST;
    }
}

static Contact exchange(Link *link, Starting starting, const HttpRequest *request, HttpResponse *response)
{
    *response = (HttpResponse){0};
    Contact contact = connect_to_proxy(link, starting);
    response->starter = link->starter;
    if (contact != CONTACT_MADE)
        return contact;
    contact = send_request(link, request);
    if (contact == CONTACT_MADE)
        contact = receive_response(link, response);
    close(link->fd);
    return contact;
}
// NOLINTEND(misc-no-recursion)

Contact client_exchange(const Runtime *runtime, Starting starting, const HttpRequest *request,
                        HttpResponse *response)
{
    Link link = link_to(runtime, 0);
    return exchange(&link, starting, request, response);
}
