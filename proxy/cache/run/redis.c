#include "proxy/cache/run/redis.h"

#ifdef HAVE_HIREDIS

#include "common/log.h"
#include "proxy/settings/address.h"

#include <errno.h>
#include <hiredis.h>
#include <signal.h>
#include <sys/time.h>

const char *const REDIS_LACK = NULL;

static const struct timeval TIMEOUT = {.tv_usec = 500 * MILLISECOND};

static redisReply *next_reply(redisContext *context, Buffer *cause)
{
    void *reply = NULL;
    if (redisGetReply(context, &reply) == REDIS_OK)
        return reply;
    bool late = context->err == REDIS_ERR_IO && errno == EAGAIN;
    buffer_add_text(cause, late ? "no answer in time" : context->errstr);
    return NULL;
}

static bool log_in(redisContext *context, const ServerAddress *server, Buffer *cause)
{
    if (server->user[0])
        redisAppendCommand(context, "AUTH %s %s", server->user, server->password);
    else
        redisAppendCommand(context, "AUTH %s", server->password);
    redisReply *reply = next_reply(context, cause);
    if (!reply)
        return false;
    /* The server's own words are left out, as some errors quote the arguments. */
    bool accepted = reply->type != REDIS_REPLY_ERROR;
    if (!accepted)
        buffer_add_text(cause, "it refused the login");
    freeReplyObject(reply);
    return accepted;
}

/* One of the two is NULL. */
typedef struct {
    int64_t *number;
    Buffer *text;
} Result;

static bool run_command(redisContext *context, const Words *command, Result result, Buffer *cause)
{
    redisAppendCommandArgv(context, (int)command->count, (const char **)command->items, NULL);
    redisReply *reply = next_reply(context, cause);
    if (!reply)
        return false;
    bool is_expected = reply->type == (result.text ? REDIS_REPLY_STRING : REDIS_REPLY_INTEGER);
    if (!is_expected)
        add_printable(cause, bytes_of(reply->type == REDIS_REPLY_ERROR ? reply->str : "unexpected reply"));
    else if (result.text)
        buffer_add(result.text, (Bytes){reply->str, reply->len});
    else if (result.number)
        *result.number = reply->integer;
    freeReplyObject(reply);
    return is_expected;
}

static bool converse(const ServerAddress *server, const Words *command, Result result, Buffer *cause)
{
    redisContext *context = server->port ? redisConnectWithTimeout(server->host, server->port, TIMEOUT)
                                         : redisConnectUnixWithTimeout(server->host, TIMEOUT);
    bool connected = context && !context->err && redisSetTimeout(context, TIMEOUT) == REDIS_OK;
    if (!connected)
        buffer_add_text(cause, context ? context->errstr : "out of memory");
    bool answered = connected && (!server->password[0] || log_in(context, server, cause)) &&
                    run_command(context, command, result, cause);
    redisFree(context);
    return answered;
}

/* hiredis writes with write(2), and a command that is run after us must inherit SIGPIPE as it was. */
static bool converse_unsignalled(const ServerAddress *server, const Words *command, Result result,
                                 Buffer *cause)
{
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    bool answered = converse(server, command, result, cause);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return answered;
}

static bool ask(const char *address, const Words *command, Result result, Buffer *cause)
{
    ServerAddress server;
    if (!server_address_parse(address, &server)) {
        buffer_add_text(cause, "shared_budget is not an address");
        return false;
    }
    Buffer failure = {0};
    bool answered = converse_unsignalled(&server, command, result, &failure);
    if (!answered) {
        buffer_add_text(cause, "cannot use ");
        server_address_show(&server, cause);
        buffer_printf(cause, ": %s", buffer_text(&failure));
    }
    buffer_release(&failure);
    return answered;
}

bool redis_ask(const char *address, const Words *command, int64_t *result, Buffer *cause)
{
    *result = 0;
    return ask(address, command, (Result){.number = result}, cause);
}

bool redis_ask_text(const char *address, const Words *command, Buffer *result, Buffer *cause)
{
    return ask(address, command, (Result){.text = result}, cause);
}

#else

const char *const REDIS_LACK = "shared_budget needs hiredis, which this qshield was built without";

bool redis_ask(const char *address, const Words *command, int64_t *result, Buffer *cause)
{
    (void)address;
    (void)command;
    *result = 0;
    buffer_add_text(cause, REDIS_LACK);
    return false;
}

bool redis_ask_text(const char *address, const Words *command, Buffer *result, Buffer *cause)
{
    (void)result;
    return redis_ask(address, command, &(int64_t){0}, cause);
}

#endif
