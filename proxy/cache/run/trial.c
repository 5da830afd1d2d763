#include "proxy/cache/run/trial.h"

static bool min_interval_allows(Trial *trial, const Settings *settings, Spending spending)
{
    Duration shortest = settings->trial_interval;
    if (spending == SPEND_WATCH) {
        Moment now = clock_now();
        if (trial->watched && now - trial->watched < shortest)
            return false;
        trial->watched = now;
    } else if (spending == SPEND_RENEWAL && settings->interval < shortest) {
        /* Many answers are renewed in turn, and each would last longer by the same factor. */
        trial->renewal_credit += (double)settings->interval / (double)shortest;
        if (trial->renewal_credit < 1)
            return false;
        trial->renewal_credit--;
    }
    return true;
}

bool trial_begin(Trial *trial, Usage *usage, const Settings *settings, Spending spending)
{
    if (trial->counted_as_shared[spending]) {
        trial->counted_as_shared[spending] = false;
        return true;
    }
    if (min_interval_allows(trial, settings, spending))
        return false;
    usage_note_would_skip(usage);
    return true;
}

/* Each command over a limit would have held up its caller for as long as one token takes to grow. */
void trial_count(Usage *usage, Spending spending, Limit limit)
{
    if (spending == SPEND_NEED || spending == SPEND_SUBMIT)
        usage_note_would_throttle(usage, limit.name, (Duration)((double)MINUTE / limit.per_minute));
    else
        usage_note_would_skip(usage);
}

void trial_count_shared(Trial *trial, Usage *usage, Spending spending, Limit limit)
{
    trial->counted_as_shared[spending] = true;
    trial_count(usage, spending, limit);
}
