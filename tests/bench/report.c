#include "tests/bench/report.h"

#include "common/files.h"
#include "common/limits.h"
#include "tests/system/session.h"

#include <err.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { LABEL_WIDTH = 58 };

static volatile sig_atomic_t interruption;

void report_machine(void)
{
    Buffer processors = {0};
    read_file("/proc/cpuinfo", 16 * MIB, &processors);
    Bytes rest = bytes_after(buffer_bytes(&processors), bytes_find(buffer_bytes(&processors), "model name"));
    Bytes model = {0};
    bytes_take_field(&rest, ':', &model);
    bytes_take_line(&rest, &model);
    struct utsname system;
    uname(&system);
    double load = 0;
    getloadavg(&load, 1);
    printf("%ld cores of %.*s, Linux %s, load average %.1f\n", sysconf(_SC_NPROCESSORS_ONLN),
           BYTES_ARG(bytes_trim(model)), system.release, load);
    buffer_release(&processors);
}

static const char *prefix(void)
{
    const char *text = getenv(PREFIX_VARIABLE);
    return text ? text : "";
}

void report(const char *label, const char *format, ...)
{
    printf("%s  %-*s ", prefix(), LABEL_WIDTH, label);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

bool report_target(const char *label, double value, Bound bound, double target)
{
    bool is_met = bound == AT_MOST ? value <= target : value >= target;
    report(label, "%-8.*f %s (target: at %s %.4g)", value < 10 ? 2 : 0, value, is_met ? "met" : "MISSED",
           bound == AT_MOST ? "most" : "least", target);
    return is_met;
}

void report_real_commands(void)
{
    enum { WIDTH = 130 };
    Buffer text = {0};
    Bytes rest = bytes_of(real_commands_text());
    for (Bytes line; bytes_take_field(&rest, '\n', &line);)
        buffer_printf(&text, "%s      | %.*s\n", prefix(), BYTES_ARG(bytes_head(line, WIDTH)));
    write_all(STDOUT_FILENO, buffer_bytes(&text));
    buffer_release(&text);
}

bool is_short(void)
{
    return number_from_environment("BENCH_SHORT", 0);
}

size_t scaled(size_t jobs)
{
    return is_short() ? jobs / 20 : jobs;
}

void require(bool holds, const char *format, ...)
{
    leave_if_interrupted();
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void note_interruption(int number)
{
    interruption = number;
}

void catch_interrupts(void)
{
    signal(SIGINT, note_interruption);
    signal(SIGTERM, note_interruption);
}

void leave_if_interrupted(void)
{
    if (interruption)
        exit(128 + interruption);
}
