#include "tests/site/server.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Process server;
static char port[8];
static char address[96];

/* The port stays bound, so that nobody else gets it; the server can share it, as we never listen. */
static void reserve_port(void)
{
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof bound;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(fd, (struct sockaddr *)&bound, size), 0);
    cr_assert_eq(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    cr_assert_eq(getsockname(fd, (struct sockaddr *)&bound, &size), 0);
    snprintf(port, sizeof port, "%u", ntohs(bound.sin_port));
    snprintf(address, sizeof address, "redis://qshield:" SERVER_PASSWORD "@127.0.0.1:%s", port);
}

Ran server_command(const char *const *command)
{
    Words argv = words_from(ARGV("redis-cli", "--no-auth-warning", "-u", address));
    for (; *command; command++)
        words_add(&argv, *command);
    Ran ran = process_run((Launch){.argv = words_list(&argv)});
    words_release(&argv);
    return ran;
}

static bool server_answers(void)
{
    Ran ran = server_command(ARGV("TIME"));
    bool answers = ran.status == 0 && !ran.err.size;
    ran_release(&ran);
    return answers;
}

const char *server_start(void)
{
#ifndef HAVE_HIREDIS
    cr_skip_test("built without hiredis");
#endif
    char *program = find_program("redis-server", NULL);
    if (!program)
        cr_skip_test("redis-server is not installed");
    if (!port[0])
        reserve_port();
    server =
        process_start((Launch){.argv = ARGV("setpriv", "--pdeathsig", "KILL", program, "--bind", "127.0.0.1",
                                            "--port", port, "--save", "", "--aclfile", "deploy/redis.acl")});
    free(program);
    WAIT_UNTIL(server_answers());
    cr_assert(server_answers());
    return address;
}

void server_signal(int signal)
{
    cr_assert(server.pid > 0 && kill(server.pid, signal) == 0);
}

void server_end(void)
{
    if (server.pid <= 0)
        return;
    kill(server.pid, SIGKILL);
    Ran ran = process_finish(&server, PATIENCE);
    ran_release(&ran);
    server.pid = 0;
}
