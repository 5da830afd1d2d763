#include "proxy/usage/usage.h"

#include "common/memory.h"
#include "common/runtime.h"
#include "proxy/usage/notices.h"
#include "proxy/usage/usage_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <syslog.h>
#include <unistd.h>

#define SAVE_PERIOD (250 * MILLISECOND)
#define SUMMARY_PERIOD (10 * MINUTE)

struct Usage {
    bool uses_host_directory;
    char *other_directory; /* stands in for that; may be NULL */
    Notices *notices;
    UsageRecord unsaved;
    bool has_unsaved;
    Moment next_save;
    Moment next_summary;
};

typedef enum { SAVE_DONE, SAVE_BUSY } SaveOutcome;

Usage *usage_open_at(const char *directory, const char *syslog_socket)
{
    Usage *usage = allocate(sizeof *usage);
    usage->other_directory = directory ? duplicate(directory) : NULL;
    usage->notices = notices_open(syslog_socket);
    usage->next_summary = MOMENT_NEVER_DUE;
    return usage;
}

Usage *usage_open(const char *runtime_directory)
{
    Usage *usage = usage_open_at(runtime_directory, _PATH_LOG);
    usage->uses_host_directory = true;
    return usage;
}

static void add_to(Usage *usage, UsageCounter counter, uint64_t amount)
{
    usage->unsaved.counts[counter] += amount;
    usage->has_unsaved |= amount > 0;
}

void usage_note_call(Usage *usage, const char *command, const char *calling_program, Duration waited)
{
    const uint64_t counts[PROGRAM_COUNTERS] = {
        [USAGE_CALLS] = 1, [USAGE_WAITED] = (uint64_t)later_of(waited, 0)};
    usage_record_count(&usage->unsaved, command, calling_program, counts);
    usage->has_unsaved = true;
}

void usage_note_real_commands(Usage *usage, const char *command, const char *calling_program, unsigned count)
{
    if (!count)
        return;
    const uint64_t counts[PROGRAM_COUNTERS] = {[USAGE_REAL_COMMANDS] = count};
    usage_record_count(&usage->unsaved, command, calling_program, counts);
    usage->has_unsaved = true;
}

void usage_note_throttled(Usage *usage, const char *command, Duration waited)
{
    add_to(usage, USAGE_THROTTLED, 1);
    notices_note(usage->notices, NOTICE_THROTTLED, command, waited);
}

void usage_note_bypass(Usage *usage, const char *command, bool allowed)
{
    add_to(usage, allowed ? USAGE_BYPASSED : USAGE_BYPASS_REFUSED, 1);
    notices_note(usage->notices, allowed ? NOTICE_BYPASSED : NOTICE_BYPASS_REFUSED, command, 0);
}

void usage_note_site_faults(Usage *usage, const char *command, const Settings *settings)
{
    if (settings->site_file_is_broken)
        notices_note(usage->notices, NOTICE_SITE_FILE_BROKEN, command, 0);
}

void usage_note_shared_budget_down(Usage *usage)
{
    notices_note(usage->notices, NOTICE_SHARED_BUDGET_DOWN, NULL, 0);
    usage->has_unsaved = true;
}

void usage_note_would_throttle(Usage *usage, const char *limit, Duration wait)
{
    add_to(usage, USAGE_WOULD_THROTTLE, 1);
    add_to(usage, USAGE_WOULD_WAIT, (uint64_t)wait);
    notices_note(usage->notices, NOTICE_WOULD_THROTTLE, limit, wait);
}

void usage_note_would_skip(Usage *usage)
{
    add_to(usage, USAGE_WOULD_SKIP, 1);
}

void usage_note_submit(Usage *usage)
{
    add_to(usage, USAGE_SUBMITS, 1);
}

/* Opened anew for each save, as a cleaner or a logout may have removed the directory. */
static int open_record(const Usage *usage)
{
    int directory = usage->uses_host_directory ? usage_directory_open() : -1;
    if (directory < 0 && usage->other_directory)
        private_directory_open(usage->other_directory, &directory);
    if (directory < 0)
        return -1;
    int fd = runtime_file_open(directory, USAGE_FILE, O_RDWR | O_NONBLOCK);
    close(directory);
    return fd;
}

/* With no usable file the totals are lost, but syslog still gets its lines. */
static SaveOutcome save(Usage *usage, bool summarise)
{
    int fd = open_record(usage);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return SAVE_BUSY;
    }
    UsageRecord record = {0};
    if (fd >= 0)
        usage_record_read(fd, &record);
    usage_record_add(&record, &usage->unsaved);
    demand_add(&record.status_demand, usage->unsaved.counts[USAGE_REAL_COMMANDS], clock_now());
    demand_add(&record.submit_demand, usage->unsaved.counts[USAGE_SUBMITS], clock_now());
    notices_send(usage->notices, &record, summarise);
    if (fd >= 0) {
        usage_record_write(fd, &record);
        flock(fd, LOCK_UN); /* a child forked meanwhile would keep the lock */
        close(fd);
    }
    usage->unsaved = (UsageRecord){0};
    usage->has_unsaved = false;
    return SAVE_DONE;
}

void usage_save(Usage *usage)
{
    if (usage->has_unsaved)
        save(usage, false);
}

void usage_each_program(Usage *usage, void (*visit)(void *context, const ProgramUsage *program),
                        void *context)
{
    UsageRecord record = {0};
    int fd = open_record(usage);
    if (fd >= 0) {
        usage_record_read(fd, &record);
        close(fd);
    }
    usage_record_add(&record, &usage->unsaved);
    ProgramRanking ranking = usage_record_programs(&record);
    for (size_t i = 0; i < ranking.count; i++)
        visit(context, &ranking.rows[i]);
}

static Moment next_due(const Usage *usage)
{
    return usage->has_unsaved ? usage->next_save : later_of(usage->next_summary, usage->next_save);
}

Moment usage_tick(Usage *usage)
{
    if (next_due(usage) == MOMENT_NEVER_DUE)
        return MOMENT_NEVER_DUE;
    Moment now = clock_now();
    if (now < next_due(usage))
        return next_due(usage);
    if (usage->next_summary == MOMENT_NEVER_DUE)
        usage->next_summary = now + SUMMARY_PERIOD;
    usage->next_save = now + SAVE_PERIOD;
    bool summarise = now >= usage->next_summary;
    if (save(usage, summarise) == SAVE_DONE && summarise)
        usage->next_summary = MOMENT_NEVER_DUE;
    return next_due(usage);
}

void usage_close(Usage *usage)
{
    enum { ATTEMPTS = 50 };
    if (!usage)
        return;
    for (int i = 0; i < ATTEMPTS && next_due(usage) != MOMENT_NEVER_DUE && save(usage, true) == SAVE_BUSY;
         i++)
        clock_sleep(MILLISECOND);
    notices_close(usage->notices);
    free(usage->other_directory);
    free(usage);
}
