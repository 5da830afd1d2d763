#include "proxy/dialects/pbs_family/costs.h"

void pbs_count_command(const Invocation *invocation, Command *command)
{
    (void)invocation;
    command->program = "qstat";
    words_add(&command->args, "-B");
    words_add(&command->args, "-f");
}

Verdict pbs_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts)
{
    (void)invocation;
    uint64_t total = 0;
    bool has_total = false;
    for (Bytes line; !has_total && reader_line(reader, &line);)
        has_total = bytes_take_prefix(&line, "    total_jobs = ") && bytes_take_number(&line, &total) &&
                    bytes_is(line, "\n");
    if (reader_finish(reader).status != 0)
        return VERDICT_FAILED;
    if (has_total)
        counts->cluster = (size_t)total;
    return has_total ? VERDICT_DATA : VERDICT_DOUBTFUL;
}
