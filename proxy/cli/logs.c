#include "proxy/cli/logs.h"

#include "common/clock.h"
#include "common/limits.h"
#include "proxy/cli/job_reply.h"
#include "proxy/cli/job_text.h"
#include "proxy/http/routes/job_log.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield logs [-f] [--stderr] [--tail COUNT] ID\n"
    "\n"
    "Prints a job's output, from the file that the scheduler named. On a terminal, control\n"
    "characters are spelled out.\n"
    "\n"
    "  -f, --follow      wait for the file, and print what is added until the job ends\n"
    "  --stderr          the job's standard error\n"
    "  -n, --tail COUNT  only the last lines\n";

#define FILE_PAUSE (250 * MILLISECOND)
#define JOB_PAUSE (2 * SECOND)

typedef struct {
    const char *id;
    bool follows;
    bool wants_stderr;
    bool has_tail;
    uint64_t lines;
    bool has_begun;
    int64_t offset;
    Buffer problem;
} Reading;

static bool print_rest(Reading *reading, const JobLog *log, bool may_grow)
{
    bool for_terminal = isatty(STDOUT_FILENO);
    Buffer chunk = {0};
    bool well;
    while ((well = job_log_read(log, reading->offset, 64 * KIB, &chunk))) {
        Bytes text = buffer_bytes(&chunk);
        if (for_terminal && (may_grow || reading->offset + (int64_t)text.size < log->size))
            text = whole_characters(text);
        if (!text.size || ferror(stdout))
            break;
        print_log_text(text, for_terminal);
        reading->offset += (int64_t)text.size;
    }
    buffer_release(&chunk);
    return well;
}

/* The file is opened anew each time: that is what makes NFS show another host's writes. */
static LogOpening print_news(Reading *reading, const JobReply *reply, bool may_grow)
{
    Bytes path = reading->wants_stderr ? reply->stderr_path : reply->stdout_path;
    buffer_resize(&reading->problem, 0);
    if (!path.size) {
        buffer_printf(&reading->problem, "the log of job %s is not known: %s", reading->id,
                      why_no_log(job_has_ended(reply->job)));
        return LOG_MISSING;
    }
    JobLog log;
    LogOpening opening = job_log_open(&log, path, &reading->problem);
    if (opening != LOG_OPENED)
        return opening;
    if (!reading->has_begun && reading->has_tail)
        reading->offset = job_log_tail(&log, reading->lines, INT64_MAX);
    if (reading->offset > log.size)
        reading->offset = 0;
    reading->has_begun = true;
    if (!print_rest(reading, &log, may_grow)) {
        buffer_printf(&reading->problem, "cannot read %.*s: %s", BYTES_ARG(path), strerror(errno));
        opening = LOG_REFUSED;
    }
    job_log_close(&log);
    return opening;
}

/* An outage leaves the job as it was last seen. */
static void ask_again(const Reading *reading, JobReply *reply)
{
    JobReply later = ask_for_job(reading->id);
    job_reply_release(later.job ? reply : &later);
    if (later.job)
        *reply = later;
}

static void complain(const Reading *reading, const JobReply *reply)
{
    Buffer text = {0};
    add_for_terminal(&text, buffer_bytes(&reading->problem));
    buffer_add_text(&text, "\nqshield logs: the job ");
    if (!job_has_ended(reply->job) && !json_is_true(json_object_get(reply->job, "stuck")))
        buffer_add_text(&text, "is ");
    add_fate(&text, reply->job);
    fprintf(stderr, "qshield logs: %s\n", buffer_text(&text));
    buffer_release(&text);
}

static bool print_log(Reading *reading, JobReply *reply)
{
    for (Moment ask_at = clock_now() + JOB_PAUSE;; clock_sleep(FILE_PAUSE)) {
        if (clock_now() >= ask_at) {
            ask_again(reading, reply);
            ask_at = clock_now() + JOB_PAUSE;
        }
        bool goes_on = reading->follows && !job_has_ended(reply->job);
        LogOpening opening = print_news(reading, reply, goes_on);
        if (fflush(stdout) != 0 || ferror(stdout)) {
            perror("qshield logs: cannot write the log");
            return false;
        }
        if (opening == LOG_OPENED && !goes_on)
            return true;
        if (opening == LOG_REFUSED || !goes_on) {
            complain(reading, reply);
            return false;
        }
    }
}

static bool read_tail(Reading *reading, const char *text)
{
    Bytes rest = bytes_of(text);
    reading->has_tail = bytes_take_number(&rest, &reading->lines) && !rest.size;
    if (!reading->has_tail)
        fprintf(stderr, "qshield logs: --tail must be a number of lines, not \"%s\"\n", text);
    return reading->has_tail;
}

int logs_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"follow", no_argument, NULL, 'f'},
                                            {"stderr", no_argument, NULL, 'e'},
                                            {"tail", required_argument, NULL, 'n'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    Reading reading = {0};
    int option;
    while ((option = getopt_long(argc, argv, "fn:h", OPTIONS, NULL)) == 'f' || option == 'e' ||
           option == 'n') {
        reading.follows |= option == 'f';
        reading.wants_stderr |= option == 'e';
        if (option == 'n' && !read_tail(&reading, optarg))
            return EXIT_TROUBLE;
    }
    if (option != -1 || optind != argc - 1 || !argv[optind][0]) {
        fputs(HELP, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_SUCCESS : EXIT_TROUBLE;
    }
    reading.id = argv[optind];
    JobReply reply = ask_for_job(reading.id);
    int status = EXIT_SUCCESS;
    if (check_job_reply("logs", &reply, &status) && !print_log(&reading, &reply))
        status = EXIT_FAILURE;
    job_reply_release(&reply);
    buffer_release(&reading.problem);
    return status;
}
