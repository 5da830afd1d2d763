#include "proxy/cli/control.h"

#include "common/clock.h"
#include "proxy/cli/arguments.h"
#include "proxy/cli/jobs_client.h"
#include "proxy/http/routes/cli_request.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_GOODBYE (30 * SECOND)

static const char REFRESH_HELP[] =
    "usage: qshield refresh\n"
    "\n"
    "Expires the cache, so that the next calls get new answers, as far as the\n"
    "site's limits allow. Use it after changing jobs around the shims.\n";
static const char STOP_HELP[] =
    "usage: qshield stop\n"
    "\n"
    "Ends your proxy. The next call starts another, with the same cache and budget.\n";

Contact request_of_proxy(const char *method, const char *target, Starting starting, HttpResponse *response)
{
    *response = (HttpResponse){0};
    Runtime runtime;
    if (runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return CONTACT_NO_PROXY;
    Contact contact = client_exchange(&runtime, starting, &(HttpRequest){method, target, {0}}, response);
    runtime_close(&runtime);
    return contact;
}

/* The cache is stored, so it takes a proxy to expire it. */
int refresh_main(int argc, char **argv)
{
    read_only_flag(argc, argv, REFRESH_HELP, NULL);
    HttpResponse response;
    bool is_done = check_reply("refresh", request_of_proxy("POST", "/v1/refresh", START_IF_NEEDED, &response),
                               &response);
    buffer_release(&response.raw);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A proxy takes its pid out of the lock file last of all. */
static void await_exit(const Runtime *runtime, pid_t pid)
{
    Moment give_up = clock_now() + LONGEST_GOODBYE;
    while (pid && runtime_proxy_pid(runtime) == pid && process_state(pid) && clock_now() < give_up)
        clock_sleep(2 * MILLISECOND);
}

int stop_main(int argc, char **argv)
{
    read_only_flag(argc, argv, STOP_HELP, NULL);
    Runtime runtime;
    if (runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return EXIT_SUCCESS;
    pid_t pid = runtime_proxy_pid(&runtime);
    HttpResponse response;
    Contact contact = request_of_proxy("POST", CLI_STOP_PATH, IF_RUNNING, &response);
    bool is_done =
        contact == CONTACT_NO_PROXY || contact == CONTACT_LOST || check_reply("stop", contact, &response);
    if (is_done && contact == CONTACT_MADE)
        await_exit(&runtime, pid);
    buffer_release(&response.raw);
    runtime_close(&runtime);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
