/* Why jobs end on the driver's scheduler, and where their logs are. `make test-outcomes-NAME` adds the slow
 * cases. */
#include "tests/support/expect.h"
#include "tests/system/scheduler/lab.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define QSHIELD(...) shimmed(ARGV("qshield", __VA_ARGS__))

/* What the drivers have no plans for. In `submit`, $0 is the script, $1 the log and $2 further options. */
typedef struct {
    const char *dialect;
    const char *submit;
    const char *time_limit;
    const char *cannot_start;  /* {id} is a job that is then deleted */
    const char *stuck_outcome; /* of that job, once it is deleted */
} Recipe;

static const Recipe RECIPES[] = {
    {"sge", "echo \"$0\" | qsub -terse -j y -o \"$1\" $2", "-l h_rt=2", "-wd /nonexistent", "not_started"},
    {"slurm", "sbatch --parsable -o \"$1\" $2 --wrap \"$0\"", "-t 1", "-d afterok:{id}", "cancelled"},
    {"pbs", "echo \"$0\" | qsub -j oe -k oed -m n -o \"$1\" $2", "-l walltime=2", "-l ncpus=9999",
     "cancelled"},
    /* volclava may dispatch a new job before it has read its dependency, so no host may fit. */
    {"lsf", "bsub -o \"$1\" $2 \"$0\"", "-W 1", "-w done({id}) -R select[mem>99999999]", "cancelled"},
};

static const Recipe *recipe(void)
{
    for (size_t i = 0; i < COUNT_OF(RECIPES) && !DRIVER.works_without_root; i++)
        if (strcmp(RECIPES[i].dialect, DRIVER.dialect) == 0)
            return &RECIPES[i];
    cr_skip_test("this lab runs no scripts");
    return NULL;
}

static void only_in_the_slow_form(const char *dialect)
{
    if (!getenv("TEST_SLOW_JOBS"))
        cr_skip_test("make test-outcomes-%s runs it", DRIVER.dialect);
    if (dialect && strcmp(dialect, recipe()->dialect) != 0)
        cr_skip_test("only %s does that", dialect);
}

static char *submit_by(Route route, const char *script, const char *options)
{
    static unsigned count;
    const char *log = session_path(formatted("log%u", ++count));
    const Ran *ran = call_as(route, STREAMS_APART, ARGV("sh", "-c", recipe()->submit, script, log, options));
    const char *digits = strpbrk(buffer_text(&ran->out), "0123456789");
    cr_assert(ran->status == 0 && digits, "%s: %s", options, buffer_text(&ran->err));
    return formatted("%.*s", (int)strspn(digits, "0123456789"), digits);
}

static const json_t *job_named(const char *id)
{
    const Ran *ran = QSHIELD("jobs", "--json", id);
    cr_assert_eq(ran->status, 0, "%s", buffer_text(&ran->err));
    return json_loads(buffer_text(&ran->out), 0, NULL);
}

static const char *text_of(const json_t *job, const char *member)
{
    const char *text = json_string_value(json_object_get(job, member));
    return text ? text : "";
}

static bool is_in_state(const char *id, const char *state)
{
    return strcmp(text_of(job_named(id), "state"), state) == 0;
}

/* Returns once qshield has seen it run. It then waits for the file `go`, and does the rest. */
static char *start_job(const char *rest, const char *options)
{
    char *script =
        formatted("echo it began; until test -e %s; do sleep 0.2; done; %s", session_path("go"), rest);
    char *id = submit_by(THROUGH_SHIMS, script, options);
    WAIT_UNTIL(json_is_string(json_object_get(job_named(id), "start_time")));
    return id;
}

static void cancel(const char *id)
{
    Words ids = words_from(ARGV(id));
    Words argv = pattern_with_ids(DRIVER.cancel, &ids);
    shimmed(words_list(&argv));
}

static const json_t *expect_failure(const char *id, const char *outcome, const char *message)
{
    const Ran *ran = QSHIELD("wait", "--timeout", "80", id);
    if (ran->status == 124)
        ran = QSHIELD("wait", "--timeout", "80", id);
    cr_expect_eq(ran->status, 1, "%s: exit %d: %s", outcome, ran->status, buffer_text(&ran->err));
    expect_text(buffer_text(&ran->err), message);
    const json_t *job = job_named(id);
    cr_expect_str_eq(text_of(job, "outcome"), outcome, "not %s: %s", outcome, json_dumps(job, 0));
    return job;
}

/* Some schedulers deliver the file after the end. */
static void expect_log(const char *id)
{
    WAIT_UNTIL(ran_printed(QSHIELD("logs", id), "it began\n"));
    expect_text(buffer_text(&QSHIELD("logs", id)->out), "it began\n");
    expect_text(buffer_text(&QSHIELD("jobs", id)->out), "\nThe end of its stdout:\n");
}

static char *submit_unstartable(void)
{
    Job doomed = {.plan = PLAN_HELD};
    submit_job(THROUGH_SHIMS, &doomed);
    Words options = pattern_with_numbers(ARGV(recipe()->cannot_start), &doomed.number, 1);
    char *id = submit_by(THROUGH_SHIMS, "true", options.items[0]);
    ask(THROUGH_SHIMS, DRIVER.cancel, &doomed);
    return id;
}

static bool is_stuck_for_a_reason(const char *id)
{
    const json_t *job = job_named(id);
    return json_is_true(json_object_get(job, "stuck")) && *text_of(job, "reason");
}

Test(scheduler, outcomes_of_jobs_that_exit_are_cancelled_or_are_stuck)
{
    lift_budget();
    session_set("QSHIELD_INTERVAL=0.5");
    char *stuck = submit_unstartable();
    char *exits = start_job("exit 3", "");
    char *cancelled = start_job("sleep 3600", "");
    real(ARGV("touch", session_path("go")));
    const json_t *job = expect_failure(exits, "exit", "failed: exit status 3");
    cr_assert(*text_of(job, "stdout") && *text_of(job, "work_dir") == '/' && *text_of(job, "submit_time") &&
                  json_is_integer(json_object_get(job, "elapsed_seconds")),
              "%s", json_dumps(job, 0));
    expect_log(exits);

    cancel(cancelled);
    WAIT_UNTIL(is_stuck_for_a_reason(stuck));
    cr_expect(is_stuck_for_a_reason(stuck), "%s", json_dumps(job_named(stuck), 0));
    expect_text(buffer_text(&QSHIELD("wait", "--timeout", "0", stuck)->err), " is stuck: ");
    cancel(stuck);
    expect_failure(cancelled, "cancelled", "failed: cancelled");
    expect_log(cancelled);
    expect_failure(stuck, recipe()->stuck_outcome, " failed: ");
}

Test(scheduler, outcomes_of_jobs_whose_log_cannot_be_made)
{
    only_in_the_slow_form("slurm");
    expect_failure(submit_by(THROUGH_SHIMS, "true", "-o /nonexistent/log"), "not_started",
                   "failed: could not start (");
}

Test(scheduler, outcomes_of_jobs_that_run_out_of_time)
{
    only_in_the_slow_form(NULL);
    real(ARGV("touch", session_path("go")));
    char *id = start_job("sleep 3600", recipe()->time_limit);
    const json_t *job = expect_failure(id, "timeout", "failed: out of time");
    cr_expect_gt(json_integer_value(json_object_get(job, "time_limit_seconds")), 0, "%s", json_dumps(job, 0));
    expect_log(id);
}

static void expect_wait(const char *id, int status)
{
    const Ran *ran = QSHIELD("wait", "--timeout", "80", id);
    cr_expect_eq(ran->status, status, "%s: exit %d: %s", id, ran->status, buffer_text(&ran->err));
}

Test(scheduler, outcomes_after_the_ids_were_reset)
{
    only_in_the_slow_form("sge");
    for (Route route = THROUGH_SHIMS; route <= AROUND_SHIMS; route++) {
        char *id = submit_by(route, "sleep 1", "");
        expect_wait(id, 0);
        DRIVER.server(SERVER_STOP);
        lab_command(
            ARGV("run", "root", "sh", "-c", "echo $(($0 - 1)) >$SGE_ROOT/spool/qmaster/jobseqnum", id));
        DRIVER.server(SERVER_START);
        WAIT_UNTIL(real(ARGV("qstat"))->status == 0);
        cr_assert_str_eq(submit_by(route, "exit 7", ""), id);
        expect_failure(id, "exit", "exit status 7");
    }
}

static void make_slurm_forget(void)
{
    DRIVER.server(SERVER_STOP);
    lab_command(ARGV("run", "root", "sh", "-c",
                     "rm -f \"$(sed -n 's/^StateSaveLocation=//p' /etc/slurm/slurm.conf)\"/job_state*"));
    DRIVER.server(SERVER_START);
    await_server();
}

Test(scheduler, outcomes_hide_no_job_of_another_user_who_gets_the_same_id)
{
    enum { JOBS = 8 };
    only_in_the_slow_form("slurm");
    make_slurm_forget();
    Population mine = {0};
    submit_jobs(THROUGH_SHIMS, &mine, PLAN_HELD, JOBS);
    for (size_t i = 0; i < JOBS; i++)
        cr_assert(ran_printed(ask(THROUGH_SHIMS, DRIVER.poll, &mine.jobs[i]), mine.jobs[i].name));
    make_slurm_forget();
    QSHIELD("refresh");
    for (size_t i = 0; i < JOBS; i++)
        cr_assert_not(ran_printed(ask(THROUGH_SHIMS, DRIVER.poll, &mine.jobs[i]), mine.jobs[i].name));
    for (size_t i = 0; i < JOBS; i++)
        lab_command(ARGV("run", "user2", "sbatch", "-H", "-o", "/dev/null", "-J", "theirs", "--wrap=true"));
    QSHIELD("refresh");
    for (size_t i = 0; i < JOBS; i++)
        expect_text(buffer_text(&ask(THROUGH_SHIMS, DRIVER.poll, &mine.jobs[i])->out), "theirs");
    lab_command(ARGV("run", "user2", "scancel", "-u", "user2"));
}

Test(scheduler, outcomes_after_a_requeue_that_nobody_saw)
{
    only_in_the_slow_form("slurm");
    char *id = submit_by(THROUGH_SHIMS, formatted("test -e %s", session_path("mended")), "");
    expect_wait(id, 1);
    real(ARGV("touch", session_path("mended")));
    cr_assert_eq(real(ARGV("scontrol", "requeue", id))->status, 0);
    WAIT_UNTIL(real(ARGV("scontrol", "update", formatted("JobId=%s", id), "StartTime=now"))->status == 0);
    for (int i = 0; i < 300 && real(ARGV("scontrol", "show", "job", id))->status == 0; i++)
        sleep(1);
    QSHIELD("refresh");
    WAIT_UNTIL(ran_printed(QSHIELD("jobs", "--id", id), " done "));
    cr_expect(is_in_state(id, "done"));
}

Test(scheduler, outcomes_of_ids_that_name_their_cluster)
{
    only_in_the_slow_form("slurm");
    const Ran *ran = shimmed(ARGV("sbatch", "--parsable", "-M", "lab", "-o", "/dev/null", "--wrap=exit 3"));
    char *id = bytes_copy(bytes_trim(buffer_bytes(&ran->out)));
    expect_text(id, ";lab");
    cr_expect_str_eq(text_of(expect_failure(id, "exit", "exit status 3"), "cluster"), "lab");
    char *local = submit_by(THROUGH_SHIMS, "true", "");
    expect_bytes(buffer_bytes(&QSHIELD("wait", local, id)->out),
                 formatted("%s done\n%s failed\n", local, id));
    cr_expect_eq(QSHIELD("wait", "--timeout", "2", formatted("%s;elsewhere", local))->status, 124);
}

/* The job list no longer has them: Grid Engine keeps 100 of everybody's, and Slurm forgets by age. */
Test(scheduler, outcomes_that_only_accounting_has)
{
    only_in_the_slow_form(strcmp(DRIVER.dialect, "slurm") == 0 ? "slurm" : "sge");
    char *id = submit_by(AROUND_SHIMS, "exit 5", "");
    const char *const *listing = strcmp(DRIVER.dialect, "sge") == 0
                                     ? ARGV("qstat", "-s", "prsz", "-u", "user1")
                                     : ARGV("squeue", "-t", "all", "-u", "user1");
    for (int i = 0; i < 300 && ran_printed(real(listing), formatted(" %s ", id)); i++) {
        if (strcmp(DRIVER.dialect, "sge") == 0)
            lab_command(ARGV("run", "user2", "sh", "-c",
                             "for i in 1 2 3 4 5 6 7 8; do qsub -b y -j y -o /dev/null true; done"));
        sleep(1);
    }
    WAIT_UNTIL(ran_printed(QSHIELD("jobs", "--json"), "\"partial_history\":false"));
    WAIT_UNTIL(ran_printed(QSHIELD("jobs", "--json", "--id", id), "\"exit_status\":5"));
    expect_text(buffer_text(&QSHIELD("jobs", "--id", id)->out), " failed ");
}
