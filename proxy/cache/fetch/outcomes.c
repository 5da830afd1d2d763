#include "proxy/cache/fetch/outcomes.h"

#include "store/jobs_outcomes.h"

Verdict outcomes_ask(JobQuery *query)
{
    Task *task = &query->base.task;
    JobKeys sought = {0};
    store_begin_reading(task->store);
    store_sought_jobs(task->store, query->source, &sought);
    Verdict verdict = VERDICT_FAILED;
    if (task_end_transaction(task))
        verdict = job_query_run_for(query, query->dialect->outcome_command, &sought,
                                    query->dialect->read_outcomes, store_publish_outcomes);
    keys_release(&sought);
    return verdict;
}

static void work(Task *task)
{
    task->verdict = outcomes_ask((JobQuery *)task) == VERDICT_FAILED ? VERDICT_FAILED : VERDICT_DATA;
}

void outcomes_start(Cluster *cluster, Entry *entry, const Requester *requester)
{
    static const TaskKind KIND = JOB_QUERY_KIND(work);
    const Request *request = requester->request;
    cluster_add_task(cluster, &KIND, job_query_lane(request, request->dialect->outcome_command), entry,
                     requester);
}
