#include "proxy/http/core/port.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"
#include "proxy/settings/address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char address[PORT_ADDRESS_SIZE];
    Secret key;
} SavedPort;

static void spell_address(const struct sockaddr_storage *address, char *text, size_t size)
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[sizeof "65535"] = "";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, size, address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int listen_on(struct sockaddr_storage *address)
{
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    socklen_t size = sizeof *address;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)address, &size) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Replaces a file of the runtime directory with one line that only the user can read. */
static bool save_line(const Runtime *runtime, const char *name, const char *line, Buffer *problem)
{
    static const char DRAFT[] = "port.new";
    int fd = openat(runtime->fd, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_saved =
        fd >= 0 && dprintf(fd, "%s\n", line) > 0 && renameat(runtime->fd, DRAFT, runtime->fd, name) == 0;
    if (!is_saved)
        buffer_printf(problem, "cannot write %s/%s: %s", runtime->path, name, strerror(errno));
    if (fd >= 0)
        close(fd);
    return is_saved;
}

/* Its address is empty if there is none. */
static SavedPort load_saved(const Runtime *runtime)
{
    SavedPort saved = {0};
    Buffer content = {0};
    char *path = formatted("%s/" RUNTIME_DASHBOARD, runtime->path);
    Bytes rest = read_file(path, KIB, &content) ? buffer_bytes(&content) : (Bytes){0};
    Bytes address;
    Bytes key;
    if (bytes_take_word(&rest, &address) && bytes_take_word(&rest, &key) &&
        key.size == sizeof saved.key - 1) {
        snprintf(saved.address, sizeof saved.address, "%.*s", BYTES_ARG(address));
        memcpy(saved.key.text, key.data, key.size);
    }
    free(path);
    buffer_release(&content);
    return saved;
}

/* A key serves one address only: else whoever took the old one could pass a page's challenge on to the new.
 */
static void make_secrets(Port *port)
{
    SavedPort saved = load_saved(port->runtime);
    port->key = strcmp(saved.address, port->address) == 0 ? saved.key : secret_new();
    port->nonce = secret_new();
    char *message = formatted("token %s", port->nonce.text);
    port->token = secret_derive(&port->key, message);
    free(message);
}

static bool publish_token(const Port *port, Buffer *problem)
{
    return save_line(port->runtime, RUNTIME_TOKEN, port->token.text, problem);
}

static bool start_listener(Port *port, int fd, Buffer *problem)
{
    make_secrets(port);
    if (publish_token(port, problem) && !listener_open(&port->listener, fd, &port->setup))
        buffer_printf(problem, "cannot listen on %s: libmicrohttpd did not start", port->address);
    if (!problem->size)
        log_line("listening on %s", port->address);
    if (!port->listener.daemon)
        close(fd);
    return !problem->size;
}

bool port_open(Port *port, const char *address, Buffer *problem)
{
    struct sockaddr_storage place;
    if (!listen_address_parse(address, &place)) {
        buffer_printf(problem, "cannot listen on %.64s: that is not a port on loopback", address);
        return false;
    }
    char wanted[sizeof port->address];
    spell_address(&place, wanted, sizeof wanted);
    /* A cleaner of /tmp may have taken the token's file since. */
    if (port->listener.daemon && (bytes_ends(bytes_of(wanted), ":0") || strcmp(wanted, port->address) == 0))
        return publish_token(port, problem);
    int fd = listen_on(&place);
    if (fd < 0) {
        buffer_printf(problem, "cannot listen on %s: %s", wanted, strerror(errno));
        return false;
    }
    port_close(port);
    spell_address(&place, port->address, sizeof port->address);
    return start_listener(port, fd, problem);
}

void port_close(Port *port)
{
    if (port->listener.daemon && port->token.text[0])
        unlinkat(port->runtime->fd, RUNTIME_TOKEN, 0);
    listener_close(&port->listener);
}

bool port_remember(const Port *port, Buffer *problem)
{
    char *line = formatted("%s %s", port->address, port->key.text);
    bool is_saved = save_line(port->runtime, RUNTIME_DASHBOARD, line, problem);
    free(line);
    return is_saved;
}

bool port_reopen(Port *port)
{
    SavedPort saved = load_saved(port->runtime);
    Buffer problem = {0};
    if (!port->listener.daemon && saved.address[0] && !port_open(port, saved.address, &problem))
        log_line("%s", buffer_text(&problem));
    buffer_release(&problem);
    return port->listener.daemon;
}
