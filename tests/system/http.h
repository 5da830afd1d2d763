/* An HTTP/1.1 client for the session's proxy. Trouble on the connection shows as status 0. */
#ifndef QSHIELD_TESTS_HTTP_H
#define QSHIELD_TESTS_HTTP_H

#include "tests/system/session.h"

typedef struct {
    int fd; /* -1 if it could not connect */
    Buffer input;
} Connection;

typedef struct {
    int status;
    Buffer head; /* each of its lines ends in CRLF */
    Buffer body;
} Response;

/* Connects to the socket as the owner of the runtime directory, which in a lab is not who runs the tests. */
Connection http_connect(void);
Connection http_connect_as(uid_t user);
/* To 127.0.0.1. */
Connection http_connect_port(int port);
void http_close(Connection *connection);

bool http_send(const Connection *connection, const char *text);
/* `line` is such as "GET /v1/jobs". `headers` may be NULL; with no Host among them, it is localhost. */
Response http_ask(Connection *connection, const char *line, const char *const *headers);
/* Reads the body too if there is one of a stated length. */
Response http_receive(Connection *connection, bool with_body);
/* Takes the input up to and with `end`. False if the connection ends or PATIENCE passes first. */
bool http_take_until(Connection *connection, const char *end, Buffer *text);
/* Reads on until the proxy closes the connection. False if PATIENCE passes first. */
bool http_await_close(Connection *connection);

/* "" if there is none. It lasts until the next call. */
const char *response_header(const Response *response, const char *name);
void response_release(Response *response);

/* Opens the port with `qshield dashboard`. `authorization` becomes the whole header. */
int open_dashboard(Buffer *authorization);

#endif
