#include "tests/standin/server.h"

#include "common/limits.h"
#include "common/memory.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char LONG_PATH[] =
    "/home/research/pipelines/variant-calling/env/bin:/opt/apps/samtools/1.17/bin:/opt/apps/bwa/0.7.17/bin:"
    "/opt/apps/gatk/4.4.0.0/bin:/opt/apps/java/17.0.6/bin:/opt/apps/python/3.11.3/bin:/opt/apps/R/4.3.1/bin:"
    "/opt/apps/openmpi/4.1.5/bin:/opt/apps/gcc/12.2.0/bin:/usr/local/bin:/usr/bin:/bin";

/* As they were when the query began. */
static Duration slowness;
static size_t bytes_until_death;
static bool endless;

static char last_said[64 * KIB];

bool server_answers(void)
{
    while (cluster->faults[FAULT_HANG] != 0 && cluster_exists())
        clock_sleep(20 * MILLISECOND);
    cluster_settle();
    Duration flap = fault_time(FAULT_FLAP);
    return cluster->faults[FAULT_OUTAGE] == 0 && !(flap && clock_now() / flap % 2);
}

bool server_answers_query(void)
{
    if (!server_answers())
        return false;
    slowness = fault_time(FAULT_SLOW);
    bytes_until_death = (size_t)cluster->faults[FAULT_DIES];
    endless = cluster->faults[FAULT_ENDLESS] != 0;
    if (slowness)
        setvbuf(stdout, allocate(64 * MIB), _IOFBF, 64 * MIB);
    return true;
}

static void die_abruptly(void)
{
    fflush(stdout);
    raise(SIGKILL);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(last_said, sizeof last_said, format, arguments);
    va_end(arguments);
    if (size >= sizeof last_said)
        abort();
    if (bytes_until_death && size >= bytes_until_death) {
        fwrite(last_said, 1, bytes_until_death, stdout);
        die_abruptly();
    }
    if (bytes_until_death)
        bytes_until_death -= size;
    fwrite_unlocked(last_said, 1, size, stdout);
}

/* At some 50 MB/s, so that whoever stores it does not fill the disk. */
static void repeat_last_lines(void)
{
    const char *lines = last_said[0] ? last_said : "\n";
    for (size_t printed = 0; printed < 256 * KIB; printed += strlen(lines))
        fputs(lines, stdout);
    clock_sleep(5 * MILLISECOND);
}

int server_finish(int status)
{
    if (slowness)
        clock_sleep(slowness);
    if (bytes_until_death)
        die_abruptly();
    while (endless && cluster_exists() && !ferror(stdout))
        repeat_last_lines();
    return status;
}

const char *date_text(int64_t date, const char *format)
{
    static char text[64];
    static int64_t last_date;
    static const char *last_format;
    if (date != last_date || format != last_format) {
        time_t seconds = (time_t)date;
        struct tm fields;
        strftime(text, sizeof text, format, localtime_r(&seconds, &fields));
        last_date = date;
        last_format = format;
    }
    return text;
}

int miss_status(int usual)
{
    int chosen = (int)cluster->faults[FAULT_MISS_STATUS];
    return chosen ? chosen % 256 : usual;
}
