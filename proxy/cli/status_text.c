#include "proxy/cli/status_text.h"

#include "proxy/cli/jobs_client.h"

enum { LATELY_SECONDS = 600 };

const char *status_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double status_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool describe_throttling(Buffer *text, const json_t *status)
{
    const json_t *throttling = json_object_get(status, "throttling");
    double waiting = status_number(throttling, "waiting");
    double delayed = status_number(throttling, "delayed");
    if (!waiting && (!delayed || status_number(throttling, "age") > LATELY_SECONDS))
        return false;
    const char *limit = status_text(throttling, "limit");
    buffer_printf(text, "calls wait for %s: %.0f now, and %.0f so far, for %.1f s in all",
                  *limit ? limit : "their turn", waiting, delayed, status_number(throttling, "seconds"));
    if (*status_text(throttling, "program")) {
        buffer_add_text(text, "; most real commands come from ");
        add_for_terminal(text, bytes_of(status_text(throttling, "program")));
    }
    return true;
}

void describe_outage(Buffer *text, const json_t *outage)
{
    buffer_printf(text, "the scheduler has not answered %s for %.0f s: %s", status_text(outage, "command"),
                  status_number(outage, "seconds"), status_text(outage, "cause"));
}
