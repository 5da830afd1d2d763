#include "proxy/http/core/activity.h"

static Totals totals_of(const Stats *stats)
{
    Totals totals = {.calls = stats->calls};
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

json_t *activity_json(const Activity *activity, const Stats *stats)
{
    json_t *calls = json_array();
    json_t *real_commands = json_array();
    for (int64_t i = 1; i <= ACTIVITY_STEPS; i++) {
        Totals start = activity->at_start[(activity->step + i) % ACTIVITY_STEPS];
        Totals end = i < ACTIVITY_STEPS ? activity->at_start[(activity->step + i + 1) % ACTIVITY_STEPS]
                                        : totals_of(stats);
        json_array_append_new(calls, json_integer((json_int_t)(end.calls - start.calls)));
        json_array_append_new(real_commands,
                              json_integer((json_int_t)(end.real_commands - start.real_commands)));
    }
    return json_pack("{s:i, s:o, s:o}", "step", ACTIVITY_STEP_SECONDS, "calls", calls, "real_commands",
                     real_commands);
}
