/*
 * `demo FOLDER SCHEDULER`, inside a lab: polls jobs one by one as Toil does, without qshield and then with
 * it, and compares. The jobs are held or have ended, so that the true answers stand still. Then it follows a
 * few short jobs both ways at once, to show how soon their ends are seen.
 */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/support/logged.h"
#include "tests/support/process.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HELD_JOBS = 160, ENDED_JOBS = 40, JOBS = HELD_JOBS + ENDED_JOBS, SWEEPS = 4, SHORT_JOBS = 4 };
enum { MOST_CALLS = 2 * JOBS * SWEEPS };

typedef struct {
    const char *title;
    Words environment;
    char *log; /* a line for each real status command */
    Ran answers[MOST_CALLS];
    size_t calls;
    Duration spent;
    size_t commands;
    Moment saw_end[SHORT_JOBS];
} Side;

static void show_progress(const char *doing, size_t done, size_t total)
{
    if (isatty(STDOUT_FILENO))
        printf("\r%s: %zu of %zu%s", doing, done, total, done == total ? "\n" : "");
    else if (done % (total / 4) == 0)
        printf("%s: %zu of %zu\n", doing, done, total);
    fflush(stdout);
}

static char *first_line_of(const Side *side, const char *const *argv)
{
    Ran ran = process_run((Launch){.argv = argv, .environment = words_list(&side->environment)});
    if (ran.status != 0)
        errx(1, "%s ended with status %d: %s", argv[0], ran.status, buffer_text(&ran.err));
    char *line = bytes_copy(bytes_head(buffer_bytes(&ran.out), strcspn(buffer_text(&ran.out), "\n")));
    ran_release(&ran);
    return line;
}

static void prepend_variable(Side *side, const char *start, const char *rest)
{
    char *entry = formatted("%s%s", start, rest);
    environment_set(&side->environment, entry);
    free(entry);
}

/* Puts a wrapper that logs each run in front of the real status commands. */
static void begin_side(Side *side, const char *folder, const char *title)
{
    char *wrappers = formatted("%s/%s", folder, title);
    side->title = title;
    side->log = formatted("%s/log", wrappers);
    side->environment = words_from((const char *const *)environ);
    must_run(ARGV(formatted("%s/counter", own_folder()), wrappers, "qstat", "qacct"));
    prepend_variable(side, formatted("PATH=%s:", wrappers), getenv("PATH"));
}

static void turn_qshield_on(Side *side)
{
    char *qshield = formatted("%s/../bin/qshield", own_folder());
    prepend_variable(side, "PATH=", first_line_of(side, ARGV(qshield, "run", "--", "printenv", "PATH")));
}

static Words submit_jobs(const Side *side)
{
    Words ids = {0};
    for (size_t i = 0; i < JOBS; i++) {
        Words argv = words_from(ARGV("qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y"));
        if (i < HELD_JOBS)
            words_add(&argv, "-h");
        words_add(&argv, "exit");
        words_add(&argv, i % 10 ? "0" : "3");
        words_adopt(&ids, first_line_of(side, words_list(&argv)));
        words_release(&argv);
        show_progress("Submitting jobs", i + 1, JOBS);
    }
    return ids;
}

static bool succeeds(const Side *side, const char *const *argv)
{
    Ran ran =
        process_run((Launch){.argv = argv, .environment = side ? words_list(&side->environment) : NULL});
    bool success = ran.status == 0;
    ran_release(&ran);
    return success;
}

static void await_ends(const Words *ids)
{
    for (size_t i = HELD_JOBS; i < JOBS; i++) {
        const char *id = ids->items[i];
        bool ended = false;
        WAIT_UNTIL(
            (ended = succeeds(NULL, ARGV("qacct", "-j", id)) && !succeeds(NULL, ARGV("qstat", "-j", id))));
        if (!ended)
            errx(1, "job %s did not end", id);
        show_progress("Waiting for the short ones", i + 1 - HELD_JOBS, ENDED_JOBS);
    }
}

static int ask(Side *side, const char *command, const char *id)
{
    Ran *answer = &side->answers[side->calls++];
    *answer =
        process_run((Launch){.argv = ARGV(command, "-j", id), .environment = words_list(&side->environment)});
    side->spent += answer->ended - answer->began;
    return answer->status;
}

static size_t count_lines(const char *path)
{
    Buffer text = {0};
    if (!read_file(path, 64 * MIB, &text))
        err(1, "cannot read %s", path);
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    buffer_release(&text);
    return lines;
}

static void poll_jobs(Side *side, const Words *ids)
{
    char *doing = formatted("Polling %s", side->title);
    for (size_t poll = 0; poll < (size_t)JOBS * SWEEPS; poll++) {
        if (ask(side, "qstat", ids->items[poll % JOBS]) != 0)
            ask(side, "qacct", ids->items[poll % JOBS]);
        show_progress(doing, poll + 1, (size_t)JOBS * SWEEPS);
    }
    free(doing);
    side->commands = count_lines(side->log);
}

static void note_end(Side *side, const char *id, size_t job)
{
    if (!side->saw_end[job] && !succeeds(side, ARGV("qstat", "-j", id)))
        side->saw_end[job] = clock_now();
}

/* Returns how much later an end was seen with qshield, on average. */
static Duration follow_short_jobs(Side *without, Side *with)
{
    Words ids = {0};
    for (size_t job = 0; job < SHORT_JOBS; job++)
        words_adopt(&ids, first_line_of(with, ARGV("qsub", "-terse", "-b", "y", "-o", "/dev/null", "-j", "y",
                                                   "sleep", formatted("%zu", job + 2))));
    Duration lateness = 0;
    Moment give_up = clock_now() + PATIENCE;
    for (size_t done = 0; done < SHORT_JOBS; clock_sleep(200 * MILLISECOND)) {
        for (size_t job = done; job < SHORT_JOBS; job++) {
            note_end(without, ids.items[job], job);
            note_end(with, ids.items[job], job);
        }
        for (; done < SHORT_JOBS && without->saw_end[done] && with->saw_end[done]; done++) {
            lateness += later_of(with->saw_end[done] - without->saw_end[done], 0);
            show_progress("Following short jobs to their end", done + 1, SHORT_JOBS);
        }
        if (clock_now() > give_up)
            errx(1, "the short jobs were not seen to end");
    }
    words_release(&ids);
    return lateness / SHORT_JOBS;
}

static void print_row(const Side *side)
{
    printf("%-16s %6zu %14zu %11.2f ms\n", side->title, side->calls, side->commands,
           1000 * in_seconds(side->spent) / (double)side->calls);
}

static size_t count_equal(const Side *without, const Side *with)
{
    size_t equal = 0;
    for (size_t i = 0; i < without->calls && i < with->calls; i++) {
        char *difference = output_difference(ran_output(&without->answers[i]), ran_output(&with->answers[i]));
        if (!difference)
            equal++;
        else if (equal == i)
            printf("Call %zu differs: %s\n", i + 1, difference);
        free(difference);
    }
    return equal;
}

int main(int argc, char **argv)
{
    static Side without;
    static Side with;
    if (argc != 3)
        errx(2, "usage: demo FOLDER SCHEDULER");
    begin_side(&without, argv[1], "without qshield");
    begin_side(&with, argv[1], "with qshield");
    turn_qshield_on(&with);
    Words ids = submit_jobs(&with);
    await_ends(&ids);
    poll_jobs(&without, &ids);
    poll_jobs(&with, &ids);
    Duration lateness = follow_short_jobs(&without, &with);

    printf("\n%d held and %d ended jobs on %s.\n", HELD_JOBS, ENDED_JOBS, argv[2]);
    printf("Each was polled %d times with `qstat -j ID`, and with `qacct -j ID` when that failed.\n\n",
           SWEEPS);
    printf("%-16s %6s %14s %14s\n", "", "calls", "real commands", "time per call");
    print_row(&without);
    print_row(&with);
    size_t equal = count_equal(&without, &with);
    printf("\nSame stdout, stderr and exit status: %zu of %zu calls.\n", equal, without.calls);
    printf("The ends of %d short jobs were seen %.1f s later with qshield, on average.\n", SHORT_JOBS,
           in_seconds(lateness));
    return equal == without.calls && equal == with.calls ? 0 : 1;
}
