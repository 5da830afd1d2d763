#include "proxy/dialects/pbs_family/jobs.h"

#include <limits.h>

JobState pbs_live_state(char state)
{
    switch (state) {
    case 'H':
        return JOB_HELD;
    case 'R':
    case 'B':
    case 'E':
        return JOB_RUNNING;
    case 'S':
    case 'U':
        return JOB_SUSPENDED;
    default:
        return JOB_QUEUED;
    }
}

void pbs_set_exit_status(JobInfo *job, Bytes text)
{
    bool is_negative = bytes_take_prefix(&text, "-");
    uint64_t status = 0;
    if (!bytes_take_number(&text, &status) || text.size || status > INT_MAX)
        return;
    job->has_exit_status = true;
    job->exit_status = is_negative ? -(int)status : (int)status;
    job->state = status == 0 ? JOB_DONE : JOB_FAILED;
}

static bool is_listed(Bytes list, Bytes host)
{
    for (Bytes listed; bytes_take_field(&list, ',', &listed);)
        if (bytes_equal(listed, host))
            return true;
    return false;
}

void pbs_list_hosts(Bytes exec_host, Buffer *hosts)
{
    Bytes previous = {0};
    for (Bytes chunk; bytes_take_field(&exec_host, '+', &chunk);) {
        Bytes host = bytes_head(chunk, bytes_find(chunk, "/"));
        if (!bytes_equal(host, previous) && !is_listed(buffer_bytes(hosts), host))
            buffer_printf(hosts, "%s%.*s", hosts->size ? "," : "", BYTES_ARG(host));
        previous = host;
    }
}
