/* The request rate of REST, beside that of libmicrohttpd with a constant reply of the same size. */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "tests/bench/gauges.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/support/random.h"
#include "tests/system/http.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS = 1000, CONNECTIONS = 16, TURNS = 9 };
#define TURN (500 * MILLISECOND)

typedef struct {
    pid_t pid;
    int port;
    Samples rates;
    Samples cpu; /* the server's microseconds for a request */
} Target;

static MhdResult reply_constantly(void *response, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, // NOLINT(readability-non-const-parameter)
                                  void **context)
{
    (void)path, (void)method, (void)version, (void)upload, (void)upload_size;
    /* A reply at the first call would end the connection. */
    if (*context)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *context = response;
    return MHD_YES;
}

static Target start_constant_server(Buffer *body)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    require(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, CONNECTIONS) == 0 &&
                getsockname(fd, (struct sockaddr *)&address, &size) == 0,
            "cannot listen on loopback: %m");
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        struct MHD_Response *response =
            MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_PERSISTENT);
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
        if (MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, reply_constantly, response,
                             MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_END))
            pause();
        _exit(1);
    }
    close(fd);
    return (Target){.pid = pid, .port = ntohs(address.sin_port)};
}

static void ask_for_job(const Connection *connection, const char *authorization)
{
    static Random random = {1};
    char request[256];
    snprintf(request, sizeof request, "GET /v1/jobs/%u HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n",
             1 + (unsigned)random_below(&random, JOBS), authorization);
    require(http_send(connection, request), "cannot send a request: %m");
}

/* Lighter than http_receive(), or the client would be what is measured. Both servers' bodies end alike. */
static void take_reply(const Connection *connection)
{
    char reply[4 * KIB];
    Bytes got = {reply, 0};
    while (!bytes_ends(got, "}\n")) {
        ssize_t size = read(connection->fd, reply + got.size, sizeof reply - got.size);
        require(size > 0, "the server closed the connection");
        got.size += (size_t)size;
    }
    require(bytes_starts(got, "HTTP/1.1 200"), "the server refused: %.*s", BYTES_ARG(got));
}

/* Each connection always has one request under way. */
static void take_turn(Target *target, const char *authorization)
{
    Connection connections[CONNECTIONS];
    for (size_t i = 0; i < CONNECTIONS; i++) {
        connections[i] = http_connect_port(target->port);
        ask_for_job(&connections[i], authorization);
    }
    double cpu = cpu_seconds(target->pid);
    Moment began = clock_now();
    size_t replies = 0;
    for (; clock_now() - began < TURN; replies += CONNECTIONS) {
        for (size_t i = 0; i < CONNECTIONS; i++) {
            take_reply(&connections[i]);
            ask_for_job(&connections[i], authorization);
        }
    }
    samples_add(&target->rates, (double)replies / in_seconds(clock_now() - began));
    samples_add(&target->cpu, (cpu_seconds(target->pid) - cpu) * 1e6 / (double)replies);
    for (size_t i = 0; i < CONNECTIONS; i++) {
        take_reply(&connections[i]);
        http_close(&connections[i]);
    }
}

static void report_rate(const char *label, Target *target)
{
    report(label, "%.0f requests a second, %.1f us of the server's CPU each", quantile(&target->rates, 0.5),
           quantile(&target->cpu, 0.5));
}

void measure_rest(const Scheduler *scheduler)
{
    bench_begin_static(scheduler);
    add_held_jobs(scheduler, JOBS);
    Buffer authorization = {0};
    Target ours = {.port = open_dashboard(&authorization)};
    ours.pid = proxy_pid();
    Connection connection = http_connect_port(ours.port);
    Response sample = http_ask(&connection, "GET /v1/jobs/500", ARGV(buffer_text(&authorization)));
    require(bytes_has(buffer_bytes(&sample.body), "\"g500\""), "REST answered %s", buffer_text(&sample.body));
    http_close(&connection);
    Target constant = start_constant_server(&sample.body);
    for (int turn = 0; turn < TURNS; turn++) {
        take_turn(&constant, buffer_text(&authorization));
        take_turn(&ours, buffer_text(&authorization));
    }
    kill(constant.pid, SIGKILL);
    waitpid(constant.pid, NULL, 0);
    report_rate(formatted("a constant reply of %zu bytes", sample.body.size), &constant);
    report_rate("qshield", &ours);
    report_target("share of the constant reply's rate",
                  quantile(&ours.rates, 0.5) / quantile(&constant.rates, 0.5), AT_LEAST, 0.5);
}
