/* A stand-in scheduler: one program, which acts by the name that it is called by. */
#include "common/commands.h"
#include "common/memory.h"
#include "tests/standin/server.h"
#include "tests/support/logged.h"
#include "tests/support/process.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: standin init DIR sge | pbs | RECORDING   then put DIR/bin on PATH, and set SGE_ROOT=DIR\n"
    "       DIR/bin/standin generate COUNT [held | queued | done] [USERS]   spread over user1 to userUSERS\n"
    "       DIR/bin/standin change PERCENT           alters the record of that share of the jobs\n"
    "       DIR/bin/standin settle                   starts and ends the jobs that are due\n"
    "       DIR/bin/standin set FAULT=NUMBER...      0 turns a fault off\n"
    "DIR/log lists the commands that ran, and DIR/history each change of a job's state.\n"
    "Faults:\n";

static const struct {
    const char *name;
    const char *meaning;
} FAULTS[FAULT_COUNT] = {
    [FAULT_SLOW] = {"slow", "a query answers this many seconds after it read the jobs"},
    [FAULT_HANG] = {"hang", "commands wait until this is turned off"},
    [FAULT_OUTAGE] = {"outage", "commands fail to connect"},
    [FAULT_FLAP] = {"flap", "an outage in every other span of this many seconds"},
    [FAULT_DIES] = {"dies", "a query is killed after this many bytes, or at its end"},
    [FAULT_ENDLESS] = {"endless", "a query repeats its last lines for ever"},
    [FAULT_LAG] = {"lag", "a new job is unknown for this many seconds"},
    [FAULT_QUEUE_TIME] = {"queue_time", "new jobs queue for this many seconds; -1 for ever"},
    [FAULT_LINGER] = {"linger", "qsub stays this many seconds after it printed the id"},
    [FAULT_WORDING] = {"wording", "unknown jobs are reported in similar (1) or other (2) words"},
    [FAULT_MISS_STATUS] = {"miss_status", "and with this exit status; 256 for 0"},
    [FAULT_FIT_WIDTHS] = {"fit_widths", "names are padded to the longest one shown"},
    [FAULT_NO_IDS] = {"no_ids", "PBS tables and `qstat -j` show no ids"},
};

static int usage(void)
{
    fputs(USAGE, stderr);
    for (size_t i = 0; i < FAULT_COUNT; i++)
        fprintf(stderr, "  %-12s %s\n", FAULTS[i].name, FAULTS[i].meaning);
    return 2;
}

static void link_command(const char *name)
{
    if (link(cluster_path("bin/standin"), formatted("%s/%s", cluster_path("bin"), name)) != 0 &&
        errno != EEXIST)
        err(1, "cannot make the command %s", name);
}

/* Every shimmed command gets a link, so that none falls through to a real scheduler further down PATH. */
static int init(const char *directory, const char *source)
{
    Kind kind = strcmp(source, "sge") == 0 ? KIND_SGE : strcmp(source, "pbs") == 0 ? KIND_PBS : KIND_REPLAY;
    must_run(ARGV("mkdir", "-p", formatted("%s/bin", directory), formatted("%s/values", directory),
                  formatted("%s/default/common", directory)));
    copy_self(formatted("%s/bin/standin", directory));
    cluster_create(directory, kind);
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (strcmp(command->dialect, source) == 0)
            link_command(command->name);
    if (kind != KIND_REPLAY)
        return 0;
    must_run(ARGV("cp", source, cluster_path("recording")));
    Recording recording = recording_load_path(source);
    for (size_t i = 0; i < recording.count; i++)
        link_command(recording.calls[i].argv.items[0]);
    return 0;
}

static int generate(uint64_t count, const char *state, unsigned users)
{
    if (!list_has(ARGV("held", "queued", "done"), state))
        return usage();
    cluster_lock();
    for (uint64_t i = 0; i < count; i++) {
        StandinJob made = {.state = strcmp(state, "held") == 0 ? JOB_HELD : JOB_QUEUED};
        snprintf(made.name, sizeof made.name, "g%" PRIu64, cluster->count + 1);
        if (users)
            snprintf(made.owner, sizeof made.owner, "user%u", (unsigned)(i % users) + 1);
        StandinJob *job = &cluster->jobs[job_submit(made, NULL) - 1];
        job->due = MOMENT_NEVER_DUE;
        if (strcmp(state, "done") == 0) {
            job_enter(job, JOB_RUNNING);
            job_enter(job, JOB_DONE);
        }
    }
    cluster_unlock();
    cluster_settle();
    return 0;
}

/* Spread evenly, and on other jobs each time. */
static int change(double percent)
{
    if (percent <= 0 || percent > 100)
        return usage();
    uint64_t step = (uint64_t)(100 / percent);
    for (uint64_t index = cluster->changes++ % step; index < cluster->count; index += step)
        cluster->jobs[index].revision++;
    return 0;
}

static bool set_fault(const char *assignment)
{
    for (size_t i = 0; i < FAULT_COUNT; i++) {
        Bytes rest = bytes_of(assignment);
        if (bytes_take_prefix(&rest, FAULTS[i].name) && bytes_take_prefix(&rest, "=") && rest.size) {
            char *end = NULL;
            cluster->faults[i] = strtod(rest.data, &end);
            return !*end;
        }
    }
    return false;
}

static int control(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (strcmp(verb, "init") == 0 && argc == 4)
        return init(argv[2], argv[3]);
    if (!cluster)
        return usage();
    if (strcmp(verb, "generate") == 0 && argc > 2) {
        unsigned users = argc > 3 ? (unsigned)strtoul(argv[argc - 1], NULL, 10) : 0;
        return generate(strtoull(argv[2], NULL, 10), argc > (users ? 4 : 3) ? argv[3] : "queued", users);
    }
    if (strcmp(verb, "change") == 0 && argc == 3)
        return change(strtod(argv[2], NULL));
    bool understood = list_has(ARGV("set", "settle"), verb);
    for (int i = 2; understood && i < argc; i++)
        understood = set_fault(argv[i]);
    cluster_settle();
    return understood ? 0 : usage();
}

static CommandMain *main_of(const char *name)
{
    bool sge = cluster->kind == KIND_SGE;
    if (cluster->kind == KIND_REPLAY)
        return replay_main;
    if (strcmp(name, "qstat") == 0)
        return sge ? sge_qstat : pbs_qstat;
    if (strcmp(name, "qsub") == 0)
        return submit_main;
    if (list_has(ARGV("qdel", "qhold", "qrls"), name))
        return change_main;
    if (strcmp(name, sge ? "qhost" : "qselect") == 0)
        return sge ? sge_qhost : pbs_qselect;
    if (strcmp(name, "qacct") == 0)
        return sge_qacct;
    errx(2, "the stand-in scheduler lacks this command");
}

/* Upwards, as a test may move the commands into a folder below bin. */
static bool find_cluster(void)
{
    char *folder = own_folder();
    for (int level = 0; level < 2 && strrchr(folder, '/'); level++) {
        *strrchr(folder, '/') = '\0';
        if (cluster_open(folder))
            return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    const char *name = basename(argv[0]);
    bool found = find_cluster();
    if (strcmp(name, "standin") == 0)
        return control(argc, argv);
    if (!found || !log_command(cluster_path("log"), argv))
        errx(2, "found no stand-in scheduler beside this program");
    return server_finish(main_of(name)(argc, argv));
}
