/* The settings that name a place on the network. */
#ifndef QSHIELD_SETTINGS_ADDRESS_H
#define QSHIELD_SETTINGS_ADDRESS_H

#include "proxy/settings/fields.h"

#include <sys/socket.h>

/* `listen`: PORT, localhost:PORT, 127.x.y.z:PORT or [::1]:PORT. Port 0 is any free one. */
bool listen_address_parse(const char *text, struct sockaddr_storage *address);
/* The same, or any other numeric address with a port, such as 0.0.0.0:8443. */
bool any_address_parse(const char *text, struct sockaddr_storage *address);

typedef struct {
    char host[SETTING_TEXT_SIZE]; /* or the path of a Unix socket */
    int port;                     /* 0 for a Unix socket */
    char user[SETTING_TEXT_SIZE];
    char password[SETTING_TEXT_SIZE];
} ServerAddress;

/* `shared_budget`: [redis://|valkey://][[USER]:PASSWORD@]HOST[:PORT], or unix://[[USER]:PASSWORD@]/PATH. */
bool server_address_parse(const char *text, ServerAddress *address);
/* Adds the address with its password masked. */
void server_address_show(const ServerAddress *address, Buffer *shown);

#endif
