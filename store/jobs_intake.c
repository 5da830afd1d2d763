#include "store/jobs_intake.h"

#include "common/memory.h"
#include "store/jobs_row.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The lowest bit of a hash is free for this. */
enum { CAME_AGAIN = 1 };

typedef struct {
    JobKey key;
    uint64_t hash;
} Listed;

struct Intake {
    char *directory;
    FILE *news;
    size_t news_count;
    int trouble; /* an errno value */
    Moment recalled_stamp;
    Listed *listed;
    size_t listed_count;
    size_t listed_capacity;
};

uint64_t job_hash(const JobInfo *job)
{
    const int64_t numbers[] = {
        job->state,       job->has_exit_status, job->has_exit_status ? job->exit_status : 0,
        job->submit_time, job->start_time,      job->end_time};
    uint64_t hash = bytes_hash((Bytes){(const char *)numbers, sizeof numbers}, 0);
    const Bytes *texts[] = JOB_TEXTS(job);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = bytes_hash(*texts[i], hash);
    return hash << 2 | 2;
}

Intake *intake_open(const char *directory)
{
    Intake *intake = allocate(sizeof *intake);
    intake->directory = duplicate(directory);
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

static bool is_news(Intake *intake, const JobInfo *job)
{
    if (!intake->listed)
        return true;
    Listed *before =
        bsearch(&(Listed){job->key, 0}, intake->listed, intake->listed_count, sizeof(Listed), compare_listed);
    if (!before)
        return true;
    uint64_t hash = job_hash(job) | CAME_AGAIN;
    bool differs = (before->hash | CAME_AGAIN) != hash;
    before->hash = hash;
    return differs;
}

static FILE *open_nameless(const char *directory)
{
    char *path = formatted("%s/roster.XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

void intake_add(Intake *intake, const JobInfo *job)
{
    if (job->key == JOB_NONE || !is_news(intake, job) || intake->trouble)
        return;
    if (!intake->news)
        intake->news = open_nameless(intake->directory);
    bool written = intake->news && fwrite(job, sizeof *job, 1, intake->news);
    const Bytes *texts[] = JOB_TEXTS(job);
    for (size_t i = 0; written && i < COUNT_OF(texts); i++)
        written = !texts[i]->size || fwrite(texts[i]->data, texts[i]->size, 1, intake->news);
    intake->trouble = written ? 0 : errno;
    intake->news_count++;
}

void intake_close(Intake *intake)
{
    if (!intake)
        return;
    if (intake->news)
        fclose(intake->news);
    free(intake->listed);
    free(intake->directory);
    free(intake);
}

Moment intake_recalled_stamp(const Intake *intake)
{
    return intake->recalled_stamp;
}

size_t intake_news_count(const Intake *intake)
{
    return intake->news_count;
}

static bool read_job(FILE *file, JobInfo *job, Buffer *storage)
{
    if (!fread(job, sizeof *job, 1, file))
        return false;
    Bytes *texts[] = JOB_TEXTS(job);
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += texts[i]->size;
    char *data = buffer_reserve(storage, size);
    job_point_texts(job, data);
    return fread(data, 1, size, file) == size;
}

void intake_each_new(Intake *intake, Store *store, JobVisitor *visit, void *context)
{
    if (!intake->trouble && intake->news && fseek(intake->news, 0, SEEK_SET) != 0)
        intake->trouble = errno;
    Buffer storage = {0};
    for (size_t i = 0; i < intake->news_count && !intake->trouble; i++) {
        JobInfo job;
        if (!read_job(intake->news, &job, &storage))
            intake->trouble = EIO;
        else if (!visit(context, &job))
            break;
    }
    buffer_release(&storage);
    if (intake->trouble)
        store_fail(store, STORE_FAILED, strerror(intake->trouble));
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
