/* The stand-in as Grid Engine. It needs no root and no package, so this suite always runs. */
#include "tests/system/driver.h"

static void submit(const Job *job, Words *argv)
{
    *argv = words_from(ARGV("qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y", "-N", job->name));
    if (job->plan == PLAN_HELD)
        words_add(argv, "-h");
    if (job->value) {
        words_add(argv, "-v");
        words_adopt(argv, formatted("ODD=%s", job->value));
    }
    words_add(argv, job->plan == PLAN_SHORT ? "exit" : "sleep");
    words_adopt(argv, formatted("%d", job->plan == PLAN_SHORT ? job->exit_status : 3600));
}

static void server(ServerAction action)
{
    static const char *const SETTINGS[] = {
        [SERVER_STOP] = "outage=1",
        [SERVER_START] = "outage=0",
        [SERVER_FREEZE] = "hang=1",
        [SERVER_THAW] = "hang=0",
    };
    lab_command(ARGV("run", "root", "standin", "set", SETTINGS[action]));
}

const Driver DRIVER = {
    .dialect = "sge",
    .lab = "tests/standin/lab",
    .directory_variable = "STANDIN_LAB",
    .works_without_root = true,
    .submit = submit,
    .cancel = ARGV("qdel", "{ids...}"),
    .listing = ARGV("qstat"),
    .poll = ARGV("qstat", "-j", "{id}"),
    .poll_ended = ARGV("qacct", "-j", "{id}"),
    .ended_text = "exit_status  0",
    .formats =
        (const Pattern[]){
            ARGV("qstat", "-j", "{ids,}"),
            ARGV("qstat", "-xml", "-j", "{ids,}"),
            ARGV("qacct", "-j", "{id}"),
            NULL,
        },
    .odd_names = ARGV("q'\"<&>=,", "a_name_that_no_listing_has_room_for"),
    .odd_values = ARGV("two\nlines", "\xff\xfe"),
    .server = server,
};
