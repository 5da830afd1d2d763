#include "tests/bench/timing.h"

#include "common/limits.h"
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/report.h"
#include "tests/support/logged.h"
#include "tests/support/random.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 16, MOST_CONTENDERS = 16 };

void samples_add(Samples *samples, double value)
{
    samples->values = make_room(samples->values, samples->count, &samples->capacity, sizeof value);
    samples->values[samples->count++] = value;
}

double mean(const Samples *samples)
{
    double sum = 0;
    for (size_t i = 0; i < samples->count; i++)
        sum += samples->values[i];
    return sum / (double)samples->count;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(Samples *samples, double share)
{
    require(samples->count, "nothing was measured");
    qsort(samples->values, samples->count, sizeof *samples->values, compare_values);
    return samples->values[(size_t)(share * (double)(samples->count - 1) + 0.5)];
}

double microseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

Contender contender_running(Route route, const char *const *argv)
{
    const char *const *environment = words_list(&session.environments[route]);
    char *program = find_program(argv[0], environment);
    require(program, "cannot find %s", argv[0]);
    return (Contender){program, words_from(argv), words_from(environment), .jobs = 1};
}

Contender contender_polling(const Scheduler *scheduler, Route route, size_t jobs)
{
    Contender contender = contender_running(route, scheduler->poll);
    contender.jobs = jobs;
    contender.prints_name = true;
    return contender;
}

Contender contender_submitting(const Scheduler *scheduler, Route route)
{
    Words argv = submit_command(scheduler, (Plan){.held = true}, "{name}");
    Contender contender = contender_running(route, words_list(&argv));
    words_release(&argv);
    return contender;
}

void contender_release(Contender *contender)
{
    free(contender->program);
    words_release(&contender->argv);
    words_release(&contender->environment);
    free(contender->times.values);
}

/* posix_spawn would add a system call for every signal to both sides of each ratio. */
pid_t start_program(const char *path, const char *const *argv, const Words *environment, int out)
{
    pid_t pid = vfork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(out, STDOUT_FILENO);
        execve(path, (char *const *)argv, environment->items);
        _exit(127);
    }
    return pid;
}

static bool has_word(Bytes text, const char *word)
{
    for (size_t at; (at = bytes_find(text, word)) < text.size;) {
        text = bytes_after(text, at + strlen(word));
        if (!text.size || !isdigit((unsigned char)text.data[0]))
            return true;
    }
    return false;
}

/* Keeps the first `size` bytes, and returns how many there were. */
static size_t drain(int fd, char *head, size_t size)
{
    static char spill[64 * KIB];
    size_t total = 0;
    for (ssize_t got = 1; got > 0; total += got > 0 ? (size_t)got : 0)
        got = total < size ? read(fd, head + total, size - total) : read(fd, spill, sizeof spill);
    return total;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

double run_once(Contender *contender, size_t job)
{
    char name[32];
    snprintf(name, sizeof name, "g%zu", job);
    const char *argv[MOST_ARGUMENTS + 1] = {0};
    for (size_t i = 0; i < contender->argv.count && i < MOST_ARGUMENTS; i++) {
        const char *word = contender->argv.items[i];
        argv[i] = strcmp(word, "{id}") == 0 ? name + 1 : strcmp(word, "{name}") == 0 ? name : word;
    }
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "cannot make a pipe: %m");
    static char head[8 * KIB];
    int status = -1;
    struct rusage usage = {0};

    double began = microseconds_now();
    pid_t pid = start_program(contender->program, argv, &contender->environment, ends[1]);
    close(ends[1]);
    contender->printed = drain(ends[0], head, sizeof head);
    if (pid > 0)
        wait4(pid, &status, 0, &usage);
    double took = microseconds_now() - began;

    close(ends[0]);
    contender->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    require(status == 0, "%s failed for job %zu", contender->program, job);
    require(!contender->prints_name ||
                has_word(bytes_head((Bytes){head, contender->printed}, sizeof head), name),
            "%s did not show job %zu", contender->program, job);
    return took;
}

void take_turns(Contender *const *contenders, size_t count, Duration duration)
{
    static Random random = {1};
    Contender *order[MOST_CONTENDERS];
    Moment end = clock_now() + duration;
    do {
        for (size_t i = 0; i < count; i++) {
            size_t place = random_below(&random, i + 1);
            order[i] = contenders[i];
            order[i] = order[place];
            order[place] = contenders[i];
        }
        for (size_t i = 0; i < count; i++)
            samples_add(&order[i]->times, run_once(order[i], 1 + random_below(&random, order[i]->jobs)));
    } while (clock_now() < end);
}

void report_times(const char *label, Contender *contender)
{
    report(label, "median %.0f us, p99 %.0f us, of %zu", quantile(&contender->times, 0.5),
           quantile(&contender->times, 0.99), contender->times.count);
}

Baselines baselines_open(void)
{
    return (Baselines){contender_running(THROUGH_SHIMS, ARGV(formatted("%s/empty-dynamic", own_folder()))),
                       contender_running(THROUGH_SHIMS, ARGV(formatted("%s/empty-static", own_folder())))};
}

void report_baselines(Baselines *baselines)
{
    report_times("empty program, dynamic", &baselines->dynamically_linked);
    report_times("empty program, static", &baselines->statically_linked);
}

void report_against(Baselines *baselines, const char *label, double time, double target)
{
    report_target(formatted("%s, in dynamic empty programs", label),
                  time / quantile(&baselines->dynamically_linked.times, 0.5), AT_MOST, target);
    report_target(formatted("%s, in static empty programs", label),
                  time / quantile(&baselines->statically_linked.times, 0.5), AT_MOST, target);
}
