/* The accounting file: colon-separated lines, or JSON lines in Cluster Scheduler. */
#include "proxy/dialects/sge/sge.h"

enum { NUMBER_COLUMN = 5, END_TIME_COLUMN = 10 };

static void paths(const Invocation *invocation, Words *found)
{
    if (sge_product(invocation) == SGE_CLUSTER_SCHEDULER)
        sge_add_common_path(invocation, "accounting.jsonl", found);
    sge_add_common_path(invocation, "accounting", found);
}

/* Quotes inside strings are escaped, so only a key can match; this is far quicker than parsing the line. */
static bool json_number(Bytes line, const char *key, uint64_t *number)
{
    Bytes rest = bytes_after(line, bytes_find(line, key));
    if (!bytes_take_prefix(&rest, key))
        return false;
    rest = bytes_trim(rest);
    return bytes_take_number(&rest, number);
}

static bool read_columns(Bytes line, uint64_t *number, uint64_t *end_time)
{
    Bytes value = {0};
    for (int column = 0; column <= END_TIME_COLUMN; column++)
        if (!bytes_take_field(&line, ':', &value) || (column == NUMBER_COLUMN && !sge_number(value, number)))
            return false;
    return bytes_take_number(&value, end_time);
}

static bool read_line(Bytes line, uint64_t *number, int64_t *end_time)
{
    uint64_t time = 0;
    if (bytes_starts(line, "{")) {
        if (!json_number(line, "\"job_number\":", number) || *number > UINT32_MAX)
            return false;
        json_number(line, "\"end_time\":", &time);
    } else if (bytes_starts(line, "#") || !read_columns(line, number, &time)) {
        return false;
    }
    *end_time = sge_whole_seconds(time);
    return true;
}

const AccountingFormat SGE_ACCOUNTING_FILE = {.paths = paths, .read_line = read_line};
