#include "tests/bench/schedulers.h"

#include "tests/support/recording.h"

#include <stdlib.h>

#define GRID_ENGINE_CALLS                                                                                    \
    .submit = ARGV("qsub", "-b", "y", "-o", "/dev/null", "-j", "y", "-N", "{id}"), .held = ARGV("-h"),       \
    .sleep = ARGV("sleep", "{id}"), .poll = ARGV("qstat", "-j", "{id}")

const Scheduler STANDIN = {"the stand-in", "sge", GRID_ENGINE_CALLS};

const Scheduler GRID_ENGINE = {
    "Grid Engine",
    "sge",
    GRID_ENGINE_CALLS,
    .lab = "tests/labs/gridengine-lab",
    .lab_variable = "GRIDENGINE_LAB",
    .rest = ARGV("sh", "-c",
                 "qconf -ssconf | sed 's/^schedule_interval.*/schedule_interval 1:0:0/; /^flush_/s/1$/0/' "
                 ">\"$SGE_ROOT/rest\" && qconf -Msconf \"$SGE_ROOT/rest\""),
    .deferred = ARGV("-a", "203701010000"),
    .array = ARGV("-t", "1-40"),
    .copy = {ARGV("qresub", "{ids,}"), ARGV("sh", "-c", "qresub -h u {ids,} | grep submitted")},
    .release = ARGV("qrls", "{ids,}"),
    .cancel = ARGV("qdel", "{ids...}"),
    .task_id = "%.#",
    .array_id = "%",
    .listing = ARGV("qstat"),
    .history = ARGV("qacct", "-j", "{id}"),
    .one_off = ARGV("qstat", "-l", "h_rt={id}"),
    .help = ARGV("qstat", "-help"),
    .sliced = (const Pattern[]){ARGV("qstat", "-j", "{id}"), ARGV("qstat", "-xml", "-j", "{id}"), NULL},
    .repetitions =
        (const Repetition[]){
            {"forgotten ids", FORGOTTEN_JOBS, .call = ARGV("qstat", "-j", "{id}")},
            {"another user's jobs", OTHERS_JOBS, .call = ARGV("qstat", "-j", "{id}")},
            {"single tasks", TASKS, .call = ARGV("qstat", "-j", "{id}")},
            {"beside a streaming job", NO_JOBS, .call = ARGV("qstat"),
             .meanwhile = ARGV("qrsh", "while sleep 1; do date; done")},
            {0},
        },
};

const Scheduler SLURM = {
    "Slurm",
    "slurm",
    .lab = "tests/labs/slurm-lab",
    .lab_variable = "SLURM_LAB_DIR",
    .daemon = "slurmctld",
    .forgetful = "SLURM_LAB_MIN_JOB_AGE=2",
    .roomy =
        "SLURM_LAB_CONF=MaxJobCount=30000\nSchedulerParameters=defer,sched_interval=3600,bf_interval=3600",
    .submit = ARGV("sbatch", "-o", "/dev/null", "-J", "{id}"),
    .held = ARGV("-H"),
    .deferred = ARGV("--begin=2037-01-01"),
    .array = ARGV("--array=1-40"),
    .sleep = ARGV("--wrap=sleep {id}"),
    /* Waiting tasks share a record until they differ. */
    .pad = ARGV("sh", "-c",
                "job=$(sbatch --parsable -o /dev/null --begin=2037-01-01 --array=0-999 --wrap=true) && "
                "scontrol update \"jobid=${job}_[1-999]\" comment=apart"),
    .release = ARGV("scontrol", "release", "{ids,}"),
    .cancel = ARGV("scancel", "{ids...}"),
    .task_id = "%_#",
    .array_id = "%",
    .poll = ARGV("squeue", "-j", "{id}"),
    .listing = ARGV("squeue", "--me"),
    .history = ARGV("sacct", "-j", "{id}"),
    .one_off = ARGV("sacct", "-X", "--starttime", "now-{id}"),
    .help = ARGV("squeue", "--help"),
    .sliced = (const Pattern[]){ARGV("squeue", "-j", "{id}"), ARGV("sacct", "-j", "{id}"),
                                ARGV("scontrol", "show", "job", "{id}"), NULL},
    .repetitions =
        (const Repetition[]){
            {"forgotten ids", FORGOTTEN_JOBS, .call = ARGV("squeue", "-j", "{id}")},
            {"forgotten ids", FORGOTTEN_JOBS, .call = ARGV("scontrol", "show", "job", "{id}")},
            {"another user's jobs", OTHERS_JOBS, .call = ARGV("squeue", "-j", "{id}"), .has_no_bulk = true},
            {"single tasks", TASKS, .call = ARGV("scontrol", "show", "job", "{id}")},
            {"states alone", OWN_JOBS, .call = ARGV("squeue", "--only-job-state", "-j", "{id}")},
            {"beside a verb that only reads", NO_JOBS, .call = ARGV("squeue", "--me"),
             .beside = ARGV("scontrol", "errnumstr", "2017")},
            {"beside a streaming job", NO_JOBS, .call = ARGV("squeue", "--me"),
             .meanwhile = ARGV("srun", "sh", "-c", "while sleep 1; do date; done")},
            {0},
        },
};

const Scheduler PBS = {
    "PBS",
    "pbs",
    .lab_source = "TEST_PBS_LAB",
    .lab_variable = "PBS_LAB",
    .rest = ARGV("qmgr", "-c", "set server scheduling = False"),
    .submit = ARGV("qsub", "-j", "oe", "-o", "/dev/null", "-m", "n", "-N", "{id}"),
    .held = ARGV("-h"),
    .deferred = ARGV("-a", "203701010000"),
    .array = ARGV("-J", "1-40"),
    .sleep = ARGV("--", "/bin/sleep", "{id}"),
    .release = ARGV("qrls", "{ids...}"),
    .cancel = ARGV("qdel", "{ids...}"),
    .erase = ARGV("qdel", "-x", "{ids...}"),
    .task_id = "%[#]",
    .array_id = "%[]",
    .poll = ARGV("qstat", "-f", "{id}"),
    .listing = ARGV("qstat"),
    .history = ARGV("qstat", "-x", "-f", "{id}"),
    .one_off = ARGV("qselect", "-N", "n{id}"),
    .help = ARGV("qstat", "--version"),
    .sliced = (const Pattern[]){ARGV("qstat", "-f", "{id}"), ARGV("qstat", "{id}"), NULL},
    .repetitions =
        (const Repetition[]){
            {"forgotten ids", FORGOTTEN_JOBS, .call = ARGV("qstat", "-f", "{id}")},
            {"another user's jobs", OTHERS_JOBS, .call = ARGV("qstat", "-f", "{id}")},
            {"single tasks", TASKS, .call = ARGV("qstat", "-f", "{id}")},
            {"a repeated option", OWN_JOBS,
             .call = ARGV("qstat", "-f", "{id}", "-f", "{id}", "-F", "json", "-x")},
            {0},
        },
};

const Scheduler LSF = {
    "LSF",
    "lsf",
    .lab_source = "TEST_LSF_LAB",
    .lab_variable = "LSF_LAB",
    .forgetful = "LSF_LAB_CLEAN_PERIOD=20",
    .blocks_in_outage = true,
    .submit = ARGV("bsub", "-o", "/dev/null", "-J", "{id}"),
    .held = ARGV("-H"),
    .deferred = ARGV("-R", "select[mem>99999999]"),
    .array = ARGV("-J", "{id}[1-40]"),
    .sleep = ARGV("sleep {id}"),
    .release = ARGV("bresume", "{ids...}"),
    .cancel = ARGV("bkill", "{ids...}"),
    .task_id = "%[#]",
    .array_id = "%",
    .poll = ARGV("bjobs", "{id}"),
    .listing = ARGV("bjobs", "-w"),
    .history = ARGV("bjobs", "-l", "{id}"),
    .one_off = ARGV("bjobs", "-J", "n{id}"),
    .help = ARGV("bjobs", "-h"),
    .sliced = (const Pattern[]){ARGV("bjobs", "{id}"), ARGV("bjobs", "-l", "{id}"), NULL},
    .repetitions =
        (const Repetition[]){
            {"forgotten ids", FORGOTTEN_JOBS, .call = ARGV("bjobs", "{id}")},
            {"another user's jobs", OTHERS_JOBS, .call = ARGV("bjobs", "{id}"), .has_no_bulk = true},
            {"lone array ids", ARRAYS, .call = ARGV("bjobs", "{id}")},
            {"beside a streaming job", NO_JOBS, .call = ARGV("bjobs", "-w"),
             .meanwhile = ARGV("bsub", "-I", "while sleep 1; do date; done")},
            {0},
        },
};

const char *lab_script(const Scheduler *scheduler)
{
    const char *named = scheduler->lab_source ? getenv(scheduler->lab_source) : NULL;
    return named && *named ? named : scheduler->lab;
}
