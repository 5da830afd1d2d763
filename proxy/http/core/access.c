#include "proxy/http/core/access.h"

#include "proxy/http/core/hmac.h"
#include "proxy/settings/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

static Secret secret_of(const unsigned char *bytes)
{
    Secret secret;
    for (size_t i = 0; i < SECRET_BYTES; i++)
        snprintf(secret.text + 2 * i, 3, "%02x", bytes[i]);
    return secret;
}

Secret secret_new(void)
{
    unsigned char random[SECRET_BYTES];
    if (getentropy(random, sizeof random) != 0)
        abort();
    return secret_of(random);
}

Secret secret_derive(const Secret *key, const char *message)
{
    unsigned char digest[HMAC_BYTES];
    hmac_sha256(bytes_of(key->text), bytes_of(message), digest);
    return secret_of(digest);
}

bool token_is_presented(const Secret *token, const char *authorization)
{
    static const char SCHEME[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return false;
    Bytes presented = bytes_trim(bytes_of(authorization + strlen(SCHEME)));
    if (presented.size != 2 * SECRET_BYTES)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < presented.size; i++)
        difference |= (unsigned char)(presented.data[i] ^ token->text[i]);
    return difference == 0;
}

bool host_is_loopback(const char *host)
{
    if (!host || strlen(host) >= sizeof "[0000:0000:0000:0000:0000:0000:0000:0001]:65535")
        return false;
    bool has_port = strchr(host, ':') && !bytes_ends(bytes_of(host), "]");
    char with_port[SETTING_TEXT_SIZE];
    snprintf(with_port, sizeof with_port, "%s%s", host, has_port ? "" : ":80");
    struct sockaddr_storage address;
    return listen_address_parse(with_port, &address);
}

bool origin_is_listed(const char *origins, const char *origin)
{
    static const char SEPARATORS[] = ", \t";
    while (origin && *(origins += strspn(origins, SEPARATORS))) {
        size_t size = strcspn(origins, SEPARATORS);
        if (size == strlen(origin) && strncasecmp(origins, origin, size) == 0)
            return true;
        origins += size;
    }
    return false;
}
