/* The watch: the default table, for which the server sends five attributes of each job. */
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/jobs.h"
#include "proxy/dialects/pbs_family/notice.h"

typedef struct {
    RecordSink sink;
    JobSink *jobs;
} Watcher;

size_t pbs_watch_command(const Invocation *invocation, const Call *call, unsigned variant, const JobKey *keys,
                         size_t key_count, Command *command)
{
    (void)invocation, (void)call;
    command->program = "qstat";
    words_add(&command->args, "-E");
    if (variant == PBS_WITH_HISTORY)
        words_add(&command->args, "-x");
    words_add(&command->args, "-t");
    return pbs_add_ids(&command->args, keys, key_count);
}

/* A row tells neither how a job ended, nor whether a person or a dependency holds it. */
static void watch_row(RecordSink *sink, const Record *record)
{
    JobSink *jobs = ((Watcher *)sink)->jobs;
    bool has_ended = state_is(record->state, PBS_WORDING.ended_states);
    jobs->job(jobs, &(JobInfo){
                        .key = record->id.key,
                        .native_state = {&record->state, 1},
                        .state = has_ended ? JOB_ENDED : pbs_live_state(record->state),
                    });
}

Verdict pbs_read_watch(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    Watcher watcher = {{.record = watch_row}, sink};
    Verdict verdict = read_past_notice(invocation, read_short_table, pbs_judge_query, reader, &watcher.sink);
    return verdict == VERDICT_NEXT_VARIANT && variant != PBS_WITH_HISTORY ? VERDICT_DOUBTFUL : verdict;
}
