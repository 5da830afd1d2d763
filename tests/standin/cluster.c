#include "tests/standin/cluster.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

Cluster *cluster;

static char *home;
static int jobs_fd = -1;
static Buffer new_history;
static Buffer new_accounting;

char *cluster_path(const char *name)
{
    return formatted("%s/%s", home, name);
}

static void append_to(const char *name, Bytes bytes)
{
    char *path = cluster_path(name);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0 || !write_all(fd, bytes) || close(fd) != 0)
        err(1, "cannot append to %s", path);
    free(path);
}

bool cluster_open(const char *directory)
{
    free(home);
    home = duplicate(directory);
    char *path = cluster_path("jobs");
    jobs_fd = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    struct stat status;
    if (jobs_fd < 0 || fstat(jobs_fd, &status) != 0 || status.st_size != (off_t)sizeof *cluster)
        return false;
    cluster = mmap(NULL, sizeof *cluster, PROT_READ | PROT_WRITE, MAP_SHARED, jobs_fd, 0);
    return cluster != MAP_FAILED;
}

void cluster_create(const char *directory, Kind kind)
{
    home = duplicate(directory);
    append_to("jobs", (Bytes){0});
    append_to("log", (Bytes){0});
    append_to("history", (Bytes){0});
    append_to("default/common/accounting", bytes_of("# Version: 8.1.9\n"));
    if (truncate(cluster_path("jobs"), sizeof *cluster) != 0 || !cluster_open(directory))
        err(1, "cannot make the job table in %s", directory);
    cluster->kind = kind;
    cluster->boot_time = time(NULL) - clock_now() / SECOND;
    cluster->next_due = MOMENT_NEVER_DUE;
}

bool cluster_exists(void)
{
    struct stat status;
    return fstat(jobs_fd, &status) == 0 && status.st_nlink > 0;
}

void cluster_lock(void)
{
    if (flock(jobs_fd, LOCK_EX) != 0)
        err(1, "cannot lock the job table in %s", home);
}

static void write_down(const char *name, Buffer *lines)
{
    if (lines->size)
        append_to(name, buffer_bytes(lines));
    buffer_release(lines);
}

void cluster_unlock(void)
{
    write_down("history", &new_history);
    write_down("default/common/accounting", &new_accounting);
    flock(jobs_fd, LOCK_UN);
}

static void account(const StandinJob *job)
{
    buffer_printf(&new_accounting,
                  "all.q:node1:%s:%s:%s:%" PRIu64 ":sge:0:%" PRId64 ":%" PRId64 ":%" PRId64 ":%d:%d:%" PRId64
                  ":0.012000:0.000000:4564.000000:0:0:0:0:220:0:0:0.000000:8:0:0:0:1:5:NONE:defaultdepartment"
                  ":NONE:1:0:0.012000:0.000000:0.000000:NONE:0.000000:NONE:0.000000:0:0\n",
                  job->owner, job->owner, job->name, number_of(job), date_of(job->submitted),
                  job->started ? date_of(job->started) : 0, job->started ? date_of(job->ended) : 0,
                  job->in_error                       ? 28
                  : job->exit_status == KILLED_STATUS ? 100
                                                      : 0,
                  job->in_error ? 0 : job->exit_status,
                  job->started ? (job->ended - job->started) / SECOND : 0);
}

void job_enter(StandinJob *job, JobState state)
{
    Moment now = clock_now();
    job->due = MOMENT_NEVER_DUE;
    if (state == JOB_QUEUED && cluster->faults[FAULT_QUEUE_TIME] >= 0)
        job->due = now + fault_time(FAULT_QUEUE_TIME);
    if (state == JOB_RUNNING) {
        job->started = now;
        job->due = now + job->run_time;
    }
    if (job_state_is_final(state))
        job->ended = now;
    __atomic_store_n(&job->state, state, __ATOMIC_RELEASE);
    cluster->next_due = earlier_of(cluster->next_due, job->due);
    buffer_printf(&new_history, "%" PRId64 " %" PRIu64 " %s\n", now, number_of(job), job_state_name(state));
    if (job->ended ? job->started != 0 : job->in_error)
        account(job);
}

static const char *caller_name(void)
{
    static const struct passwd *account;
    account = account ? account : getpwuid(getuid());
    return account ? account->pw_name : "user1";
}

uint64_t job_submit(StandinJob job, const char *const *values)
{
    if (cluster->count == MAX_JOBS)
        errx(1, "the stand-in holds %d jobs at most", MAX_JOBS);
    uint64_t number = cluster->count + 1;
    job.submitted = clock_now();
    if (!job.owner[0])
        snprintf(job.owner, sizeof job.owner, "%s", caller_name());
    for (int value = 0; values && value < VALUE_COUNT; value++) {
        if (values[value]) {
            job.values |= (unsigned char)(1 << value);
            append_to(formatted("values/%" PRIu64 ".%d", number, value), bytes_of(values[value]));
        }
    }
    cluster->jobs[number - 1] = job;
    job_enter(&cluster->jobs[number - 1], job.state);
    __atomic_store_n(&cluster->count, number, __ATOMIC_RELEASE);
    return number;
}

void cluster_settle(void)
{
    if (clock_now() < cluster->next_due)
        return;
    cluster_lock();
    Moment next_due = MOMENT_NEVER_DUE;
    Moment now = clock_now();
    for (StandinJob *job = cluster->jobs; job < cluster->jobs + cluster->count; job++) {
        if (job->state == JOB_QUEUED && job->due <= now)
            job_enter(job, JOB_RUNNING);
        if (job->state == JOB_RUNNING && (job->due <= now || !job->run_time))
            job_enter(job, job->exit_status ? JOB_FAILED : JOB_DONE);
        next_due = earlier_of(next_due, job->due);
    }
    cluster->next_due = next_due;
    cluster_unlock();
}

StandinJob *job_visible(uint64_t number)
{
    if (number < 1 || number > cluster->count)
        return NULL;
    StandinJob *job = &cluster->jobs[number - 1];
    Duration lag = fault_time(FAULT_LAG);
    return lag && clock_now() < job->submitted + lag ? NULL : job;
}

uint64_t number_of(const StandinJob *job)
{
    return (uint64_t)(job - cluster->jobs) + 1;
}

char *job_value(const StandinJob *job, Value value)
{
    Buffer text = {0};
    if (job->values & 1 << value)
        read_file(formatted("%s/values/%" PRIu64 ".%d", home, number_of(job), value), 64 * MIB, &text);
    return text.data ? text.data : duplicate("");
}

bool job_belongs_to(const StandinJob *job, const char *user)
{
    return !user || strcmp(user, "*") == 0 || strcmp(user, job->owner) == 0;
}

int64_t date_of(Moment moment)
{
    return cluster->boot_time + moment / SECOND;
}

Duration fault_time(Fault fault)
{
    return (Duration)(cluster->faults[fault] * (double)SECOND);
}
