#include "store/jobs_diff.h"

#include "common/memory.h"
#include "common/spool.h"
#include "store/jobs_row.h"

#include <stdlib.h>
#include <string.h>

/* The lowest bit of a hash is free for this. */
enum { CAME_AGAIN = 1 };

typedef struct {
    JobKey key;
    uint64_t hash;
} Listed;

struct JobDiff {
    Spool news;
    Moment recalled_stamp;
    Listed *listed;
    size_t listed_count;
    size_t listed_capacity;
};

JobDiff *job_diff_open(const char *directory)
{
    JobDiff *diff = allocate(sizeof *diff);
    diff->news = spool_open(directory, &JOB_LAYOUT);
    return diff;
}

void job_diff_recall(JobDiff *diff, Store *store, SourceId source)
{
    diff->recalled_stamp = store_job_list_stamp(store, source);
    sqlite3_stmt *row =
        SQL(store, "SELECT key, listed FROM job WHERE source = ?1 AND listed ORDER BY key", INTEGER(source));
    while (sql_row(store, row)) {
        diff->listed = make_room(diff->listed, diff->listed_count, &diff->listed_capacity, sizeof(Listed));
        diff->listed[diff->listed_count++] =
            (Listed){sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1)};
    }
}

static int compare_listed(const void *a, const void *b)
{
    JobKey left = ((const Listed *)a)->key;
    JobKey right = ((const Listed *)b)->key;
    return (left > right) - (left < right);
}

static Listed *find_listed(const JobDiff *diff, JobKey key)
{
    if (!diff->listed)
        return NULL;
    return bsearch(&(Listed){key, 0}, diff->listed, diff->listed_count, sizeof(Listed), compare_listed);
}

static bool is_news(JobDiff *diff, const JobInfo *job)
{
    Listed *before = find_listed(diff, job->key);
    if (!before)
        return true;
    uint64_t hash = job_hash(job) | CAME_AGAIN;
    bool differs = (before->hash | CAME_AGAIN) != hash;
    before->hash = hash;
    return differs;
}

void job_diff_add(JobDiff *diff, const JobInfo *job)
{
    if (job->key != JOB_NONE && is_news(diff, job))
        spool_add(&diff->news, job);
}

void job_diff_close(JobDiff *diff)
{
    if (!diff)
        return;
    spool_release(&diff->news);
    free(diff->listed);
    free(diff);
}

Moment job_diff_recalled_stamp(const JobDiff *diff)
{
    return diff->recalled_stamp;
}

size_t job_diff_news_count(const JobDiff *diff)
{
    return diff->news.count;
}

/* A list may show an ended job and the newer one of its number. */
static bool is_superseded(const JobDiff *diff, const JobInfo *job)
{
    const Listed *latest = find_listed(diff, job->key);
    return latest && latest->hash != (job_hash(job) | CAME_AGAIN);
}

void job_diff_each_new(JobDiff *diff, Store *store, JobVisitor *visit, void *context)
{
    JobInfo job;
    for (bool wanted = true; wanted && spool_next(&diff->news, &job);)
        wanted = is_superseded(diff, &job) || visit(context, &job);
    if (diff->news.error)
        store_fail(store, STORE_FAILED, strerror(diff->news.error));
}

bool job_diff_next_gone(const JobDiff *diff, size_t *position, JobKey *key)
{
    while (*position < diff->listed_count) {
        const Listed *listed = &diff->listed[(*position)++];
        *key = listed->key;
        if (!(listed->hash & CAME_AGAIN))
            return true;
    }
    return false;
}
