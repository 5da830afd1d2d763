#include "proxy/http/routes/job_json.h"

#include <inttypes.h>
#include <time.h>

void add_json_time(Buffer *json, int64_t time)
{
    char text[sizeof "\"9999-12-31T23:59:59Z\""];
    struct tm utc;
    bool known =
        time > 0 && gmtime_r(&(time_t){time}, &utc) && strftime(text, sizeof text, "\"%FT%TZ\"", &utc);
    buffer_add_text(json, known ? text : "null");
}

static void add_text(Buffer *json, const char *member, Bytes text)
{
    buffer_add_text(json, member);
    if (text.size)
        add_json_string(json, text);
    else
        buffer_add_text(json, "null");
}

static void add_number(Buffer *json, const char *member, bool known, int64_t number)
{
    buffer_add_text(json, member);
    if (known)
        buffer_printf(json, "%" PRId64, number);
    else
        buffer_add_text(json, "null");
}

static void add_hosts(Buffer *json, Bytes hosts)
{
    buffer_add_text(json, hosts.size ? ",\"hosts\":[" : ",\"hosts\":null");
    for (Bytes host; bytes_take_field(&hosts, ',', &host);) {
        add_json_string(json, host);
        buffer_add_char(json, hosts.size ? ',' : ']');
    }
}

void add_job_members(Buffer *json, const char *scheduler, const JobInfo *job)
{
    add_text(json, "\"id\":", job->id);
    add_text(json, ",\"scheduler\":", bytes_of(scheduler));
    add_text(json, ",\"name\":", job->name);
    add_text(json, ",\"user\":", job->user);
    add_text(json, ",\"queue\":", job->queue);
    add_text(json, ",\"state\":", bytes_of(job_state_name(job->state)));
    add_text(json, ",\"native_state\":", job->native_state);
    add_number(json, ",\"exit_status\":", job->has_exit_status, job->exit_status);
    add_number(json, ",\"array_index\":", job_is_task(job->key), (int64_t)job_task_index(job->key));
    add_hosts(json, job->hosts);
    buffer_add_text(json, ",\"submit_time\":");
    add_json_time(json, job->submit_time);
    buffer_add_text(json, ",\"start_time\":");
    add_json_time(json, job->start_time);
    buffer_add_text(json, ",\"end_time\":");
    add_json_time(json, job->end_time);
}
