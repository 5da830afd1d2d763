/*
 * Unchanged workflow tools run one workflow without qshield and then with it, in a driver's lab. Each writes
 * what it made of every job to the file `outcomes`.
 */
#include "common/files.h"
#include "common/limits.h"
#include "tests/support/expect.h"
#include "tests/system/scheduler/lab.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_INTERVAL (30 * SECOND)
enum { FULL_JOBS = 50, FULL_SECONDS = 120, LEAST_SAVING = 20 };

typedef struct {
    const char *name;
    unsigned stages;
    Words (*command)(unsigned jobs, unsigned seconds);
} Client;

typedef struct {
    Duration took;
    size_t commands;
} Cost;

static Words snakemake_command(unsigned jobs, unsigned seconds)
{
    bool slurm = strcmp(DRIVER.dialect, "slurm") == 0;
    Words argv = words_from(ARGV("/usr/bin/snakemake", "--jobs", "1000", "--keep-going",
                                 "--log-handler-script", "snakemake_outcomes.py", "--cluster",
                                 slurm ? "sbatch --parsable --mem=1G" : "qsub -terse -cwd",
                                 "--cluster-status", slurm ? "./status-slurm" : "./status-sge", "--config"));
    words_adopt(&argv, formatted("jobs=%u", jobs));
    words_adopt(&argv, formatted("seconds=%u", seconds));
    return argv;
}

static Words python_command(const char *script, unsigned jobs, unsigned seconds)
{
    Words argv = words_from(ARGV("/usr/bin/python3", script, DRIVER.dialect));
    words_adopt(&argv, formatted("%u", jobs));
    words_adopt(&argv, formatted("%u", seconds));
    return argv;
}

static Words toil_command(unsigned jobs, unsigned seconds)
{
    return python_command("toil_flow.py", jobs, seconds);
}

static Words nipype_command(unsigned jobs, unsigned seconds)
{
    return python_command("nipype_flow.py", jobs, seconds);
}

/* Enters the lab anew, as a workflow outlasts the patience of the session's own calls. */
static Ran run_in(const char *folder, Route route, const Words *command, Duration timeout)
{
    const Words *environment = &session.environments[THROUGH_SHIMS];
    /* The shims are first on the session's PATH; after them come qshield and the counted real commands. */
    const char *path = strchr(environment_get(words_list(environment), "PATH"), ':') + 1;
    Words argv = words_from(ARGV(getenv(LAB_SCRIPT_VARIABLE), "run", "user1", "env", "-C", folder));
    words_add_all(&argv, environment);
    words_adopt(&argv, formatted("PATH=%s", path));
    words_adopt(&argv, formatted("HOME=%s", folder));
    for (const char *const *word = ARGV("qshield", "run", "--"); route == THROUGH_SHIMS && *word; word++)
        words_add(&argv, *word);
    words_add_all(&argv, command);
    Process process = process_start((Launch){.argv = words_list(&argv), .streams = STREAMS_ONE_FILE});
    words_release(&argv);
    return process_finish(&process, timeout);
}

static void expect_planned_outcomes(const char *folder, unsigned jobs, const Ran *ran)
{
    Buffer outcomes = {0};
    char *path = formatted("%s/outcomes", folder);
    buffer_add_char(&outcomes, '\n');
    read_file(path, MIB, &outcomes);
    Bytes log_end =
        bytes_after(buffer_bytes(&ran->out), ran->out.size > 3 * KIB ? ran->out.size - 3 * KIB : 0);
    for (unsigned task = 0; task <= jobs; task++) {
        char *line = task == jobs ? duplicate("\ngather done\n")
                                  : formatted("\nwork%u %s\n", task, task % 10 == 1 ? "failed" : "done");
        cr_assert(bytes_has(buffer_bytes(&outcomes), line), "%s lacks%sIt has:%s\nThe log ends:\n%.*s", path,
                  line, buffer_text(&outcomes), BYTES_ARG(log_end));
        free(line);
    }
    free(path);
    buffer_release(&outcomes);
}

static Cost run_workflow(const Client *client, Route route, unsigned jobs, unsigned seconds)
{
    const char *folder = session_path(route == THROUGH_SHIMS ? "with" : "without");
    must_run(ARGV("cp", "-R", "tests/clients/workflows", folder));
    must_run(ARGV("chown", "-R", "user1:", folder));
    Words command = client->command(jobs, seconds);
    size_t before = real_status_commands();
    Ran ran = run_in(folder, route, &command, 3 * (seconds * SECOND + PATIENCE));
    cr_assert_not(ran.timed_out, "%s did not end in %s", client->name, folder);
    expect_planned_outcomes(folder, jobs, &ran);
    Cost cost = {ran.ended - ran.began, real_status_commands() - before};
    ran_release(&ran);
    words_release(&command);
    return cost;
}

static void compare(const Client *client)
{
    unsigned jobs = (unsigned)number_from_environment("TEST_JOBS", FULL_JOBS);
    unsigned seconds = (unsigned)number_from_environment("TEST_JOB_SECONDS", FULL_SECONDS);
    bool full_size = jobs >= FULL_JOBS && seconds >= FULL_SECONDS;
    if (!full_size) {
        session_set("QSHIELD_INTERVAL=3s");
        session_set("CI=true"); /* Snakemake then pauses 1 s between polls, not 10 */
    }
    Cost without = run_workflow(client, AROUND_SHIMS, jobs, seconds);
    Cost with = run_workflow(client, THROUGH_SHIMS, jobs, seconds);
    fprintf(stderr,
            "%s on %s, %u jobs of %u s: %zu real status commands and %.0f s without qshield, %zu and %.0f s "
            "with it\n",
            client->name, DRIVER.dialect, jobs, seconds, without.commands, in_seconds(without.took),
            with.commands, in_seconds(with.took));
    cr_expect_gt(proxy_counter("calls", "total"), 0, "no call reached the proxy");
    cr_expect_str_empty(rejected_views(), "the self-check rejected:\n%s", rejected_views());
    if (!full_size)
        return;
    cr_expect_leq(with.commands * LEAST_SAVING, without.commands, "too many commands:\n%s",
                  real_commands_text());
    cr_expect_leq(with.took, without.took + 2 * DEFAULT_INTERVAL * client->stages, "too slow");
}

Test(scheduler, workflow_snakemake)
{
    compare(&(Client){"Snakemake", 2, snakemake_command});
}

Test(scheduler, workflow_toil)
{
    compare(&(Client){"Toil", 3, toil_command});
}

Test(scheduler, workflow_nipype)
{
    compare(&(Client){"nipype", 2, nipype_command});
}
