/* The files that only the service may read: REST tokens, the TLS key, and the address of Redis. */
#ifndef QSHIELD_SERVICE_SECRETS_H
#define QSHIELD_SERVICE_SECRETS_H

#include "common/buffer.h"
#include "common/clock.h"
#include "common/words.h"

#define SECRETS_FOLDER "/etc/qshield/service"

typedef enum { SECRET_READ, SECRET_ABSENT, SECRET_UNFIT } SecretFile;

/*
 * Refuses a file that other accounts may read or write, unless it is a certificate. If it is not read,
 * `problem` says why.
 */
SecretFile secret_read(const char *name, Buffer *content, Buffer *problem);
/* The same, as its lines without blanks round them, empty ones and comments. */
SecretFile secret_read_lines(const char *name, Words *lines, Buffer *problem);

/* {0} is valid. */
typedef struct {
    Words list;
    Moment read;
} Tokens;

bool tokens_load(Tokens *tokens, Buffer *problem);
/* Reads the file again once a second at most. It takes as long however much of a token is right. */
bool tokens_accept(Tokens *tokens, const char *authorization);

#endif
