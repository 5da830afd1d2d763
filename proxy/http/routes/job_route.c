/* One job. */
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/one_job.h"
#include "proxy/http/routes/routes.h"

static void show_job(Exchange *exchange)
{
    OneJob *one = exchange->state;
    if (one_job_find(one, exchange))
        reply_with_freshness(exchange, &one->found.json, &one->look);
}

/* The paths of the logs follow the JSON, each ended by a NUL, as they need not be UTF-8. */
static void show_job_to_command(Exchange *exchange)
{
    OneJob *one = exchange->state;
    if (!one_job_find(one, exchange))
        return;
    Buffer *body = &one->found.json;
    buffer_add_char(body, ',');
    add_freshness(body, &one->look);
    buffer_printf(body, "}\n%s%c%s%c", buffer_text(&one->found.stdout_path), '\0',
                  buffer_text(&one->found.stderr_path), '\0');
    exchange_reply(exchange, MHD_HTTP_OK, NULL, body);
}

static void release(Exchange *exchange)
{
    one_job_release(exchange->state);
}

#define ONE_JOB .state_size = sizeof(OneJob), .release = release

const Route JOB_ROUTE = {"GET", "/v1/jobs/*", ONE_JOB, .handle = show_job};
const Route CLI_JOB_ROUTE = {"POST", CLI_JOB_PATH, ONE_JOB, .is_private = true,
                             .handle = show_job_to_command};
