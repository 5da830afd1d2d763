#include "proxy/http/routes/wait_survey.h"

#include "proxy/http/routes/job_ids.h"
#include "proxy/http/routes/job_json.h"
#include "proxy/http/routes/wait_report.h"
#include "store/jobs_details.h"
#include "store/jobs_outcomes.h"

#define SCHEDULER_LAG (2 * SECOND)
#define SHORTEST_PAUSE (250 * MILLISECOND)
/* For accounting to say whether a job whose result is known has run again since. */
#define RECHECK_PATIENCE (10 * SECOND)

enum { FEW_TASKS = 100 };

/* What one pass over the ids adds up. */
typedef struct {
    Survey *survey;
    Store *store;
    size_t details_asked;
    size_t failed_told;
    size_t stuck_told;
    Buffer told;
} Pass;

static size_t job_count(const Progress *progress)
{
    size_t count = 0;
    for (size_t state = 0; state < JOB_STATE_COUNT; state++)
        count += progress->counts[state];
    return count;
}

/* A few lines of a file cost the scheduler nothing. Anything else is asked for at doubling distances. */
static Duration pause_after(const Progress *progress, const Dialect *dialect)
{
    return dialect->accounting_file && job_count(progress) <= FEW_TASKS
               ? SHORTEST_PAUSE
               : later_of(progress->asked - progress->sought_since, 2 * SHORTEST_PAUSE);
}

/* Asks at once, and then again until accounting can no longer be lagging. */
static bool awaits_outcome(Survey *survey, const Progress *progress, const Dialect *dialect)
{
    Moment last = progress->sought_since + ACCOUNTING_LAG;
    bool gave_up = survey->look.lacks_outcomes && survey->now > progress->sought_since + OUTCOME_PATIENCE;
    if (!progress->seeking || progress->asked >= last || gave_up)
        return false;
    Moment next = progress->asked ? earlier_of(progress->asked + pause_after(progress, dialect), last)
                                  : progress->sought_since;
    if (next <= survey->now)
        survey->next.outcomes_after = later_of(survey->next.outcomes_after, next);
    else
        survey->due = earlier_of(survey->due, next);
    return true;
}

static bool awaits_list(Survey *survey, Moment after)
{
    if (survey->look.stamp < after)
        survey->next.list_after = later_of(survey->next.list_after, after);
    return survey->look.stamp < after;
}

/* It may have been submitted around the shims, and the scheduler may be slow to list it. */
static bool awaits_job(Survey *survey, bool awaits_accounting)
{
    Moment after = awaits_accounting ? survey->began : earlier_of(survey->began + SCHEDULER_LAG, survey->now);
    return awaits_list(survey, after) || awaits_accounting;
}

/* The id may have been reused, or its job requeued, since we saw the end. */
static bool awaits_recheck(Survey *survey, const Progress *progress, const Dialect *dialect)
{
    Moment limit = earlier_of(survey->began + RECHECK_PATIENCE, survey->deadline);
    if (survey->look.lacks_outcomes || (survey->now >= limit && !survey->is_first))
        return false;
    bool awaits = !survey->look.stale && awaits_list(survey, survey->began - SCHEDULER_LAG);
    awaits |= awaits_outcome(survey, progress, dialect);
    if (awaits)
        survey->due = earlier_of(survey->due, limit);
    return awaits;
}

static void add_jobs(Survey *survey, const Progress *progress, const Dialect *dialect, Standing *standing)
{
    const size_t *counts = progress->counts;
    size_t running = counts[JOB_RUNNING] + counts[JOB_SUSPENDED];
    size_t queued = counts[JOB_QUEUED] + counts[JOB_HELD];
    /* While some tasks live, the query for outcomes that follows each job list is soon enough. */
    bool awaits = running + queued    ? progress->seeking
                  : counts[JOB_ENDED] ? awaits_outcome(survey, progress, dialect)
                                      : awaits_recheck(survey, progress, dialect);
    standing->queued += queued;
    standing->held += counts[JOB_HELD];
    standing->running += running + (awaits ? counts[JOB_ENDED] : 0);
    standing->running += awaits && !standing->running && !queued;
    standing->done += counts[JOB_DONE];
    standing->failed += counts[JOB_FAILED];
    standing->unknown += awaits ? 0 : counts[JOB_ENDED];
}

typedef struct {
    Buffer *lines;
    size_t index;
    const Dialect *dialect;
} Telling;

static bool tell_job(void *context, const JobInfo *job)
{
    const Telling *telling = context;
    buffer_printf(telling->lines, "%zu {", telling->index);
    add_job_members(telling->lines, telling->dialect->name, job);
    buffer_add_text(telling->lines, "}\n");
    return false;
}

static void tell_trouble(Pass *pass, size_t index, const Source *source, JobKey key, const Progress *progress)
{
    JobFilter filter = {.keys = keys_meant_by(key), .with_old = true};
    if (progress->stuck && pass->stuck_told++ < MOST_TOLD_JOBS)
        filter.stuck = MATCH_STUCK;
    else if (progress->counts[JOB_FAILED] && pass->failed_told++ < MOST_TOLD_JOBS)
        filter.states = 1U << JOB_FAILED;
    else
        return;
    store_each_job(pass->store, source->id, &filter, tell_job,
                   &(Telling){&pass->told, index, source->dialect});
}

/* The details are for the path of the log, which the scheduler may forget before the job has failed. */
static void note_wants(Pass *pass, const Source *source, JobKey key)
{
    store_seek_latest_outcome(pass->store, source->id, key, pass->survey->now);
    if (pass->details_asked < DETAILS_PER_QUERY)
        pass->details_asked += store_ask_details(pass->store, source->id, keys_meant_by(key), NEED_WAITING);
}

static Standing standing_of(Pass *pass, size_t index)
{
    Survey *survey = pass->survey;
    const Sources *sources = &survey->look.sources;
    Progress progresses[MOST_SOURCES] = {0};
    size_t found = 0;
    for (size_t i = 0; i < sources->count; i++) {
        JobKey key = key_of_id(sources->items[i].dialect, bytes_of(survey->ids[index]));
        if (key == JOB_NONE)
            continue;
        if (survey->is_first)
            note_wants(pass, &sources->items[i], key);
        progresses[i] = store_progress(pass->store, sources->items[i].id, keys_meant_by(key));
        found += job_count(&progresses[i]);
        tell_trouble(pass, index, &sources->items[i], key, &progresses[i]);
    }
    Standing standing = {0};
    bool awaits_accounting = false;
    for (size_t i = 0; i < sources->count; i++) {
        if (job_count(&progresses[i]))
            add_jobs(survey, &progresses[i], sources->items[i].dialect, &standing);
        else if (!found)
            awaits_accounting |= awaits_outcome(survey, &progresses[i], sources->items[i].dialect);
    }
    standing.queued += !found && awaits_job(survey, awaits_accounting);
    return standing;
}

void survey_take(Survey *survey, Store *store)
{
    buffer_resize(&survey->lines, 0);
    survey->next = (JobDemand){.is_following = true, .is_patient = true, .details = NEED_STUCK};
    survey->due = survey->look.due;
    Pass pass = {.survey = survey, .store = store};
    for (size_t i = 0; i < survey->id_count; i++) {
        Standing standing = standing_of(&pass, i);
        standing_write(&standing, &survey->lines);
    }
    buffer_add(&survey->lines, buffer_bytes(&pass.told));
    buffer_release(&pass.told);
}
