#include "proxy/cli/findings.h"

#include "proxy/cli/control.h"

#include <jansson.h>

static void examine_views(Findings *findings, json_t *views)
{
    for (size_t i = 0; i < json_array_size(views); i++) {
        const char *command = NULL;
        const char *reason = NULL;
        if (json_unpack(json_array_get(views, i), "{s:s, s:s}", "command", &command, "reason", &reason) == 0)
            findings_add(
                findings, NOTE,
                "Answers are right, but each different call costs a real command. Please report this.",
                "`%s` is cached whole and not sliced: %s", command, reason);
    }
}

void examine_proxy(Findings *findings)
{
    Runtime runtime;
    if (runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return;
    HttpResponse response;
    Contact contact = request_of_proxy("GET", "/v1/status", IF_RUNNING, &response);
    json_t *status =
        contact == CONTACT_MADE ? json_loadb(response.body.data, response.body.size, 0, NULL) : NULL;
    const char *version = json_string_value(json_object_get(status, "version"));
    int pid = (int)runtime_proxy_pid(&runtime);
    runtime_close(&runtime);
    if (version)
        findings_add(findings, FINE, NULL, "the proxy, version %s, runs as process %d", version, pid);
    else if (contact == CONTACT_NO_PROXY || contact == CONTACT_LOST)
        findings_add(findings, FINE, NULL, "no proxy is running; the next call through the shims starts one");
    else
        findings_add(findings, PROBLEM,
                     "End it with `kill -9`; nothing is lost, and the next call starts another.",
                     "the proxy, process %d, is stopped or does not answer", pid);
    examine_views(findings, json_object_get(status, "views"));
    json_decref(status);
    buffer_release(&response.raw);
}
