#include "proxy/site/service/doors.h"

#include "proxy/http/core/library.h"
#include "proxy/http/routes/page.h"
#include "proxy/http/routes/routes.h"
#include "proxy/settings/address.h"
#include "proxy/site/service/routes.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 5,
    PORT_CONNECTIONS = 512,
    PORT_CONNECTIONS_PER_ADDRESS = 64,
    /* For the port, the store and real commands. */
    SPARE_DESCRIPTORS = 768,
};

static const Route *const SOCKET_ROUTES[] = {&SITE_STATES_ROUTE, &SITE_ANSWER_ROUTE, &SITE_BUDGET_ROUTE,
                                             &SITE_PING_ROUTE,   &SITE_STATUS_ROUTE, NULL};
/* Nothing that changes anything, and nothing that reads a job's files. */
static const Route *const PORT_ROUTES[] = {
    &JOBS_ROUTE,         &JOB_ROUTE,   &STEPS_ROUTE,   &SUMMARY_ROUTE, &EVENTS_ROUTE, &METRICS_ROUTE,
    &USER_METRICS_ROUTE, &USERS_ROUTE, &SERVICE_ROUTE, &OPENAPI_ROUTE, &PAGE_ROUTE,   NULL};

static bool admit_user(void *context, uid_t user)
{
    Account *account = account_of(&((Service *)context)->accounts, user);
    return account && account_connects(account);
}

static void release_user(void *context, uid_t user)
{
    account_disconnects(account_of(&((Service *)context)->accounts, user));
}

static void check_rate(void *context, Exchange *exchange, const char *method, const char *path)
{
    (void)method, (void)path;
    if (!account_may_ask(account_of(&((Service *)context)->accounts, exchange->user), exchange->arrived))
        exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS, NULL, "A user may send %d requests a second.",
                        ACCOUNT_REQUESTS_A_SECOND);
}

static void check_token(void *context, Exchange *exchange, const char *method, const char *path)
{
    Service *service = context;
    (void)method;
    if (!service->has_tls && !host_is_loopback(exchange_header(exchange, MHD_HTTP_HEADER_HOST)))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, NULL,
                        "The Host header must be localhost or a loopback address.");
    else if (!tokens_accept(&service->tokens, exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION)))
        ask_for_token(exchange, path, "The site's admins hand out tokens.");
}

Guests doors_guests(const Doors *doors, Service *service, size_t descriptor_limit)
{
    size_t usable = descriptor_limit > 2 * SPARE_DESCRIPTORS ? descriptor_limit - SPARE_DESCRIPTORS
                                                             : descriptor_limit / 2;
    ListenerSetup socket = {.routes = SOCKET_ROUTES,
                            .access = {admit_user, release_user, check_rate, service},
                            .connections = usable < LIMIT_WAITING_CALLERS ? usable : LIMIT_WAITING_CALLERS,
                            .idle_seconds = IDLE_SECONDS,
                            .header_bytes = 8 * KIB,
                            .body_bytes = SITE_REQUEST_BYTES};
    ListenerSetup port = {.routes = PORT_ROUTES,
                          .access = {.check_request = check_token, .context = service},
                          .is_tcp = true,
                          .tls_certificate = doors->tls_certificate.data,
                          .tls_key = doors->tls_key.data,
                          .connections = PORT_CONNECTIONS,
                          .connections_per_address = PORT_CONNECTIONS_PER_ADDRESS,
                          .idle_seconds = 2 * IDLE_SECONDS,
                          .header_bytes = 32 * KIB};
    return (Guests){socket, port, doors->port_fd, service};
}

static bool open_socket(Doors *doors, const char *path, Buffer *problem)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        buffer_printf(problem, "cannot make the socket %s: its path is too long", path);
        return false;
    }
    memcpy(address.sun_path, path, strlen(path));
    unlink(path);
    int fd = doors->socket_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || chmod(path, 0666) != 0 ||
        listen(fd, INT_MAX) != 0)
        buffer_printf(problem, "cannot make the socket %s: %s", path, strerror(errno));
    return !problem->size;
}

static bool read_tls(Doors *doors, const char *listen, Buffer *problem)
{
    SecretFile key = secret_read("tls.key", &doors->tls_key, problem);
    if (key == SECRET_READ)
        return secret_read("tls.crt", &doors->tls_certificate, problem) == SECRET_READ;
    if (key == SECRET_UNFIT)
        return false;
    buffer_resize(problem, 0);
    if (!listen_address_parse(listen, &(struct sockaddr_storage){0}))
        buffer_printf(problem, "cannot listen on %s: beyond loopback it needs tls.key and tls.crt in %s",
                      listen, SECRETS_FOLDER);
    return !problem->size;
}

static bool open_port(Doors *doors, Service *service, Buffer *problem)
{
    const char *listen = service->site.service.listen;
    struct sockaddr_storage address;
    if (!any_address_parse(listen, &address))
        return true;
    if (!tokens_load(&service->tokens, problem) || !read_tls(doors, listen, problem))
        return false;
    service->has_tls = doors->tls_key.data != NULL;
    doors->port_fd = listen_on(&address);
    if (doors->port_fd < 0)
        buffer_printf(problem, "cannot listen on %s: %s", listen, strerror(errno));
    return doors->port_fd >= 0;
}

bool doors_open(Doors *doors, Service *service, Buffer *problem)
{
    *doors = (Doors){.socket_fd = -1, .port_fd = -1};
    return open_port(doors, service, problem) && open_socket(doors, service->site.service.socket, problem);
}

void doors_release(Doors *doors)
{
    buffer_release(&doors->tls_key);
    buffer_release(&doors->tls_certificate);
}
