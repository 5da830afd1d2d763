#include "tests/system/scheduler/lab.h"

#include "common/commands.h"
#include "common/files.h"
#include "common/limits.h"
#include "tests/system/relay.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Words unfinished_ids;

static char *staged(const char *name)
{
    return formatted("%s/%s", getenv(LAB_STAGE_VARIABLE), name);
}

const char *lab_directory(void)
{
    static char *directory;
    if (!directory)
        directory = staged("lab");
    return directory;
}

void lab_command(const char *const *args)
{
    Words argv = words_from(ARGV(getenv(LAB_SCRIPT_VARIABLE)));
    for (; *args; args++)
        words_add(&argv, *args);
    must_run(words_list(&argv));
    words_release(&argv);
}

void lab_signal(const char *pid_file, int signal)
{
    char *path = pid_file[0] == '/' ? duplicate(pid_file) : formatted("%s/%s", lab_directory(), pid_file);
    Buffer content = {0};
    read_file(path, KIB, &content);
    Bytes text = bytes_trim(buffer_bytes(&content));
    uint64_t pid = 0;
    cr_assert(bytes_take_number(&text, &pid) && pid > 1, "no pid in %s", path);
    cr_assert_eq(kill((pid_t)pid, signal), 0, "cannot signal the process in %s", path);
    if (signal != SIGSTOP && signal != SIGCONT)
        WAIT_UNTIL(!process_is_alive((pid_t)pid));
    buffer_release(&content);
    free(path);
}

static Bytes output_in_lab(const char *const *argv)
{
    Ran ran = relay_run((Launch){.argv = argv});
    cr_assert_eq(ran.status, 0, "%s failed in the lab: %s", argv[0], buffer_text(&ran.err));
    return buffer_bytes(&ran.out);
}

static void wrap_real_commands(const char *folder)
{
    Words argv = words_from(ARGV(staged("counter"), folder));
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (strcmp(command->dialect, DRIVER.dialect) == 0)
            words_add(&argv, command->name);
    if (strcmp(DRIVER.dialect, "slurm") == 0)
        words_add(&argv, "sdiag");
    output_in_lab(words_list(&argv));
    words_release(&argv);
}

void lab_session_begin(void)
{
    relay_open(ARGV(getenv(LAB_SCRIPT_VARIABLE), "run", "user1", staged("relay")));
    Words environment = {0};
    Bytes entry;
    for (Bytes rest = output_in_lab(ARGV("env", "-0")); bytes_take_field(&rest, '\0', &entry);)
        words_add_bytes(&environment, entry);
    session.dialect = DRIVER.dialect;
    session.run = relay_run;
    session.directory = bytes_copy(bytes_trim(output_in_lab(ARGV("mktemp", "-d", staged("work/XXXXXX")))));
    session.log = formatted("%s/counted/log", session.directory);
    wrap_real_commands(session_path("counted"));
    char *path =
        formatted("%s:%s", session_path("counted"), environment_get(words_list(&environment), "PATH"));
    session_begin(getenv(LAB_STAGE_VARIABLE), path, words_list(&environment));
    free(path);
    words_release(&environment);
}

void lab_session_end(void)
{
    if (unfinished_ids.count) {
        Words argv = pattern_with_ids(DRIVER.cancel, &unfinished_ids);
        real(words_list(&argv));
        words_release(&argv);
    }
    session_end();
}

static void name_uniquely(Job *job)
{
    static unsigned count;
    snprintf(job->name, sizeof job->name, "j%03x%04x", (unsigned)getpid() & 0xfff, count++ & 0xffff);
}

void submit_job(Route route, Job *job)
{
    if (!job->name[0])
        name_uniquely(job);
    Words argv = {0};
    DRIVER.submit(job, &argv);
    const Ran *ran = call_as(route, STREAMS_APART, words_list(&argv));
    Bytes id = bytes_after(buffer_bytes(&ran->out), strcspn(buffer_text(&ran->out), "0123456789"));
    cr_assert(ran->status == 0 && bytes_take_number(&id, &job->number), "%s: exit %d: %s%s",
              words_joined(&argv), ran->status, buffer_text(&ran->out), buffer_text(&ran->err));
    if (job->plan != PLAN_SHORT)
        words_adopt(&unfinished_ids, formatted("%" PRIu64, job->number));
    words_release(&argv);
}

static const Job *add_job(Route route, Population *population, Job job)
{
    submit_job(route, &job);
    population->jobs = make_room(population->jobs, population->count, &population->capacity, sizeof job);
    population->jobs[population->count] = job;
    return &population->jobs[population->count++];
}

const Job *population_submit(Population *population, Job job)
{
    return add_job(AROUND_SHIMS, population, job);
}

void submit_jobs(Route route, Population *population, Plan plan, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_job(route, population, (Job){.plan = plan});
}

const Job *random_job(Random *random, const Population *population)
{
    return &population->jobs[random_below(random, population->count)];
}

uint64_t random_number(Random *random, const Population *population)
{
    return random_one_in(random, 6) ? 900000 + random_below(random, 4)
                                    : random_job(random, population)->number;
}

const Ran *ask(Route route, Pattern pattern, const Job *job)
{
    Words argv = pattern_with_numbers(pattern, job ? &job->number : NULL, job ? 1 : 0);
    const Ran *ran = call_as(route, STREAMS_APART, words_list(&argv));
    words_release(&argv);
    return ran;
}

static size_t short_jobs_listed(const Population *population)
{
    const Ran *listing = ask(AROUND_SHIMS, DRIVER.listing, NULL);
    size_t count = 0;
    for (size_t i = 0; i < population->count; i++)
        count += population->jobs[i].plan == PLAN_SHORT && ran_printed(listing, population->jobs[i].name);
    return count;
}

/* Slurm may record a short job's end before its name. */
static bool is_accounted(const Job *job)
{
    const Ran *ran = ask(AROUND_SHIMS, DRIVER.poll_ended, job);
    return ran_printed(ran, job->name) && (job->exit_status || ran_printed(ran, DRIVER.ended_text));
}

void await_short_jobs(const Population *population)
{
    Moment progressed = clock_now();
    for (size_t left, before = 0; (left = short_jobs_listed(population)) > 0; before = left) {
        if (left != before)
            progressed = clock_now();
        cr_assert_lt(clock_now() - progressed, PATIENCE, "%zu short jobs stay in the queue", left);
        clock_sleep(250 * MILLISECOND);
    }
    /* Jobs start in order, and no lab has more slots than this. */
    enum { LAST_TO_END = 64 };
    for (size_t i = population->count > LAST_TO_END ? population->count - LAST_TO_END : 0;
         i < population->count; i++) {
        const Job *job = &population->jobs[i];
        /* In PBS the bare number of an array is no id. */
        bool accounted = job->plan != PLAN_SHORT || job->tasks;
        WAIT_UNTIL(accounted || (accounted = is_accounted(job)));
        cr_assert(accounted, "job %" PRIu64 " got no final record", job->number);
    }
}

void await_server(void)
{
    bool answers = false;
    WAIT_UNTIL((answers = ask(AROUND_SHIMS, DRIVER.listing, NULL)->out.size > 0));
    cr_assert(answers, "the scheduler did not come back with its jobs");
}

static void mask_matches(const regex_t *regex, Buffer *text)
{
    Buffer masked = {0};
    size_t done = 0;
    for (regmatch_t match; done < text->size; done = (size_t)match.rm_eo) {
        match = (regmatch_t){(regoff_t)done, (regoff_t)text->size};
        if (regexec(regex, text->data, 1, &match, REG_STARTEND) != 0 || match.rm_eo == match.rm_so)
            break;
        buffer_add(&masked, (Bytes){text->data + done, (size_t)match.rm_so - done});
    }
    buffer_add(&masked, bytes_after(buffer_bytes(text), done));
    buffer_release(text);
    *text = masked;
}

static Buffer without_ticking(const Buffer *output)
{
    Buffer text = {0};
    buffer_add(&text, buffer_bytes(output));
    for (const char *const *pattern = DRIVER.ticking; pattern && *pattern; pattern++) {
        regex_t regex;
        cr_assert_eq(regcomp(&regex, *pattern, REG_EXTENDED | REG_NEWLINE), 0, "bad pattern %s", *pattern);
        mask_matches(&regex, &text);
        regfree(&regex);
    }
    return text;
}

static char *difference_but_ticking(const Ran *expected, const Ran *actual)
{
    char *difference = output_difference(ran_output(expected), ran_output(actual));
    if (!difference)
        return NULL;
    free(difference);
    Buffer outs[] = {without_ticking(&expected->out), without_ticking(&actual->out)};
    difference =
        output_difference((Output){buffer_bytes(&outs[0]), buffer_bytes(&expected->err), expected->status},
                          (Output){buffer_bytes(&outs[1]), buffer_bytes(&actual->err), actual->status});
    buffer_release(&outs[0]);
    buffer_release(&outs[1]);
    return difference;
}

/* A cached answer may rightly predate a job's start, so a difference must also survive refreshes to count. */
char *difference_from_real(Streams streams, const char *const *argv)
{
    enum { ATTEMPTS = 3 };
    for (int attempt = 1;; attempt++) {
        const Ran *actual = call_as(THROUGH_SHIMS, streams, argv);
        char *difference = difference_but_ticking(call_as(AROUND_SHIMS, streams, argv), actual);
        if (!difference || attempt == ATTEMPTS)
            return difference;
        fprintf(stderr, "refreshing, as %s: %s\n", argv[0], difference);
        free(difference);
        clock_sleep(SECOND);
        shimmed(ARGV("qshield", "refresh"));
    }
}
