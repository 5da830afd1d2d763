#include "proxy/http/routes/job_json.h"

#include <inttypes.h>
#include <time.h>

/* Of the character that `text` starts with, by RFC 3629's table; 0 if it starts with none. */
static size_t character_size(Bytes text)
{
    unsigned char first = (unsigned char)text.data[0];
    size_t size = first < 0x80   ? 1
                  : first < 0xc2 ? 0
                  : first < 0xe0 ? 2
                  : first < 0xf0 ? 3
                  : first < 0xf5 ? 4
                                 : 0;
    unsigned char lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned char highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++, lowest = 0x80, highest = 0xbf)
        if (i == text.size || (unsigned char)text.data[i] < lowest || (unsigned char)text.data[i] > highest)
            return 0;
    return size;
}

static size_t plain_run(Bytes text)
{
    size_t size = 0;
    while (size < text.size) {
        unsigned char c = (unsigned char)text.data[size];
        if (c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<')
            break;
        size++;
    }
    return size;
}

/* Returns how many bytes it took. C1 controls are escaped too, as JSON is often printed on a terminal. */
static size_t add_special(Buffer *json, Bytes text)
{
    size_t size = character_size(text);
    unsigned char first = (unsigned char)text.data[0];
    if (size == 0)
        buffer_add_text(json, "\\ufffd");
    else if (first == '"' || first == '\\')
        buffer_printf(json, "\\%c", first);
    else if (size == 1 || (first == 0xc2 && (unsigned char)text.data[1] < 0xa0))
        buffer_printf(json, "\\u%04x", (unsigned char)text.data[size - 1]);
    else
        buffer_add(json, bytes_head(text, size));
    return size ? size : 1;
}

void add_json_string(Buffer *json, Bytes text)
{
    buffer_add_char(json, '"');
    while (text.size) {
        size_t plain = plain_run(text);
        buffer_add(json, bytes_head(text, plain));
        text = bytes_after(text, plain ? plain : add_special(json, text));
    }
    buffer_add_char(json, '"');
}

json_t *json_text(Bytes text)
{
    Buffer json = {0};
    add_json_string(&json, text);
    json_t *value = json_loads(buffer_text(&json), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    buffer_release(&json);
    return value;
}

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
