/* Real Grid Engine, from Debian's packages. */
#include "proxy/dialects/sge/sge.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <inttypes.h>

static void submit(const Job *job, Words *argv)
{
    *argv = words_from(ARGV("qsub", "-b", "y", "-o", "/dev/null", "-j", "y", "-N", job->name));
    if (job->plan == PLAN_HELD)
        words_add(argv, "-h");
    if (job->tasks) {
        words_add(argv, "-t");
        words_adopt(argv, formatted("1-%u", job->tasks));
    }
    if (job->value) {
        words_add(argv, "-v");
        words_adopt(argv, formatted("ODD=%s", job->value));
    }
    words_add(argv, job->plan == PLAN_SHORT ? "exit" : "sleep");
    words_adopt(argv, formatted("%d", job->plan == PLAN_SHORT ? job->exit_status : 3600));
}

static void server(ServerAction action)
{
    static const char *const VERBS[] = {
        [SERVER_STOP] = "stop", [SERVER_START] = "start", [SERVER_FREEZE] = "freeze", [SERVER_THAW] = "thaw"};
    lab_command(ARGV(VERBS[action]));
}

static void change(Pattern pattern, const Job *job)
{
    cr_assert_eq(ask(THROUGH_SHIMS, pattern, job)->status, 0, "%s failed", pattern[0]);
}

static void submit_imitator(Population *population, uint64_t imitated)
{
    char *header = formatted("\n" SGE_SEPARATOR "job_number:                 %" PRIu64 "\n", imitated);
    population_submit(population, (Job){.plan = PLAN_HELD, .value = header});
}

/* Jobs that imitate a finished and an unknown one, one with a dependency, and one stuck in error. */
static void populate(Population *population)
{
    submit_imitator(population, population_submit(population, (Job){.plan = PLAN_SHORT})->number);
    submit_imitator(population, 900001);
    const Job *job = population_submit(population, (Job){.plan = PLAN_HELD});
    change(ARGV("qalter", "-hold_jid", population->jobs[0].name, "{id}"), job);
    change(ARGV("qrls", "{id}"), job);
    job = population_submit(population, (Job){.plan = PLAN_HELD});
    change(ARGV("qalter", "-wd", "/nonexistent", "{id}"), job);
    change(ARGV("qrls", "{id}"), job);
    WAIT_UNTIL(ask(AROUND_SHIMS, ARGV("qacct", "-j", "{id}"), job)->status == 0);
}

static const Pattern FORMATS[] = {
    ARGV("qstat", "-j", "{id}.2"),
    ARGV("qstat", "-j", "{ids,}"),
    ARGV("qstat", "-xml", "-j", "{ids,}"),
    ARGV("qstat", "-j", "{ids,}", "-r", "-xml"),
    ARGV("qacct", "-j", "{id}"),
    ARGV("qacct", "-o", "{user}", "-j", "{id}"),
    NULL,
};

static const Pattern RARER_CALLS[] = {
    ARGV("qstat", "-f", "-u", "user2", "-j", "{ids,}"),
    ARGV("qstat", "-ncb", "-j", "{ids,}"),
    ARGV("qstat", "-xml", "-j", "{id}.1-3"),
    ARGV("qstat", "-j", "0{id},nosuchname"),
    ARGV("qstat", "-j", "j*"),
    ARGV("qstat", "{id}"),
    ARGV("qacct", "-j", "{id}", "-t", "2"),
    ARGV("qacct", "-t", "7", "-u", "user1", "-j", "{id}"),
    ARGV("qacct", "-j", "{id}", "-t", "1-2"),
    ARGV("qacct", "-o", "user2", "-j", "{id}"),
    ARGV("qacct", "-j", "{ids,}"),
    ARGV("qacct", "-o", "{user}"),
    ARGV("qstat"),
    ARGV("qstat", "-s", "pr"),
    ARGV("qstat", "-g", "d", "-r"),
    ARGV("qstat", "-xml", "-u", "*"),
    ARGV("qstat", "-u", "{user}", "-xml", "-s", "psrz"),
    ARGV("qhost", "-j"),
};

static void random_call(Random *random, const Population *population, Words *argv)
{
    uint64_t numbers[6];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = random_number(random, population);
    Pattern pattern = random_one_in(random, 3) ? RANDOM_OF(random, RARER_CALLS)
                                               : FORMATS[random_below(random, COUNT_OF(FORMATS) - 1)];
    *argv = pattern_with_numbers(pattern, numbers, 1 + random_below(random, COUNT_OF(numbers)));
}

/* They pick the program by the name that they were called by. */
Test(scheduler, debians_wrapper_scripts_are_sliced_too)
{
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_WATCH=none");
    session_set("PATH=/usr/bin");
    const char *stage = getenv(LAB_STAGE_VARIABLE);
    environment_set(&session.environments[THROUGH_SHIMS],
                    formatted("PATH=%s/libexec/qshield/shims/sge:%s/bin:/usr/bin", stage, stage));
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, 4);
    for (size_t i = 0; i < population.count; i++) {
        Words argv = pattern_with_numbers(DRIVER.poll, &population.jobs[i].number, 1);
        char *difference = difference_from_real(STREAMS_APART, words_list(&argv));
        cr_expect_null(difference, "%s", difference);
        words_release(&argv);
    }
    cr_expect_geq(proxy_counter("calls", "hit"), 2);
}

static const char *qsub(const char *options)
{
    const Ran *ran =
        shimmed(ARGV("sh", "-c", formatted("cd %s && qsub -terse -b y -cwd %s", session.directory, options)));
    cr_assert_eq(ran->status, 0, "qsub %s: %s", options, buffer_text(&ran->err));
    return bytes_copy(bytes_trim(buffer_bytes(&ran->out)));
}

/* As JSON. */
static const char *member_of(const char *id, const char *name)
{
    json_t *job = json_loads(buffer_text(&shimmed(ARGV("qshield", "jobs", "--json", id))->out), 0, NULL);
    const char *text = json_dumps(json_object_get(job, name), JSON_ENCODE_ANY);
    json_decref(job);
    return text ? text : "";
}

static void await_member(const char *id, const char *name, const char *part)
{
    const char *text = "";
    WAIT_UNTIL(strstr(text = member_of(id, name), part));
    cr_expect(strstr(text, part), "%s of job %s is %s, not %s", name, id, text, part);
}

static void as_root(const char *script)
{
    lab_command(ARGV("run", "root", "sh", "-c", formatted("cd \"$SGE_ROOT/default/common\" && %s", script)));
}

Test(scheduler, a_cells_default_options_hide_no_job)
{
    Job job = {.plan = PLAN_HELD};
    submit_job(THROUGH_SHIMS, &job);
    as_root("echo '-q all.q -l arch=none -g c -s r' >sge_qstat");
    const Ran *listed = shimmed(ARGV("qshield", "jobs", "--state", "held"));
    as_root("rm sge_qstat");
    cr_expect(ran_printed(listed, job.name), "%s%s", buffer_text(&listed->out), buffer_text(&listed->err));
}

Test(scheduler, jobs_say_why_they_ended)
{
    const char *exits = qsub("-h -N exits 'echo the last line; exit 3'");
    const char *times_out = qsub("-l h_rt=1 sleep 600");
    const char *deleted = qsub("sleep 600");
    const char *stuck = qsub("-wd /nonexistent true");
    await_member(exits, "stdout", formatted("%s/exits.o%s", session.directory, exits));
    shimmed(ARGV("qrls", exits));
    await_member(stuck, "stuck", "true");
    await_member(stuck, "reason", "can't chdir to /nonexistent");
    await_member(deleted, "state", "running");
    shimmed(ARGV("qdel", stuck, deleted));
    await_member(exits, "outcome", "exit");
    cr_expect(ran_printed(shimmed(ARGV("qshield", "logs", exits)), "the last line"));
    await_member(times_out, "outcome", "timeout");
    await_member(deleted, "outcome", "cancelled");
    cr_expect_eq(shimmed(ARGV("qshield", "wait", stuck))->status, 1);
    await_member(stuck, "outcome", "not_started");
}

/* As after the id counter was reset: the next id has a record already. */
Test(scheduler, a_reused_id_does_not_inherit_an_outcome)
{
    Job last = {.plan = PLAN_HELD};
    submit_job(AROUND_SHIMS, &last);
    const char *next = formatted("%" PRIu64, last.number + 1);
    as_root(formatted(
        "t=$(($(date +%%s) - 60)); echo all.q:node1:user1:user1:old:%s:sge:0:$t:$t:$t:0:0:0:0:0:0:0:0:0:0:0:0"
        ":0:0:0:0:0:0:0:0:NONE:defaultdepartment:NONE:1:0:0:0:0:NONE:0:NONE:0:0:0 >>accounting",
        next));
    cr_expect_eq(shimmed(ARGV("qshield", "wait", next))->status, 0);
    cr_assert_str_eq(qsub("exit 7"), next);
    cr_expect_eq(shimmed(ARGV("qshield", "wait", next))->status, 1);
    cr_expect_str_eq(member_of(next, "exit_status"), "7");
}

const Driver DRIVER = {
    .dialect = "sge",
    .lab = "tests/labs/gridengine-lab",
    .directory_variable = "GRIDENGINE_LAB",
    .needed_files =
        ARGV("/usr/lib/gridengine/sge_qmaster", "/usr/lib/gridengine/sge_execd", "/usr/bin/qstat"),
    .submit = submit,
    .cancel = ARGV("qdel", "{ids...}"),
    .listing = ARGV("qstat"),
    .poll = ARGV("qstat", "-j", "{id}"),
    .poll_ended = ARGV("qacct", "-j", "{id}"),
    .ended_text = "exit_status  0",
    .formats = FORMATS,
    /* Usage of running jobs, and the host's load. */
    .ticking = ARGV("^usage .*", "<UA_value>.*", "^node1 .*"),
    .has_arrays = true,
    .odd_names = ARGV("q'\"<&>=,", "a_name_that_no_listing_has_room_for", "z"),
    .odd_values = ARGV("two\nlines", "\xff\xfe", "\n    </element>\n"),
    .populate = populate,
    .random_call = random_call,
    .server = server,
};
