/* Amounts, and the resource requests (`-l h_rt=1:00:00,h_vmem=2G`) that hold them. */
#include "proxy/dialects/sge/sge.h"

#include "common/memory.h"

/* Such as `1.052`. The locale plays no part. */
static double take_decimal(Bytes *text)
{
    double value = 0;
    double scale = 0;
    for (; text->size; *text = bytes_after(*text, 1)) {
        char c = text->data[0];
        if (c == '.' && scale == 0)
            scale = 1;
        else if (c < '0' || c > '9')
            break;
        else if (scale > 0)
            value += (c - '0') * (scale /= 10);
        else
            value = value * 10 + (c - '0');
    }
    return value;
}

/* Small enough to be multiplied by a job's slots. */
static int64_t rounded(double value)
{
    return value < 1e14 ? (int64_t)(value + 0.5) : 0;
}

int64_t sge_milliseconds(Bytes text)
{
    double seconds = take_decimal(&text);
    while (bytes_take_prefix(&text, ":"))
        seconds = seconds * 60 + take_decimal(&text);
    return rounded(seconds * 1000);
}

int64_t sge_bytes(Bytes text)
{
    static const char UNITS[] = "kKmMgGtT";
    double value = take_decimal(&text);
    const char *unit = text.size ? memchr(UNITS, text.data[0], sizeof UNITS - 1) : NULL;
    for (ptrdiff_t power = unit ? (unit - UNITS) / 2 + 1 : 0; power > 0; power--)
        value *= (unit - UNITS) % 2 ? 1024 : 1000;
    return rounded(value);
}

static void lower_to(int64_t *limit, int64_t value)
{
    if (value && (!*limit || value < *limit))
        *limit = value;
}

void sge_add_request(SgeRequests *requests, Bytes name, Bytes value)
{
    static const char *const MEMORY_LIMITS[] = {"h_vmem", "s_vmem", "h_rss", "m_mem_free"};
    if (bytes_is(name, "h_rt") || bytes_is(name, "s_rt"))
        lower_to(&requests->wall_milliseconds, sge_milliseconds(value));
    if (bytes_is(name, "h_cpu") || bytes_is(name, "s_cpu"))
        lower_to(&requests->cpu_milliseconds, sge_milliseconds(value));
    if (bytes_is(name, "mem_free") || bytes_is(name, "virtual_free"))
        lower_to(&requests->memory_wish, sge_bytes(value));
    for (size_t i = 0; i < COUNT_OF(MEMORY_LIMITS); i++)
        if (bytes_is(name, MEMORY_LIMITS[i]))
            lower_to(&requests->memory_limit, sge_bytes(value));
}

JobResources sge_resources(const SgeRequests *requests, Bytes slots)
{
    enum { MOST_SLOTS = 90000 };
    uint64_t count = 0;
    if (!sge_number(slots, &count) || count > MOST_SLOTS)
        count = 0;
    int64_t each = requests->memory_limit ? requests->memory_limit : requests->memory_wish;
    return (JobResources){.cpus = (int64_t)count,
                          .memory_bytes = each * (int64_t)count,
                          .time_limit_seconds = requests->wall_milliseconds / 1000};
}
