#include "proxy/http/routes/job_json.h"

#include <inttypes.h>
#include <time.h>

static void put_digits(char *text, int number, int count)
{
    for (; count > 0; number /= 10)
        text[--count] = (char)('0' + number % 10);
}

/* strftime() would take a third of a page's time. */
void add_json_time(Buffer *json, int64_t time)
{
    struct tm utc;
    if (time <= 0 || !gmtime_r(&(time_t){time}, &utc) || utc.tm_year + 1900 > 9999) {
        buffer_add_text(json, "null");
        return;
    }
    char text[] = "\"YYYY-MM-DDThh:mm:ssZ\"";
    put_digits(text + 1, utc.tm_year + 1900, 4);
    put_digits(text + 6, utc.tm_mon + 1, 2);
    put_digits(text + 9, utc.tm_mday, 2);
    put_digits(text + 12, utc.tm_hour, 2);
    put_digits(text + 15, utc.tm_min, 2);
    put_digits(text + 18, utc.tm_sec, 2);
    buffer_add_text(json, text);
}

static inline void add_text(Buffer *json, const char *member, Bytes text)
{
    buffer_add_text(json, member);
    if (text.size)
        add_json_string(json, text);
    else
        buffer_add_text(json, "null");
}

static inline void add_number(Buffer *json, const char *member, bool known, int64_t number)
{
    buffer_add_text(json, member);
    if (!known)
        buffer_add_text(json, "null");
    else if (number >= 0)
        buffer_add_number(json, (uint64_t)number);
    else
        buffer_printf(json, "%" PRId64, number);
}

static inline void add_amount(Buffer *json, const char *member, int64_t amount)
{
    add_number(json, member, amount > 0, amount);
}

static void add_hosts(Buffer *json, Bytes hosts)
{
    buffer_add_text(json, hosts.size ? ",\"hosts\":[" : ",\"hosts\":null");
    for (Bytes host; bytes_take_field(&hosts, ',', &host);) {
        add_json_string(json, host);
        buffer_add_char(json, hosts.size ? ',' : ']');
    }
}

static void add_step(Buffer *json, Bytes name)
{
    Buffer step = {0};
    job_step(name, &step);
    add_text(json, ",\"step\":", buffer_bytes(&step));
    buffer_release(&step);
}

static void add_resources(Buffer *json, const JobInfo *job)
{
    const JobResources *resources = &job->resources;
    add_amount(json, ",\"cpus\":", resources->cpus);
    add_amount(json, ",\"memory_bytes\":", resources->memory_bytes);
    add_amount(json, ",\"time_limit_seconds\":", resources->time_limit_seconds);
    /* The scheduler's own figure leaves out suspensions. */
    bool has_run = job_state_is_final(job->state) && job->start_time && job->end_time >= job->start_time;
    add_number(json, ",\"elapsed_seconds\":", resources->elapsed_seconds > 0 || has_run,
               resources->elapsed_seconds > 0 ? resources->elapsed_seconds : job->end_time - job->start_time);
    add_number(json, ",\"cpu_seconds\":", resources->cpu_milliseconds > 0,
               resources->cpu_milliseconds / 1000);
    if (resources->cpu_milliseconds > 0) {
        char fraction[] = ".000";
        put_digits(fraction + 1, (int)(resources->cpu_milliseconds % 1000), 3);
        buffer_add_text(json, fraction);
    }
    add_amount(json, ",\"peak_memory_bytes\":", resources->peak_memory_bytes);
}

static void add_diagnosis(Buffer *json, const JobInfo *job)
{
    add_text(json, ",\"outcome\":", bytes_of(job_outcome_name(job->outcome)));
    add_amount(json, ",\"signal\":", job->signal);
    add_text(json, ",\"reason\":", job->reason);
    buffer_add_text(json, job->stuck ? ",\"stuck\":true" : ",\"stuck\":false");
    add_text(json, ",\"stdout\":", job->stdout_path);
    add_text(json, ",\"stderr\":", job->stderr_path);
    add_text(json, ",\"work_dir\":", job->work_dir);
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
    add_step(json, job->name);
    add_text(json, ",\"cluster\":", job->cluster);
    add_diagnosis(json, job);
    add_resources(json, job);
}
