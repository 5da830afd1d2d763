/* Torque, with completed jobs kept for an hour. TEST_TORQUE_LAB names the lab's script. */
#include "tests/system/drivers/pbs_torque.h"

static void submit(const Job *job, Words *argv)
{
    submit_script(job, "-t", argv);
}

static void random_call(Random *random, const Population *population, Words *argv)
{
    static const char *const FORMATS[] = {"",    "-t", "-f", "-f -t",    "-f -1", "-x",    "-f -x",
                                          "-xt", "-a", "-r", "-u user1", "-n",    "-n -1", "-s"};
    random_qstat(random, population, RANDOM_OF(random, FORMATS), argv);
}

const Driver DRIVER = {
    .dialect = "torque",
    .lab_variable = "TEST_TORQUE_LAB",
    .directory_variable = "TORQUE_LAB",
    .submit = submit,
    .cancel = ARGV("qdel", "{ids...}"),
    .listing = ARGV("qstat", "-c"),
    .poll = ARGV("qstat", "-f", "{id}"),
    .poll_ended = ARGV("qstat", "-x", "{id}"),
    .ended_text = "<comp_time>",
    .formats =
        (const Pattern[]){
            ARGV("qstat", "{ids...}"),
            ARGV("qstat", "-f", "{ids...}.node1"),
            ARGV("qstat", "-f", "-1", "{ids...}"),
            ARGV("qstat", "-x", "{ids...}"),
            ARGV("qstat", "-f", "-x", "{ids...}"),
            ARGV("qstat", "-a", "{ids...}"),
            NULL,
        },
    .ticking = ARGV("[0-9]{2}:[0-9]{2}:[0-9]{2}", "(Remaining|mem|mtime)( = |>)[0-9]+"),
    .has_arrays = true,
    .odd_names = ODD_NAMES,
    .odd_values = ODD_VALUES,
    .populate = add_jobs_of_user2,
    .random_call = random_call,
    .server = control_server,
};
