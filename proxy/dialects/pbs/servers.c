/* The server part of an id. The bulk command asks by bare number, while callers may add a name. */
#include "proxy/dialects/common.h"
#include "proxy/dialects/pbs/pbs.h"

#include <strings.h>

static const char *configuration_path(const Invocation *invocation)
{
    const char *path = environment_get(invocation->environment, "PBS_CONF_FILE");
    return path ? path : "/etc/pbs.conf";
}

void pbs_configuration_file(const Invocation *invocation, Words *paths)
{
    words_add(paths, configuration_path(invocation));
}

void pbs_configured_server(const Invocation *invocation, Buffer *name)
{
    const char *const *environment = invocation->environment;
    bool has_old_name =
        !environment_get(environment, "PBS_SERVER") && environment_get(environment, "PBS_DEFAULT");
    read_setting(invocation, configuration_path(invocation), has_old_name ? "PBS_DEFAULT" : "PBS_SERVER",
                 name);
}

void pbs_write_server(const PbsServer *server, Buffer *footer)
{
    buffer_printf(footer, "%.*s\n%.*s\n%s", BYTES_ARG(server->configured), BYTES_ARG(server->shown),
                  server->all_unknown ? "all unknown" : "");
}

PbsServer pbs_read_server(Bytes footer)
{
    PbsServer server = {0};
    bytes_take_field(&footer, '\n', &server.configured);
    bytes_take_field(&footer, '\n', &server.shown);
    server.all_unknown = footer.size > 0;
    return server;
}

bool pbs_is_default_server(const PbsServer *server, Bytes typed)
{
    return !typed.size || (typed.size == server->configured.size &&
                           strncasecmp(typed.data, server->configured.data, typed.size) == 0);
}

bool pbs_is_same_server(const PbsServer *server, Bytes typed)
{
    if (pbs_is_default_server(server, typed) || bytes_equal(typed, server->shown))
        return true;
    /* The server takes its short name for its long one. */
    return bytes_equal(typed, short_host(server->configured));
}
