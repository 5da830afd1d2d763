/* qsub and the commands that change jobs, for both kinds of scheduler. */
#include "common/files.h"
#include "common/limits.h"
#include "common/words.h"
#include "tests/standin/server.h"
#include "tests/support/recording.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    StandinJob job;
    const char *values[VALUE_COUNT];
    bool terse;
} Submission;

static const char *const VALUE_OPTIONS[VALUE_COUNT] = {"-v", "-o", "-e", "-wd"};

static int refuse_for_outage(const char *command)
{
    fprintf(stderr, "%s: cannot connect to the server\n", command);
    return 1;
}

/* Returns the first argument that is no option. */
static char **read_options(char **args, Submission *submission)
{
    for (; *args && (*args)[0] == '-'; args++) {
        if (strcmp(*args, "--") == 0)
            return args + 1;
        if (strcmp(*args, "-h") == 0)
            submission->job.state = JOB_HELD;
        submission->terse |= strcmp(*args, "-terse") == 0;
        if (strcmp(*args, "-cwd") == 0)
            submission->values[VALUE_WORK_DIR] = get_current_dir_name();
        if (list_has(ARGV("-h", "-terse", "-V", "-cwd"), *args) || !args[1])
            continue;
        if (strcmp(*args, "-N") == 0)
            snprintf(submission->job.name, sizeof submission->job.name, "%s", args[1]);
        for (int value = 0; value < VALUE_COUNT; value++)
            if (strcmp(*args, VALUE_OPTIONS[value]) == 0)
                submission->values[value] = args[1];
        args++;
    }
    return args;
}

/* Nothing runs: `sleep N` and `exit N` in the command, the script or stdin say what the job does. */
static void read_script(char **command, StandinJob *job)
{
    Buffer script = {0};
    if (!*command)
        read_all(STDIN_FILENO, MIB, &script);
    else if (!command[1] && !strstr(*command, "bin/"))
        read_file(*command, MIB, &script);
    for (; *command; command++)
        buffer_printf(&script, " %s", *command);
    const char *sleeps = strstr(buffer_text(&script), "sleep ");
    const char *exits = strstr(buffer_text(&script), "exit ");
    job->run_time = sleeps ? (Duration)(strtod(sleeps + 6, NULL) * (double)SECOND) : 0;
    job->exit_status = exits ? (int)strtol(exits + 5, NULL, 10) : 0;
}

static void report_termination(int signal)
{
    (void)signal;
    static const char MESSAGE[] = "qsub: terminated\n";
    _exit(write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1) > 0 ? 42 : 1);
}

int submit_main(int argc, char **argv)
{
    (void)argc;
    signal(SIGTERM, report_termination);
    Submission submission = {.job = {.state = JOB_QUEUED, .name = "job"}};
    read_script(read_options(argv + 1, &submission), &submission.job);
    const char *work_dir = submission.values[VALUE_WORK_DIR];
    submission.job.in_error = work_dir && access(work_dir, F_OK) != 0;
    if (submission.job.in_error)
        submission.job.state = JOB_HELD;
    if (!server_answers())
        return refuse_for_outage("qsub");
    cluster_lock();
    uint64_t number = job_submit(submission.job, submission.values);
    cluster_unlock();
    cluster_settle();
    if (cluster->kind == KIND_PBS)
        say("%" PRIu64 ".node1\n", number);
    else if (submission.terse)
        say("%" PRIu64 "\n", number);
    else
        say("Your job %" PRIu64 " (\"%s\") has been submitted\n", number, submission.job.name);
    fflush(stdout);
    if (fault_time(FAULT_LINGER))
        clock_sleep(fault_time(FAULT_LINGER));
    return 0;
}

static bool change_job(const char *command, uint64_t number)
{
    StandinJob *job = job_visible(number);
    if (!job || job->ended) {
        fprintf(stderr, "%s: job %" PRIu64 " does not exist\n", command, number);
        return false;
    }
    if (strcmp(command, "qdel") == 0) {
        job->exit_status = KILLED_STATUS;
        job_enter(job, JOB_FAILED);
    } else if (strcmp(command, "qhold") == 0 && job->state == JOB_QUEUED) {
        job_enter(job, JOB_HELD);
    } else if (strcmp(command, "qrls") == 0 && job->state == JOB_HELD && !job->in_error) {
        job_enter(job, JOB_QUEUED);
    }
    if (cluster->kind == KIND_SGE)
        say("%s has changed job %" PRIu64 "\n", job->owner, number);
    return true;
}

int change_main(int argc, char **argv)
{
    const char *command = basename(argv[0]);
    if (!server_answers())
        return refuse_for_outage(command);
    bool all_found = true;
    cluster_lock();
    for (int i = 1; i < argc; i++) {
        Bytes id;
        uint64_t number = 0;
        for (Bytes list = bytes_of(argv[i]); bytes_take_field(&list, ',', &id);)
            if (bytes_take_number(&id, &number))
                all_found &= change_job(command, number);
    }
    cluster_unlock();
    cluster_settle();
    return !all_found;
}
