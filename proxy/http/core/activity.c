#include "proxy/http/core/activity.h"

static Totals totals_of(const Stats *stats)
{
    Totals totals = {.calls = stats->calls, .job_list_commands = stats->job_list_commands};
    for (size_t i = 0; i < REAL_ENDINGS; i++)
        totals.real_commands += stats->real_commands[i];
    return totals;
}

void activity_advance(Activity *activity, const Stats *stats, Moment now)
{
    int64_t step = now / (ACTIVITY_STEP_SECONDS * SECOND);
    for (int64_t begun = later_of(activity->step, step - ACTIVITY_STEPS) + 1; begun <= step; begun++)
        activity->at_start[begun % ACTIVITY_STEPS] = totals_of(stats);
    activity->step = step;
}

static void add_count(json_t *json, const char *series, uint64_t count)
{
    json_array_append_new(json_object_get(json, series), json_integer((json_int_t)count));
}

json_t *activity_json(const Activity *activity, const Stats *stats)
{
    json_t *json = json_pack("{s:i, s:[], s:[], s:[]}", "step", ACTIVITY_STEP_SECONDS, "calls",
                             "real_commands", "job_list_commands");
    for (int64_t i = 1; i <= ACTIVITY_STEPS; i++) {
        Totals start = activity->at_start[(activity->step + i) % ACTIVITY_STEPS];
        Totals end = i < ACTIVITY_STEPS ? activity->at_start[(activity->step + i + 1) % ACTIVITY_STEPS]
                                        : totals_of(stats);
        add_count(json, "calls", end.calls - start.calls);
        add_count(json, "real_commands", end.real_commands - start.real_commands);
        add_count(json, "job_list_commands", end.job_list_commands - start.job_list_commands);
    }
    return json;
}
