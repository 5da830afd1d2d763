#include "proxy/cache/fetch/details.h"

#include "proxy/cache/fetch/job_query.h"
#include "store/jobs_details.h"

static void work(Task *task)
{
    JobQuery *query = (JobQuery *)task;
    const Dialect *dialect = query->dialect;
    JobKeys needy = {0};
    store_begin_reading(task->store);
    store_needy_jobs(task->store, query->source, &needy);
    if (task_end_transaction(task) &&
        job_query_run_for(query, dialect->details_command, &needy, dialect->read_details,
                          store_publish_details) != VERDICT_FAILED)
        task->verdict = VERDICT_DATA;
    keys_release(&needy);
}

void details_start(Cluster *cluster, Entry *entry, const Requester *requester)
{
    static const TaskKind KIND = JOB_QUERY_KIND(work);
    const Request *request = requester->request;
    cluster_add_task(cluster, &KIND, job_query_lane(request, request->dialect->details_command), entry,
                     requester);
}
