/*
 * Unchanged workflow tools run one workflow without qshield and then with it, in a driver's lab. Each writes
 * what it made of every job to the file `outcomes`.
 */
#include "common/files.h"
#include "common/limits.h"
#include "tests/bench/server.h"
#include "tests/support/expect.h"
#include "tests/system/scheduler/lab.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FULL_JOBS = 50, FULL_SECONDS = 120, FULL_SAVING = 8, SHORT_SAVING = 2 };
/* Tools that ask about all their jobs at once make the same calls for a small workflow. */
enum { SMALL_JOBS = 12, SMALL_SECONDS = 75 };
enum { COLD_START_COMMANDS = 6, COLD_START_BYTES = 300000 };

typedef enum { POLLS_EACH_JOB, POLLS_IN_BULK } Habit;
typedef enum { FROM_DEBIAN, FROM_CONDA } Source;

typedef struct {
    const char *name;
    const char *script; /* NULL for Snakemake */
    Habit habit;
    Source source;
} Client;

typedef struct {
    Duration took;
    size_t commands;
    Work work; /* all that the server did, submits included */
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

static const char *python_of(const Client *client)
{
    const char *conda = getenv("TEST_CONDA");
    return client->source == FROM_DEBIAN ? "/usr/bin/python3"
                                         : formatted("%s/bin/python3", conda ? conda : "/nonexistent");
}

static Words client_command(const Client *client, unsigned jobs, unsigned seconds)
{
    if (!client->script)
        return snakemake_command(jobs, seconds);
    Words argv = words_from(ARGV(python_of(client), client->script, DRIVER.dialect));
    words_adopt(&argv, formatted("%u", jobs));
    words_adopt(&argv, formatted("%u", seconds));
    return argv;
}

static Server lab_server(void)
{
    const Ran *link = real(ARGV("readlink", "-n", "/proc/self/ns/net"));
    return server_find(buffer_text(&link->out));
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
    Words command = client_command(client, jobs, seconds);
    Server server = lab_server();
    Work work = server_work(&server);
    size_t before = real_status_commands();
    Ran ran = run_in(folder, route, &command, 3 * (seconds * SECOND + PATIENCE));
    cr_assert_not(ran.timed_out, "%s did not end in %s", client->name, folder);
    expect_planned_outcomes(folder, jobs, &ran);
    Cost cost = {ran.ended - ran.began, real_status_commands() - before, work_since(&server, work)};
    ran_release(&ran);
    words_release(&command);
    return cost;
}

static void print_cost(const char *label, Cost cost)
{
    fprintf(stderr,
            "    %-16s %5zu real status commands, %5.1f s; the server's CPU time %.2f s, and %.1f MB\n",
            label, cost.commands, in_seconds(cost.took), cost.work.cpu_seconds, cost.work.bytes / 1e6);
}

/* A short run is held to its own calls, whose number grows with its length as the real commands' does. */
static void expect_savings(const Client *client, bool full_size, Cost without, Cost with)
{
    int64_t calls = proxy_counter("calls", "total");
    cr_assert_gt(calls, 0, "no call reached the proxy");
    size_t most = client->habit == POLLS_IN_BULK ? 2 * without.commands + COLD_START_COMMANDS
                  : full_size                    ? without.commands / FULL_SAVING
                                                 : (size_t)calls / SHORT_SAVING + COLD_START_COMMANDS;
    cr_expect_leq(with.commands, most, "more than %zu real commands, for %lld calls. The last:\n%s", most,
                  (long long)calls, real_commands_text());
    cr_expect_leq(with.work.bytes, 2 * without.work.bytes + COLD_START_BYTES, "the server did too much");
}

static void compare(const Client *client)
{
    if (access(python_of(client), X_OK) != 0)
        cr_skip_test("%s is not installed; make installs it where micromamba is", client->name);
    bool in_bulk = client->habit == POLLS_IN_BULK;
    unsigned full_jobs = in_bulk ? SMALL_JOBS : FULL_JOBS;
    unsigned full_seconds = in_bulk ? SMALL_SECONDS : FULL_SECONDS;
    unsigned jobs = (unsigned)number_from_environment("TEST_JOBS", full_jobs);
    unsigned seconds = (unsigned)number_from_environment("TEST_JOB_SECONDS", full_seconds);
    bool full_size = jobs >= full_jobs && seconds >= full_seconds;
    if (!full_size)
        session_set("CI=true"); /* Snakemake then pauses 1 s between polls, not 10 */
    Cost without = run_workflow(client, AROUND_SHIMS, jobs, seconds);
    Cost with = run_workflow(client, THROUGH_SHIMS, jobs, seconds);
    fprintf(stderr, "%s on %s, %u jobs of %u s:\n", client->name, DRIVER.dialect, jobs, seconds);
    print_cost("without qshield", without);
    print_cost("with qshield", with);
    cr_expect_str_empty(rejected_views(), "the self-check rejected:\n%s", rejected_views());
    expect_savings(client, full_size, without, with);
    /* Short runs are for busy machines, where times say nothing. */
    if (full_size)
        cr_expect_leq(with.took, without.took + without.took / 20 + (in_bulk ? 3 * SECOND : 0), "too slow");
}

Test(scheduler, workflow_snakemake)
{
    compare(&(Client){"Snakemake", NULL, POLLS_EACH_JOB, FROM_DEBIAN});
}

Test(scheduler, workflow_toil)
{
    compare(&(Client){"Toil", "toil_flow.py", POLLS_EACH_JOB, FROM_DEBIAN});
}

Test(scheduler, workflow_nipype)
{
    compare(&(Client){"nipype", "nipype_flow.py", POLLS_EACH_JOB, FROM_DEBIAN});
}

Test(scheduler, workflow_parsl)
{
    compare(&(Client){"Parsl", "parsl_flow.py", POLLS_IN_BULK, FROM_CONDA});
}

Test(scheduler, workflow_submitit)
{
    compare(&(Client){"submitit", "submitit_flow.py", POLLS_IN_BULK, FROM_CONDA});
}

Test(scheduler, workflow_nextflow_calls)
{
    compare(&(Client){"Nextflow's calls", "nextflow_replay.py", POLLS_IN_BULK, FROM_DEBIAN});
}

Test(scheduler, workflow_slurm_plugin_calls)
{
    compare(&(Client){"The calls of Snakemake's Slurm plugin", "slurm_plugin_replay.py", POLLS_IN_BULK,
                      FROM_DEBIAN});
}
