/* Real Slurm, with slurmdbd. */
#include "tests/support/expect.h"
#include "tests/system/driver.h"
#include "tests/system/http.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Jobs with these names get these options too. */
static const char *const KINDS[][5] = {
    {"het", "-n1", ":", "-n1"},
    {"later", "--begin=now+1days"},
    {"throttled", "--array=1-8%2"},
    {"dropped", "--array=1-9:2"},
};

static void add_words(Words *argv, const char *const *words)
{
    for (; *words; words++)
        words_add(argv, *words);
}

static void submit(const Job *job, Words *argv)
{
    *argv = words_from(ARGV("sbatch", "-o", "/dev/null", "-J", job->name));
    if (job->plan == PLAN_HELD && strcmp(job->name, "later") != 0)
        words_add(argv, "--hold");
    if (job->tasks)
        words_adopt(argv, formatted("--array=1-%u", job->tasks));
    if (job->value)
        words_adopt(argv, formatted("--comment=%s", job->value));
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (strcmp(job->name, KINDS[i][0]) == 0)
            add_words(argv, KINDS[i] + 1);
    words_adopt(argv, job->plan == PLAN_SHORT ? formatted("--wrap=exit %d", job->exit_status)
                                              : duplicate("--wrap=sleep 3600"));
}

static void populate(Population *population)
{
    population_submit(population, (Job){.plan = PLAN_HELD, .name = "het"});
    population_submit(population, (Job){.plan = PLAN_HELD, .name = "later"});
    /* The next number, which random_id() also tries. Its comment imitates a record of one of ours. */
    char *comment = formatted("--comment=\n\nJobId=%" PRIu64 " JobName=forged", population->jobs[2].number);
    lab_command(ARGV("run", "user2", "sbatch", "-o", "/dev/null", "--hold", comment, "--wrap=true"));
    free(comment);
    population_submit(population, (Job){.plan = PLAN_RUNNING, .name = "throttled"});
    ask(AROUND_SHIMS, DRIVER.cancel,
        population_submit(population, (Job){.plan = PLAN_HELD, .name = "dropped"}));
}

static void add_random_id(Random *random, const Population *population, Buffer *ids)
{
    const Job *job = random_job(random, population);
    bool is_array = job->tasks || strcmp(job->name, "throttled") == 0 || strcmp(job->name, "dropped") == 0;
    if (is_array && !random_one_in(random, 3))
        buffer_printf(ids, "%" PRIu64 "_%" PRIu64, job->number, 1 + random_below(random, 5));
    else if (is_array)
        buffer_printf(ids, "%" PRIu64, job->number);
    else /* Between and after our numbers lie those of tasks, components and the other user's job. */
        buffer_printf(ids, "%" PRIu64,
                      random_number(random, population) +
                          (random_one_in(random, 4) ? random_below(random, 7) : 0));
}

static const Pattern SQUEUE_CALLS[] = {
    ARGV("squeue"),
    ARGV("squeue", "-l"),
    ARGV("squeue", "-r"),
    ARGV("squeue", "--start"),
    ARGV("squeue", "-o", "%i %T"),
    ARGV("squeue", "--form=%T|%j|%k|%A|%K"),
    ARGV("squeue", "-o", "%i^^^%t^^^%r^^^%B^^^%u^^^%D^^^%C^^^%R^^^%P^^^%l^^^%M^^^%j^^^%V"),
    ARGV("squeue", "-S", "j,-i", "-o", "job %.12i:%5j"),
    ARGV("squeue", "--noconvert", "-O", "JobID:\x1f,JobArrayID:\x1f,StateCompact:\x1f,MinMemory"),
    ARGV("env", "SQUEUE_FORMAT2=name:9,jobarrayid", "SQUEUE_STATES=all", "squeue"),
    ARGV("squeue", "-M", "lab"),
    /* Debian 12's release refuses these. */
    ARGV("squeue", "--only-job-state"),
    ARGV("squeue", "--json=v0.0.45"),
};
static const char *const SQUEUE_OPTIONS[] = {"-h",        "--noh", "-tall",  "--states=PD,r",
                                             "-tCD,F,CA", "--me",  "-ahtall"};

static const Pattern SACCT_CALLS[] = {
    ARGV("sacct"),
    ARGV("sacct", "-P", "-b"),
    ARGV("sacct", "-Xo", "State,ExitCode", "-P"),
    ARGV("sacct", "-X", "-o", "nodelist%-30,jobname%25"),
    ARGV("sacct", "--format=JobID,State,Elapsed,TotalCPU,MaxRSS,MaxVMSize", "--parsable2"),
    ARGV("sacct", "-p", "--units=M", "--delim=;;", "--format", "JobName,JobID,ExitCode,MaxRSS,State,End"),
    ARGV("sacct", "--format", "JobIDRaw,State,ExitCode", "-P", "-S", "2020-01-01T00:00:00", "-E",
         "2037-01-01"),
    ARGV("env", "SACCT_FORMAT=jobidraw,user,submitline%60", "sacct", "-D"),
    ARGV("sacct", "--json=v0.0.45"),
};

static const Pattern SCONTROL_CALLS[] = {
    ARGV("scontrol", "show", "job"),
    ARGV("scontrol", "-o", "sho", "JOBID"),
    ARGV("scontrol", "show", "j", "-dd"),
    ARGV("scontrol", "--json=v0.0.45", "show", "job"),
};

static void random_call(Random *random, const Population *population, Words *argv)
{
    enum { SQUEUE_SHARE = 6, SACCT_SHARE = 3, SCONTROL_SHARE = 2, MOST_IDS = 6 };
    uint64_t choice = random_below(random, SQUEUE_SHARE + SACCT_SHARE + SCONTROL_SHARE);
    if (choice < SQUEUE_SHARE) {
        add_words(argv, RANDOM_OF(random, SQUEUE_CALLS));
        if (!random_one_in(random, 3))
            words_add(argv, RANDOM_OF(random, SQUEUE_OPTIONS));
        words_add(argv, random_one_in(random, 2) ? "-j" : "--job");
    } else if (choice < SQUEUE_SHARE + SACCT_SHARE) {
        add_words(argv, RANDOM_OF(random, SACCT_CALLS));
        words_add(argv, random_one_in(random, 2) ? "-j" : "-nj");
    } else {
        add_words(argv, RANDOM_OF(random, SCONTROL_CALLS));
    }
    bool several = choice < SQUEUE_SHARE + SACCT_SHARE && random_one_in(random, 2);
    Buffer ids = {0};
    for (uint64_t left = several ? 2 + random_below(random, MOST_IDS - 1) : 1; left > 0; left--) {
        add_random_id(random, population, &ids);
        buffer_add_text(&ids, left > 1 ? "," : "");
    }
    words_add(argv, buffer_text(&ids));
    buffer_release(&ids);
}

static void server(ServerAction action)
{
    static const char *const VERBS[] = {
        [SERVER_STOP] = "stop",
        [SERVER_START] = "start",
        [SERVER_FREEZE] = "freeze",
        [SERVER_THAW] = "thaw",
    };
    lab_command(ARGV(VERBS[action], "slurmctld"));
}

Test(scheduler, ended_jobs_keep_their_answer_while_the_accounting_daemon_is_stopped)
{
    session_set("QSHIELD_INTERVAL=1s");
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_SHORT, 3);
    await_short_jobs(&population);
    for (size_t i = 0; i < population.count; i++)
        ask(THROUGH_SHIMS, DRIVER.poll_ended, &population.jobs[i]);
    const Job *job = &population.jobs[2];
    const Ran *before = ask(AROUND_SHIMS, DRIVER.poll_ended, job);
    lab_command(ARGV("stop", "slurmdbd"));
    const Ran *during = NULL;
    WAIT_UNTIL(
        (during = ask(THROUGH_SHIMS, DRIVER.poll_ended, job), proxy_counter("real_commands", "failed") > 0));
    const Ran *later = ask(THROUGH_SHIMS, DRIVER.poll_ended, job);
    const Ran *unknown = ask(THROUGH_SHIMS, DRIVER.poll_ended, &(Job){.number = 900000});
    lab_command(ARGV("start", "slurmdbd"));
    /* Later tests need the controller to have found it again. */
    submit_jobs(AROUND_SHIMS, &population, PLAN_SHORT, 1);
    await_short_jobs(&population);

    cr_expect_gt(proxy_counter("real_commands", "failed"), 0);
    expect_output(ran_output(before), ran_output(during), "as the outage began");
    expect_output(ran_output(before), ran_output(later), "in the outage");
    cr_expect_neq(unknown->status, 0, "an outage looked like a job without a record");
}

/* The id that `sbatch --parsable` prints, without any cluster. */
static char *submitted(const char *const *options)
{
    Words argv = words_from(ARGV("sbatch", "--parsable", "-D", session.directory));
    add_words(&argv, options);
    const Ran *ran = shimmed(words_list(&argv));
    cr_assert_eq(ran->status, 0, "%s", buffer_text(&ran->err));
    words_release(&argv);
    return bytes_copy(bytes_head(buffer_bytes(&ran->out), strspn(buffer_text(&ran->out), "0123456789")));
}

static int wait_status(const char *id)
{
    return shimmed(ARGV("qshield", "wait", "--timeout", "80", id))->status;
}

/* Null as "", and other values as in JSON. */
static const char *member_of(const char *id, const char *name)
{
    Connection connection = http_connect();
    Response response = http_ask(&connection, formatted("GET /v1/jobs/%s", id), NULL);
    http_close(&connection);
    const json_t *value = json_object_get(json_loads(buffer_text(&response.body), 0, NULL), name);
    if (json_is_string(value))
        return json_string_value(value);
    return value && !json_is_null(value) ? json_dumps(value, JSON_ENCODE_ANY) : "";
}

Test(scheduler, jobs_say_why_they_failed_and_where_their_logs_are)
{
    lift_budget();
    session_set("QSHIELD_INTERVAL=0.5");
    char *three = submitted(ARGV("-J", "three", "-o", "%x-%j.log", "--wrap=echo oops; exit 3"));
    char *no_log = submitted(ARGV("-o", "/nonexistent/%j", "--wrap=true"));
    char *orphan = submitted(ARGV(formatted("--dependency=afterok:%s", three), "--wrap=true"));
    cr_expect(wait_status(three) == 1 && wait_status(no_log) == 1);
    WAIT_UNTIL(strcmp(member_of(orphan, "stuck"), "true") == 0);
    cr_expect_str_eq(member_of(orphan, "reason"), "DependencyNeverSatisfied");
    cr_expect_str_eq(member_of(three, "outcome"), "exit");
    cr_expect_str_eq(member_of(three, "stderr"), session_path(formatted("three-%s.log", three)));
    cr_expect(ran_printed(shimmed(ARGV("qshield", "logs", three)), "oops"));
    cr_expect_str_eq(member_of(no_log, "outcome"), "not_started");
    cr_expect_str_eq(member_of(no_log, "exit_status"), "");
    shimmed(ARGV("scancel", orphan));
    cr_expect_eq(wait_status(orphan), 1);
    cr_expect_str_eq(member_of(orphan, "outcome"), "cancelled");
}

Test(scheduler, a_lagging_record_of_a_named_cluster_is_not_kept)
{
    session_set("QSHIELD_INTERVAL=1h");
    char *id = submitted(ARGV("-M", "lab", "--hold", "--wrap=true"));
    const char *const *poll = ARGV("sacct", "-M", "lab", "-nXo", "state", "-j", id);
    WAIT_UNTIL(ran_printed(shimmed(poll), "PENDING"));
    cr_expect(ran_printed(shimmed(poll), "PENDING"));
    real(ARGV("scancel", id));
}

enum { SWEPT = 40, FEW_COMMANDS = 12 };

/* Asks twice about each task. */
static void expect_few_commands(const char *const *call, const Job *array)
{
    session_set("QSHIELD_INTERVAL=1h");
    session_set("QSHIELD_WATCH=none");
    size_t before = real_status_commands();
    for (uint64_t i = 0; i < 2 * (uint64_t)SWEPT; i++) {
        Words argv = words_from(call);
        words_adopt(&argv, formatted("%" PRIu64 "_%" PRIu64, array->number, 1 + i % SWEPT));
        cr_expect_eq(shimmed(words_list(&argv))->status, 0);
        words_release(&argv);
    }
    cr_expect_leq(real_status_commands() - before, FEW_COMMANDS, "%s", real_commands_text());
    cr_expect_str_empty(rejected_views());
}

Test(scheduler, single_tasks_share_a_query)
{
    Population population = {0};
    const Job *array = population_submit(&population, (Job){.plan = PLAN_HELD, .tasks = SWEPT});
    expect_few_commands(ARGV("scontrol", "show", "job"), array);
    if (real(ARGV("squeue", "--only-job-state"))->status == 0)
        expect_few_commands(ARGV("squeue", "--only-job-state", "-j"), array);
}

/* `script` finds the real squeue in $real. */
static void expect_jobs_behind_wrapper(const char *script)
{
    const char *link = session_path("counted/real/squeue");
    char squeue[PATH_MAX] = "";
    cr_assert(readlink(link, squeue, sizeof squeue - 1) > 0 && unlink(link) == 0);
    const char *path = session_path("wrapper");
    FILE *wrapper = fopen(path, "w");
    cr_assert_not_null(wrapper);
    fprintf(wrapper, "#!/bin/sh\nreal='%s'\n%s\n", squeue, script);
    cr_assert(fclose(wrapper) == 0 && chmod(path, 0755) == 0 && symlink(path, link) == 0);
    session_set("SQUEUE_PARTITION=other");
    char *id = submitted(ARGV("-J", "wrapped", "--hold", "--wrap=true"));
    const Ran *listed = shimmed(ARGV("qshield", "jobs"));
    cr_expect(ran_printed(listed, "wrapped"), "%s", buffer_text(&listed->err));
    shimmed(ARGV("scancel", id));
    cr_expect_eq(wait_status(id), 1);
}

Test(scheduler, a_wrapper_may_print_a_notice_and_add_a_format)
{
    expect_jobs_behind_wrapper("echo 'Down on Friday'; exec \"$real\" -o '%i %T' \"$@\"");
}

Test(scheduler, a_wrapper_may_take_only_common_options)
{
    expect_jobs_behind_wrapper(
        "for word; do case $word in -[ujho]) ;; -*) echo \"bad option $word\" >&2; exit 2;; "
        "esac; done; exec \"$real\" \"$@\"");
}

const Driver DRIVER = {
    .dialect = "slurm",
    .lab = "tests/labs/slurm-lab",
    .lab_variable = "TEST_SLURM_LAB",
    .directory_variable = "SLURM_LAB_DIR",
    .needed_files = ARGV("/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/slurmdbd", "/usr/sbin/munged",
                         "/usr/sbin/mariadbd", "/usr/bin/squeue"),
    .submit = submit,
    .cancel = ARGV("scancel", "{ids...}"),
    .listing = ARGV("squeue", "--me"),
    .poll = ARGV("squeue", "-j", "{id}"),
    .poll_ended = ARGV("sacct", "-X", "-j", "{id}"),
    .ended_text = "COMPLETED",
    .formats =
        (const Pattern[]){
            ARGV("squeue", "-j", "{ids,}"),
            ARGV("squeue", "-h", "-t", "all", "-o", "%i %T", "--jobs={ids,}"),
            ARGV("sacct", "-j", "{ids,}"),
            ARGV("sacct", "-P", "-b", "-j", "{ids,}", "-n"),
            ARGV("scontrol", "show", "job", "{id}"),
            NULL,
        },
    /* Time used, as squeue, sacct and scontrol print it; the scheduler's last look; the dates of two headers;
     * and the same in JSON. */
    .ticking =
        ARGV(" +[0-9]+:[0-9]{2} ", "\\^[0-9]+:[0-9]{2}\\^", "\\|00:[0-9]{2}:[0-9]{2}\\|", "RunTime=[^ ]*",
             "LastSchedEval=[^ ]*", "^Configuration data as of .*", "^[A-Z][a-z]{2} [A-Z][a-z]{2} [0-9: ]+$",
             "\"number\": [0-9]{10}$", "\"elapsed\": [0-9]+"),
    .has_arrays = true,
    .odd_names = ARGV("a|b c,\"d\"", "x\n\nJobId=1 ", "n\xc3\xa9 \xe6\x97\xa5\xe6\x9c\xac\xff", "two\n2 R"),
    .odd_values = ARGV("two\nlines", "\xff\xfe"),
    .populate = populate,
    .random_call = random_call,
    .server = server,
};
