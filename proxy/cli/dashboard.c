#include "proxy/cli/dashboard.h"

#include "proxy/cli/jobs_client.h"
#include "proxy/dialects/dialect.h"
#include "proxy/http/core/port.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/settings/address.h"
#include "shims/lookup.h"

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
    "reaches it. Later proxies open the same port, and the page reconnects, until --close.\n"
    "\n"
    "  --port PORT  use this port, or [::1]:PORT, instead of the setting `listen` or any free one\n"
    "  --json       print the address and the token for a program\n"
    "  --close      close the port, which also ends its token and any open page\n";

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

/* `address` may be NULL. */
static int open_port(const char *address, bool as_json)
{
    Words operands = {0};
    if (address)
        words_add(&operands, address);
    HttpResponse response;
    Contact contact = post_to_proxy(CLI_DASHBOARD_PATH, &operands, START_IF_NEEDED, &response);
    bool is_open = check_reply("dashboard", contact, &response) && print_reply(response.body, as_json);
    buffer_release(&response.raw);
    words_release(&operands);
    return is_open ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The file goes even if no proxy runs, or the next one would open the port again. */
static int close_port(void)
{
    Runtime runtime;
    if (runtime_open(&runtime) == DIRECTORY_PRIVATE) {
        unlinkat(runtime.fd, RUNTIME_DASHBOARD, 0);
        runtime_close(&runtime);
    }
    Words operands = {0};
    words_add(&operands, CLI_DASHBOARD_CLOSE);
    HttpResponse response;
    Contact contact = post_to_proxy(CLI_DASHBOARD_PATH, &operands, IF_RUNNING, &response);
    bool is_closed = contact == CONTACT_NO_PROXY || check_reply("dashboard", contact, &response);
    buffer_release(&response.raw);
    words_release(&operands);
    return is_closed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The page shows the schedulers of this environment, so one without any would leave it empty. */
static bool check_for_scheduler(void)
{
    const char *path = getenv("PATH");
    for (const Dialect *const *dialect = DIALECTS; path && *dialect; dialect++)
        if (real_program_on_path(path, (*dialect)->probe_program, &(RealProgram){0}))
            return true;
    fputs("qshield dashboard: no scheduler's commands are on PATH, so nothing was changed; "
          "load the scheduler's module and try again\n",
          stderr);
    return false;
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
    if (closes)
        return close_port();
    return check_for_scheduler() ? open_port(port, as_json) : EXIT_FAILURE;
}
