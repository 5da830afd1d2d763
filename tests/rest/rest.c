#include "tests/rest/rest.h"

#include "common/memory.h"

void with_five_jobs(void)
{
    standin_session_begin("sge", "sge");
    standin(ARGV("generate", "5", "held"));
    lift_budget();
}

void start_proxy(void)
{
    shimmed(ARGV("qstat", "-help"));
    cr_assert(proxy_pid(), "no proxy started");
}

void with_proxy(void)
{
    with_five_jobs();
    start_proxy();
}

void submit(const char *name, const char *script)
{
    cr_assert_eq(shimmed(ARGV("qsub", "-N", name, "-b", "y", script))->status, 0);
}

size_t roster_refreshes(void)
{
    return real_commands_like("qstat -xml -u");
}

void need_program(const char *name)
{
    char *path = find_program(name, NULL);
    cr_assert(path || !getenv("TEST_NO_SKIP"), "%s is not installed", name);
    if (!path)
        cr_skip_test("%s is not installed", name);
    free(path);
}

const Response *request_at(int port, const char *line, const char *const *headers)
{
    Connection connection = port ? http_connect_port(port) : http_connect();
    Response *response = allocate(sizeof *response);
    *response = http_ask(&connection, line, headers);
    http_close(&connection);
    cr_assert(response->status, "%s got no answer", line);
    const char *faults = bytes_starts(bytes_of(line), "OPTIONS") ? "" : faults_of_response(line, response);
    cr_expect(!*faults, "%s: %s%s%.1000s", line, faults, buffer_text(&response->head),
              buffer_text(&response->body));
    return response;
}

const Response *request(const char *line)
{
    return request_at(0, line, NULL);
}

const json_t *body_json(const Response *response)
{
    return json_loads(buffer_text(&response->body), JSON_ALLOW_NUL, NULL);
}

const json_t *get_json(const char *target)
{
    const Response *response = request(formatted("GET %s", target));
    cr_assert_eq(response->status, 200, "%s: %s", target, buffer_text(&response->body));
    return body_json(response);
}

const char *member(const json_t *json, const char *path)
{
    Bytes rest = bytes_of(path);
    for (Bytes name; bytes_take_field(&rest, '/', &name);)
        json = json_is_array(json) ? json_array_get(json, strtoul(name.data, NULL, 10))
                                   : json_object_getn(json, name.data, name.size);
    const char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT);
    return text ? text : "";
}

const char *ids_in(const json_t *page)
{
    Buffer ids = {0};
    const json_t *jobs = json_object_get(page, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        buffer_printf(&ids, "%s ", json_string_value(json_object_get(json_array_get(jobs, i), "id")));
    return buffer_text(&ids);
}
