/*
 * The stand-in's state: a directory, and no daemon. Its `jobs` file is mapped by every command, and whichever
 * runs next starts and ends the jobs that are due.
 *
 *   bin/       the commands                      log        a line for each command that ran
 *   jobs       a Cluster                         history    MOMENT NUMBER STATE, for each change of state
 *   values/    each job's -v, -o...              default/common/accounting
 */
#ifndef QSHIELD_STANDIN_CLUSTER_H
#define QSHIELD_STANDIN_CLUSTER_H

#include "common/clock.h"
#include "common/job.h"

enum { MAX_JOBS = 2000000, KILLED_STATUS = 137 };

typedef enum { KIND_SGE, KIND_PBS, KIND_REPLAY } Kind;

/* Options of qsub that are kept as text. */
typedef enum { VALUE_VARIABLES, VALUE_STDOUT, VALUE_STDERR, VALUE_WORK_DIR, VALUE_COUNT } Value;

/* The usage text in main.c describes these. */
typedef enum {
    FAULT_SLOW,
    FAULT_HANG,
    FAULT_OUTAGE,
    FAULT_FLAP,
    FAULT_DIES,
    FAULT_ENDLESS,
    FAULT_LAG,
    FAULT_QUEUE_TIME,
    FAULT_LINGER,
    FAULT_WORDING,
    FAULT_MISS_STATUS,
    FAULT_FIT_WIDTHS,
    FAULT_NO_IDS,
    FAULT_COUNT,
} Fault;

typedef struct {
    Moment submitted;
    Moment started;
    Moment ended;
    Moment due; /* of its next change of state */
    Duration run_time;
    JobState state;
    int exit_status;
    unsigned revision;
    unsigned char values; /* a bit for each Value that it has */
    bool in_error;        /* its working directory is missing */
    char name[74];
    char owner[32];
} StandinJob;

typedef struct {
    Kind kind;
    int64_t boot_time; /* turns moments into dates, whatever the wall clock does later */
    double faults[FAULT_COUNT];
    Moment next_due;
    uint64_t count;
    uint64_t changes;
    StandinJob jobs[MAX_JOBS]; /* job 1 first; the file is sparse */
} Cluster;

extern Cluster *cluster;

void cluster_create(const char *directory, Kind kind);
/* False if `directory` holds no cluster. */
bool cluster_open(const char *directory);
/* For the caller to free. */
char *cluster_path(const char *name);
bool cluster_exists(void);
/* Starts and ends what is due. */
void cluster_settle(void);

/* Hold the lock for these three. */
void cluster_lock(void);
void cluster_unlock(void);
/* `values` may be NULL. A job with no owner becomes the caller's. */
uint64_t job_submit(StandinJob job, const char *const *values);
void job_enter(StandinJob *job, JobState state);

/* NULL for an unknown job, and for one that still lags. */
StandinJob *job_visible(uint64_t number);
uint64_t number_of(const StandinJob *job);
/* For the caller to free; "" if it has none. */
char *job_value(const StandinJob *job, Value value);
/* `user` is a name, or `*` or NULL for anybody. */
bool job_belongs_to(const StandinJob *job, const char *user);
int64_t date_of(Moment moment);
Duration fault_time(Fault fault);

#endif
