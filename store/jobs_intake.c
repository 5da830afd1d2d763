#include "store/jobs_intake.h"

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

struct Intake {
    Spool news;
    Moment recalled_stamp;
    Listed *listed;
    size_t listed_count;
    size_t listed_capacity;
};

Intake *intake_open(const char *directory)
{
    Intake *intake = allocate(sizeof *intake);
    intake->news = spool_open(directory, &JOB_LAYOUT);
    return intake;
}

void intake_recall(Intake *intake, Store *store, SourceId source)
{
    intake->recalled_stamp = store_job_list_stamp(store, source);
    sqlite3_stmt *row =
        SQL(store, "SELECT key, listed FROM job WHERE source = ?1 AND listed ORDER BY key", INTEGER(source));
    while (sql_row(store, row)) {
        intake->listed =
            make_room(intake->listed, intake->listed_count, &intake->listed_capacity, sizeof(Listed));
        intake->listed[intake->listed_count++] =
            (Listed){sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1)};
    }
}

static int compare_listed(const void *a, const void *b)
{
    JobKey left = ((const Listed *)a)->key;
    JobKey right = ((const Listed *)b)->key;
    return (left > right) - (left < right);
}

static Listed *find_listed(const Intake *intake, JobKey key)
{
    if (!intake->listed)
        return NULL;
    return bsearch(&(Listed){key, 0}, intake->listed, intake->listed_count, sizeof(Listed), compare_listed);
}

static bool is_news(Intake *intake, const JobInfo *job)
{
    Listed *before = find_listed(intake, job->key);
    if (!before)
        return true;
    uint64_t hash = job_hash(job) | CAME_AGAIN;
    bool differs = (before->hash | CAME_AGAIN) != hash;
    before->hash = hash;
    return differs;
}

void intake_add(Intake *intake, const JobInfo *job)
{
    if (job->key != JOB_NONE && is_news(intake, job))
        spool_add(&intake->news, job);
}

void intake_close(Intake *intake)
{
    if (!intake)
        return;
    spool_release(&intake->news);
    free(intake->listed);
    free(intake);
}

Moment intake_recalled_stamp(const Intake *intake)
{
    return intake->recalled_stamp;
}

size_t intake_news_count(const Intake *intake)
{
    return intake->news.count;
}

/* A list may show an ended job and the newer one of its number. */
static bool is_superseded(const Intake *intake, const JobInfo *job)
{
    const Listed *latest = find_listed(intake, job->key);
    return latest && latest->hash != (job_hash(job) | CAME_AGAIN);
}

void intake_each_new(Intake *intake, Store *store, JobVisitor *visit, void *context)
{
    JobInfo job;
    for (bool wanted = true; wanted && spool_next(&intake->news, &job);)
        wanted = is_superseded(intake, &job) || visit(context, &job);
    if (intake->news.error)
        store_fail(store, STORE_FAILED, strerror(intake->news.error));
}

bool intake_next_gone(const Intake *intake, size_t *position, JobKey *key)
{
    while (*position < intake->listed_count) {
        const Listed *listed = &intake->listed[(*position)++];
        *key = listed->key;
        if (!(listed->hash & CAME_AGAIN))
            return true;
    }
    return false;
}
