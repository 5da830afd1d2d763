/* OpenPBS or PBS Professional, with job history on. TEST_PBS_LAB names the lab's script. */
#include "tests/system/drivers/pbs_torque.h"

#include <stdlib.h>

static void submit(const Job *job, Words *argv)
{
    submit_script(job, "-J", argv);
}

static void random_call(Random *random, const Population *population, Words *argv)
{
    static const char *const FORMATS[] = {
        "",    "-w", "-t",  "-p",    "-a",   "-H",    "-u user1", "-n",        "-s",          "-wan1",
        "-at", "-f", "-ft", "-f -w", "-fwt", "-n -a", "-r",       "-f -Fjson", "-ft -F JSON", "-f -F dsv",
    };
    static const char *const MODES[] = {"", "-x", "-x", "-E", "-Ex"};
    const char *mode = RANDOM_OF(random, MODES);
    char *options = formatted("%s %s", mode, RANDOM_OF(random, FORMATS));
    random_qstat(random, population, options, argv);
    free(options);
}

const Driver DRIVER = {
    .dialect = "pbs",
    .lab_variable = "TEST_PBS_LAB",
    .directory_variable = "PBS_LAB",
    .submit = submit,
    .cancel = ARGV("qdel", "{ids...}"),
    .listing = ARGV("qstat"),
    .poll = ARGV("qstat", "-x", "-f", "{id}"),
    .poll_ended = ARGV("qstat", "-x", "-f", "{id}"),
    .ended_text = "history_timestamp",
    .formats =
        (const Pattern[]){
            ARGV("qstat", "{ids...}"),
            ARGV("qstat", "-x", "{ids...}.node1"),
            ARGV("qstat", "-f", "{ids...}"),
            ARGV("qstat", "-x", "-f", "{ids...}"),
            ARGV("qstat", "-f", "-t", "{ids...}"),
            ARGV("qstat", "-Ex", "-w", "{ids...}"),
            ARGV("qstat", "-Efx", "-Fjson", "{ids...}"),
            NULL,
        },
    .ticking = ARGV("\"timestamp\":[[:space:]]*[0-9]+", "mtime[\":= \t]+[A-Za-z0-9: ]+",
                    "[0-9]{2}:[0-9]{2}(:[0-9]{2})?", "(cpupercent|mem)[\":= \t]+[0-9]+"),
    .has_arrays = true,
    .odd_names = ODD_NAMES,
    .odd_values = ODD_VALUES,
    .populate = add_jobs_of_user2,
    .random_call = random_call,
    .server = control_server,
};
