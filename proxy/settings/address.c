#include "proxy/settings/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { REDIS_PORT = 6379, LAST_PORT = 65535, LOOPBACK_NETWORK = 127 };

static bool read_port(Bytes text, int *port)
{
    uint64_t number = 0;
    if (!bytes_take_number(&text, &number) || text.size || number > LAST_PORT)
        return false;
    *port = (int)number;
    return true;
}

/* Leaves `port` alone when the text has none. */
static bool split_host(Bytes text, char host[SETTING_TEXT_SIZE], int *port)
{
    bool bracketed = bytes_take_prefix(&text, "[");
    size_t end = bytes_find(text, bracketed ? "]" : ":");
    if (end == 0 || (bracketed && end == text.size))
        return false;
    snprintf(host, SETTING_TEXT_SIZE, "%.*s", BYTES_ARG(bytes_head(text, end)));
    text = bytes_after(text, end + bracketed);
    return !text.size || (bytes_take_prefix(&text, ":") && read_port(text, port));
}

bool any_address_parse(const char *text, struct sockaddr_storage *address)
{
    char host[SETTING_TEXT_SIZE] = "localhost";
    int port = -1;
    if (!read_port(bytes_of(text), &port) && (!split_host(bytes_of(text), host, &port) || port < 0))
        return false;

    *address = (struct sockaddr_storage){0};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    if (inet_pton(AF_INET6, host, &six.sin6_addr) == 1) {
        memcpy(address, &six, sizeof six);
        return true;
    }
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    if (inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, &four.sin_addr) != 1)
        return false;
    memcpy(address, &four, sizeof four);
    return true;
}

bool listen_address_parse(const char *text, struct sockaddr_storage *address)
{
    if (!any_address_parse(text, address))
        return false;
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           LOOPBACK_NETWORK;
}

/* Undoes %XX, as in any URL. */
static void unescape(Bytes text, char plain[SETTING_TEXT_SIZE])
{
    size_t size = 0;
    for (size_t i = 0; i < text.size && size + 1 < SETTING_TEXT_SIZE; i++) {
        char c = text.data[i];
        if (c == '%' && i + 2 < text.size && isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            c = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        plain[size++] = c;
    }
    plain[size] = '\0';
}

static void take_credentials(Bytes *rest, ServerAddress *address)
{
    const char *at = memrchr(rest->data, '@', rest->size);
    if (!at)
        return;
    Bytes password = bytes_head(*rest, (size_t)(at - rest->data));
    *rest = bytes_after(*rest, password.size + 1);
    Bytes user = {0};
    if (bytes_has(password, ":"))
        bytes_take_field(&password, ':', &user);
    unescape(user, address->user);
    unescape(password, address->password);
}

static bool take_scheme(Bytes *rest, const char *scheme)
{
    if (strncasecmp(rest->data, scheme, strlen(scheme)) != 0)
        return false;
    *rest = bytes_after(*rest, strlen(scheme));
    return true;
}

bool server_address_parse(const char *text, ServerAddress *address)
{
    static const char HOST_LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:";
    *address = (ServerAddress){0};
    Bytes rest = bytes_of(text);
    bool local = take_scheme(&rest, "unix://");
    if (!local && !take_scheme(&rest, "redis://") && !take_scheme(&rest, "valkey://") &&
        bytes_has(rest, "://"))
        return false;
    take_credentials(&rest, address);
    if (local) {
        snprintf(address->host, sizeof address->host, "%.*s", BYTES_ARG(rest));
        return bytes_starts(rest, "/");
    }
    if (bytes_ends(rest, "/") || bytes_ends(rest, "/0"))
        rest = bytes_head(rest, bytes_find(rest, "/"));
    address->port = REDIS_PORT;
    return split_host(rest, address->host, &address->port) && address->port > 0 &&
           address->host[strspn(address->host, HOST_LETTERS)] == '\0';
}

void server_address_show(const ServerAddress *address, Buffer *shown)
{
    buffer_add_text(shown, address->port ? "redis://" : "unix://");
    if (address->password[0])
        buffer_printf(shown, "%s:***@", address->user);
    buffer_printf(shown, address->port && strchr(address->host, ':') ? "[%s]" : "%s", address->host);
    if (address->port)
        buffer_printf(shown, ":%d", address->port);
}
