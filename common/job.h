/* Jobs as every scheduler has them: a number, maybe an array task, and a neutral description. */
#ifndef QSHIELD_COMMON_JOB_H
#define QSHIELD_COMMON_JOB_H

#include "common/buffer.h"

/*
 * A job, an array as a whole where the scheduler spells that apart (PBS's `17[]`), or one task.
 * Keys sort by number, then plain, array, tasks. Ids too large for a key are never sliced.
 */
typedef int64_t JobKey;

enum { JOB_SLOT_BITS = 23, JOB_SLOT_ARRAY = 1, JOB_SLOT_FIRST_TASK = 2 };
#define JOB_NONE ((JobKey)-1)
#define JOB_MAX_NUMBER ((UINT64_C(1) << 40) - 1)
#define JOB_SLOT_MASK ((INT64_C(1) << JOB_SLOT_BITS) - 1)
#define JOB_MAX_TASK ((uint64_t)JOB_SLOT_MASK - JOB_SLOT_FIRST_TASK)

/* These three give JOB_NONE for a number or task that is too large. */
static inline JobKey job_plain(uint64_t number)
{
    return number > JOB_MAX_NUMBER ? JOB_NONE : (JobKey)(number << JOB_SLOT_BITS);
}

static inline JobKey job_array(uint64_t number)
{
    return number > JOB_MAX_NUMBER ? JOB_NONE : job_plain(number) + JOB_SLOT_ARRAY;
}

static inline JobKey job_task(uint64_t number, uint64_t task)
{
    if (number > JOB_MAX_NUMBER || task > JOB_MAX_TASK)
        return JOB_NONE;
    return job_plain(number) + JOB_SLOT_FIRST_TASK + (JobKey)task;
}

static inline uint64_t job_number(JobKey key)
{
    return (uint64_t)key >> JOB_SLOT_BITS;
}

/* The plain key of the same number. */
static inline JobKey job_family(JobKey key)
{
    return key & ~JOB_SLOT_MASK;
}

static inline bool job_is_array(JobKey key)
{
    return (key & JOB_SLOT_MASK) == JOB_SLOT_ARRAY;
}

static inline bool job_is_task(JobKey key)
{
    return (key & JOB_SLOT_MASK) >= JOB_SLOT_FIRST_TASK;
}

static inline uint64_t job_task_index(JobKey key)
{
    return (uint64_t)(key & JOB_SLOT_MASK) - JOB_SLOT_FIRST_TASK;
}

/* {0} is valid. */
typedef struct {
    JobKey *items;
    size_t count;
    size_t capacity;
} JobKeys;

void keys_add(JobKeys *keys, JobKey key);
/* Sorts, and drops repeats. */
void keys_sort(JobKeys *keys);
/* For sorted keys. The position is `count` when the key is not there. */
size_t keys_position(const JobKeys *keys, JobKey key);
bool keys_has(const JobKeys *keys, JobKey key);
void keys_release(JobKeys *keys);

/* Stored by value: add at the end only. JOB_ENDED is an end whose outcome is not known. */
typedef enum { JOB_QUEUED, JOB_HELD, JOB_RUNNING, JOB_SUSPENDED, JOB_DONE, JOB_FAILED, JOB_ENDED } JobState;
enum { JOB_STATE_COUNT = JOB_ENDED + 1 };

const char *job_state_name(JobState state);
bool job_state_is_final(JobState state);

/* How a job ended. Stored by value: add at the end only. */
typedef enum {
    OUTCOME_UNKNOWN, /* also while it lives */
    OUTCOME_SUCCESS,
    OUTCOME_EXIT,
    OUTCOME_SIGNAL,
    OUTCOME_TIMEOUT,
    OUTCOME_OUT_OF_MEMORY,
    OUTCOME_CANCELLED,
    OUTCOME_NODE_FAILURE,
    OUTCOME_NOT_STARTED,
} JobOutcome;
enum { JOB_OUTCOME_COUNT = OUTCOME_NOT_STARTED + 1 };

/* NULL for OUTCOME_UNKNOWN. */
const char *job_outcome_name(JobOutcome outcome);

/* What a job asked for, and what it used. Zero means that the scheduler does not say. */
typedef struct {
    int64_t cpus;
    int64_t memory_bytes; /* for the whole job */
    int64_t time_limit_seconds;
    int64_t elapsed_seconds; /* these three only once it has ended, so that a live job does not tick */
    int64_t cpu_milliseconds;
    int64_t peak_memory_bytes;
} JobResources;

/* Empty bytes and zero times mean that the scheduler does not say. */
typedef struct {
    JobKey key;
    Bytes id; /* as the scheduler's own commands take it: 12, 12.3, 12_3, 12[3].server */
    Bytes name;
    Bytes user;
    Bytes queue;
    Bytes native_state;
    Bytes hosts; /* separated by commas, ranges written out */
    JobState state;
    bool has_exit_status;
    int exit_status;
    int64_t submit_time; /* seconds since the epoch */
    int64_t start_time;
    int64_t end_time;

    JobOutcome outcome;
    int signal;         /* the one that ended it, or 0 */
    Bytes reason;       /* why it waits, or why it ended, in the scheduler's words */
    bool stuck;         /* it will not start unless somebody mends something */
    bool awaits_person; /* stuck, or held by a person: only a command can make it move */
    Bytes cluster;
    Bytes stdout_path; /* these three are absolute, with patterns expanded */
    Bytes stderr_path;
    Bytes work_dir;
    JobResources resources;
} JobInfo;

/*
 * Sets `step` to the name with `*` for what varies among the jobs of one step of a pipeline: numbers, hashes,
 * and a tag in parentheses. So `align-7` gives `align-*`, and `nf-ALIGN_(liver)` gives `nf-ALIGN_(*)`.
 */
void job_step(Bytes name, Buffer *step);

#endif
