#include "proxy/cli/dashboard.h"

#include "proxy/cli/jobs_client.h"
#include "proxy/http/core/access.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/settings/address.h"

#include <getopt.h>
#include <jansson.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield dashboard [--port PORT] [--json]\n"
    "       qshield dashboard --close\n"
    "\n"
    "Opens the REST port on loopback, and prints the live page's address and the `ssh -L` line that\n"
    "reaches it. The port closes when the proxy exits, which an open page prevents.\n"
    "\n"
    "  --port PORT  use this port, or [::1]:PORT, instead of the setting `listen` or any free one\n"
    "  --json       print the address and the token for a program\n"
    "  --close      close the port, which also ends its token\n";

static void print_directions(const char *address, const char *token)
{
    const char *port = strrchr(address, ':') + 1;
    const struct passwd *account = getpwuid(geteuid());
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    Runtime runtime;
    runtime_locate(&runtime);
    printf("Open this address. It holds your token, so keep it to yourself:\n\n"
           "    http://%s/#token=%s\n\n"
           "If your browser is on another machine, first run there:\n\n"
           "    ssh -N -L %s:%s %s%s%s\n\n"
           "Programs find the token in %s/" RUNTIME_TOKEN ". `qshield dashboard --close` closes the port.\n",
           address, token, bytes_starts(bytes_of(address), "127.0.0.1:") ? port : address, address,
           account ? account->pw_name : "", account ? "@" : "", host, runtime.path);
}

static bool print_reply(Bytes body, bool as_json)
{
    json_t *reply = json_loadb(body.data, body.size, 0, NULL);
    const char *address = NULL;
    const char *token = NULL;
    bool understood =
        json_unpack(reply, "{s:s, s:s}", "address", &address, "token", &token) == 0 && strchr(address, ':');
    if (!understood)
        fputs("qshield dashboard: cannot read the proxy's answer; run `qshield stop` and try again\n",
              stderr);
    else if (as_json)
        printf("%.*s", BYTES_ARG(body));
    else
        print_directions(address, token);
    json_decref(reply);
    return understood;
}

/* `operand` may be NULL. */
static int set_port(const char *operand, bool closes, bool as_json)
{
    Words operands = {0};
    if (operand)
        words_add(&operands, operand);
    HttpResponse response;
    Contact contact =
        post_to_proxy(CLI_DASHBOARD_PATH, &operands, closes ? IF_RUNNING : START_IF_NEEDED, &response);
    bool well = closes ? contact == CONTACT_NO_PROXY || check_reply("dashboard", contact, &response)
                       : check_reply("dashboard", contact, &response) && print_reply(response.body, as_json);
    buffer_release(&response.raw);
    words_release(&operands);
    return well ? EXIT_SUCCESS : EXIT_FAILURE;
}

int dashboard_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"port", required_argument, NULL, 'p'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"close", no_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *port = NULL;
    bool as_json = false;
    bool closes = false;
    int option;
    while ((option = getopt_long(argc, argv, "h", OPTIONS, NULL)) > 0 && strchr("pjc", option)) {
        port = option == 'p' ? optarg : port;
        as_json |= option == 'j';
        closes |= option == 'c';
    }
    if (option != -1 || optind < argc || (closes && (port || as_json))) {
        fputs(HELP, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_SUCCESS : EXIT_TROUBLE;
    }
    if (port && !listen_address_parse(port, &(struct sockaddr_storage){0})) {
        fprintf(stderr, "qshield dashboard: --port must be a port on loopback, such as 8080, not \"%s\"\n",
                port);
        return EXIT_TROUBLE;
    }
    return set_port(closes ? CLI_DASHBOARD_CLOSE : port, closes, as_json);
}
