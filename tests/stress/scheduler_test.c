/* The scheduler misbehaves. */
#include "tests/stress/scenario.h"

TestSuite(scheduler, .init = scenario_prepare, .fini = session_end);

static void come_and_go(const char *fault, const char *cure, Duration longest)
{
    scenario_begin();
    do {
        Moment from = clock_now();
        standin(ARGV("set", fault));
        clock_sleep(longest / 2);
        pause_up_to(longest / 2);
        standin(ARGV("set", cure));
        spans_add(&scenario.allowances.failures, from);
        pause_up_to(2 * SECOND);
    } while (scenario_goes_on());
    scenario_judge();
}

Test(scheduler, hangs)
{
    come_and_go("hang=1", "hang=0", 5 * SECOND);
}

Test(scheduler, dies_mid_record)
{
    come_and_go("dies=1700", "dies=0", 2 * SECOND);
}

Test(scheduler, prints_without_end)
{
    come_and_go("endless=1", "endless=0", 4 * SECOND);
}

Test(scheduler, flaps)
{
    come_and_go("flap=0.15", "flap=0", 4 * SECOND);
}
