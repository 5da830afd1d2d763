#include "proxy/dialects/lsf/ids.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/common.h"

#include <inttypes.h>

/* With their pointers, this many take under 200 kB of the kernel's room for arguments. */
enum { NUMBERS_PER_COMMAND = 10000 };

/* Job 0 stands for all jobs, and there is no index 0. */
static bool take_positive(Bytes *rest, uint64_t most, uint64_t *number)
{
    return take_job_number(rest, number) && *number > 0 && *number <= most;
}

static bool take_index(Bytes *rest, uint64_t *index)
{
    return bytes_take_prefix(rest, "[") && take_positive(rest, JOB_MAX_TASK, index) &&
           bytes_take_prefix(rest, "]");
}

JobKey lsf_take_id(Bytes *rest)
{
    Bytes after = *rest;
    uint64_t number = 0;
    uint64_t index = 0;
    if (!take_positive(&after, LSF_MAX_NUMBER, &number))
        return JOB_NONE;
    if (bytes_starts(after, "[") && !take_index(&after, &index))
        return JOB_NONE;
    *rest = after;
    return index ? job_task(number, index) : job_plain(number);
}

JobKey lsf_parse_id(Bytes id)
{
    JobKey job = lsf_take_id(&id);
    return id.size ? JOB_NONE : job;
}

static bool expand_range(Bytes *rest, uint64_t number, JobKeys *jobs)
{
    uint64_t first = 0;
    uint64_t step = 1;
    if (!take_positive(rest, JOB_MAX_TASK, &first))
        return false;
    uint64_t last = first;
    if (bytes_take_prefix(rest, "-")) {
        if (!take_positive(rest, JOB_MAX_TASK, &last) || last < first)
            return false;
        if (bytes_take_prefix(rest, ":") && !take_positive(rest, JOB_MAX_TASK, &step))
            return false;
    }
    if (jobs->count + (last - first) / step >= LIMIT_IDS_PER_CALL)
        return false;
    for (uint64_t index = first; index <= last; index += step)
        keys_add(jobs, job_task(number, index));
    return true;
}

bool lsf_expand_id(Bytes id, JobKeys *jobs)
{
    uint64_t number = 0;
    if (!take_positive(&id, LSF_MAX_NUMBER, &number) || jobs->count >= LIMIT_IDS_PER_CALL)
        return false;
    if (!bytes_take_prefix(&id, "[")) {
        keys_add(jobs, job_plain(number));
        return id.size == 0;
    }
    do {
        if (!expand_range(&id, number, jobs))
            return false;
    } while (bytes_take_prefix(&id, ","));
    return bytes_is(id, "]");
}

/* LSF cuts an array's name at its first bracket and puts the index there. */
JobKey lsf_task_in_name(JobKey job, Bytes name)
{
    Bytes rest = bytes_after(name, bytes_find(name, "["));
    uint64_t index = 0;
    if (!take_index(&rest, &index) || (rest.size && !bytes_starts(rest, " ")))
        return job;
    return job_task(job_number(job), index);
}

void lsf_print_id(Buffer *text, JobKey job)
{
    buffer_printf(text, "%" PRIu64, job_number(job));
    if (job_is_task(job))
        buffer_printf(text, "[%" PRIu64 "]", job_task_index(job));
}

size_t lsf_add_numbers(Words *args, const JobKey *keys, size_t key_count)
{
    size_t taken = 0;
    for (size_t added = 0; taken < key_count; taken++) {
        if (taken && job_family(keys[taken]) == job_family(keys[taken - 1]))
            continue;
        if (added++ == NUMBERS_PER_COMMAND)
            break;
        words_adopt(args, formatted("%" PRIu64, job_number(keys[taken])));
    }
    return taken;
}
