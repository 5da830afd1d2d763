/* OpenPBS or PBS Professional, with job history on. TEST_PBS_LAB names the lab's script. */
#include "tests/system/drivers/outcomes.h"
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

/* The lab's node must have `$enforce mem`. */
Test(scheduler, jobs_show_how_they_ended)
{
    const char *fails = submit_line("echo 'echo oops; exit 3' | qsub -j oe -o ./");
    const char *late = submit_line("echo sleep 80 | qsub -l walltime=3");
    const char *greedy = submit_line("echo \"" USE_300_MB "\" | qsub -l mem=50mb");
    const char *killed = submit_line("echo sleep 80 | qsub");
    const char *dropped = submit_line(formatted("echo true | qsub -W depend=afterok:%s", killed));
    const char *huge = submit_line("echo true | qsub -l ncpus=9999");
    await_shown("jobs", killed, " running");
    await_shown("jobs", huge, " stuck");
    shimmed(ARGV("qdel", killed));
    shimmed(ARGV("qdel", huge));
    await_shown("jobs", fails, "Exit status  3\n");
    await_shown("logs", fails, "oops\n");
    await_shown("jobs", killed, " cancelled\n");
    await_shown("jobs", dropped, " not_started\n");
    await_shown("jobs", late, " timeout\n");
    await_shown("jobs", late, "job killed: walltime");
    await_shown("jobs", greedy, " out_of_memory\n");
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
