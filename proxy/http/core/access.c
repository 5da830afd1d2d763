#include "proxy/http/core/access.h"

#include "common/files.h"
#include "proxy/settings/address.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

Secret secret_new(void)
{
    unsigned char random[SECRET_BYTES];
    if (getentropy(random, sizeof random) != 0)
        abort();
    Secret secret;
    for (size_t i = 0; i < SECRET_BYTES; i++)
        snprintf(secret.text + 2 * i, 3, "%02x", random[i]);
    return secret;
}

bool token_save(int directory_fd, const Secret *token)
{
    static const char DRAFT[] = RUNTIME_TOKEN ".new";
    unlinkat(directory_fd, DRAFT, 0);
    int fd = openat(directory_fd, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool written = write_all(fd, bytes_of(token->text)) && write_all(fd, bytes_of("\n"));
    return close(fd) == 0 && written && renameat(directory_fd, DRAFT, directory_fd, RUNTIME_TOKEN) == 0;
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
