#include "proxy/cli/findings.h"

#include "proxy/cli/control.h"
#include "proxy/cli/status_text.h"

static void examine_views(Findings *findings, json_t *views)
{
    for (size_t i = 0; i < json_array_size(views); i++) {
        const char *command = NULL;
        const char *reason = NULL;
        if (json_unpack(json_array_get(views, i), "{s:s, s:s}", "command", &command, "reason", &reason) == 0)
            findings_add(
                findings, NOTE,
                "Answers are right, but each different call costs a real command. Please report this.",
                "calls like `%s` cannot be answered from one bulk query: %s", command, reason);
    }
}

static void examine_trouble(Findings *findings, const json_t *status)
{
    Buffer text = {0};
    if (describe_throttling(&text, status))
        findings_add(
            findings, NOTE,
            "Have that program ask less often, or raise the limit; `qshield config` shows who set it.", "%s",
            buffer_text(&text));
    const json_t *outages = json_object_get(status, "outages");
    for (size_t i = 0; i < json_array_size(outages); i++) {
        buffer_resize(&text, 0);
        describe_outage(&text, json_array_get(outages, i));
        findings_add(
            findings, PROBLEM,
            "Tell your admin if it lasts. Callers get the latest answer meanwhile, or the real error.", "%s",
            buffer_text(&text));
    }
    buffer_release(&text);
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
    examine_trouble(findings, status);
    examine_views(findings, json_object_get(status, "views"));
    json_decref(status);
    buffer_release(&response.raw);
}
