#include "proxy/http/routes/job_ids.h"

#include "common/commands.h"

#define CLUSTER_DIALECT "slurm"

Bytes cluster_in_id(Bytes id)
{
    enum { LONGEST_CLUSTER = 255 };
    Bytes cluster = bytes_after(id, bytes_find(id, ";") + 1);
    for (size_t i = 0; i < cluster.size; i++)
        if (cluster.data[i] <= ' ' || cluster.data[i] > '~' || strchr(",;", cluster.data[i]))
            return (Bytes){0};
    return cluster.size <= LONGEST_CLUSTER ? cluster : (Bytes){0};
}

/* A script passes on what its submit printed, such as the 12.1-10:1 of `qsub -terse`. */
JobKey key_of_id(const Dialect *dialect, Bytes id)
{
    Bytes cluster = cluster_in_id(id);
    if (cluster.size && strcmp(dialect->name, CLUSTER_DIALECT) != 0)
        return JOB_NONE;
    id.size -= cluster.size ? cluster.size + 1 : 0;
    JobKey key = dialect->parse_id(id);
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; key == JOB_NONE && command->name; command++) {
        if (command->role != ROLE_SUBMIT || strcmp(command->dialect, dialect->name) != 0)
            continue;
        Buffer line = {0};
        JobKeys submitted = {0};
        buffer_printf(&line, "%.*s\n", BYTES_ARG(id));
        dialect->submitted_jobs(command->name, buffer_bytes(&line), &submitted);
        key = submitted.count == 1 ? submitted.items[0] : JOB_NONE;
        keys_release(&submitted);
        buffer_release(&line);
    }
    return key;
}

bool is_job_id(const Sources *sources, Bytes id)
{
    for (size_t i = 0; i < sources->count; i++)
        if (key_of_id(sources->items[i].dialect, id) != JOB_NONE)
            return true;
    return false;
}
