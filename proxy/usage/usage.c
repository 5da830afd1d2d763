#include "proxy/usage/usage.h"

#include "common/memory.h"
#include "common/runtime.h"
#include "proxy/cache/run/shared_budget.h"
#include "proxy/usage/notices.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <syslog.h>
#include <unistd.h>

#define SAVE_PERIOD (250 * MILLISECOND)
#define SUMMARY_PERIOD (10 * MINUTE)

struct Usage {
    char *directories[2]; /* in order of preference; either may be NULL */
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
    usage->directories[0] = duplicate(directory);
    usage->notices = notices_open(syslog_socket);
    usage->next_summary = MOMENT_NEVER_DUE;
    return usage;
}

Usage *usage_open(const char *runtime_directory)
{
    char *directory = formatted("/dev/shm/qshield-%u", (unsigned)geteuid());
    Usage *usage = usage_open_at(directory, _PATH_LOG);
    free(directory);
    usage->directories[1] = runtime_directory ? duplicate(runtime_directory) : NULL;
    return usage;
}

static void add_to(Usage *usage, UsageCounter counter, uint64_t amount)
{
    usage->unsaved.counts[counter] += amount;
    usage->has_unsaved |= amount > 0;
}

void usage_note_call(Usage *usage, const char *command, const char *calling_program, Duration waited)
{
    add_to(usage, USAGE_CALLS, 1);
    add_to(usage, USAGE_WAITED, (uint64_t)later_of(waited, 0));
    tally_add(&usage->unsaved.commands, command, 1);
    tally_add(&usage->unsaved.programs, calling_program, 1);
}

void usage_note_real_commands(Usage *usage, const char *command, const char *calling_program, unsigned count)
{
    (void)command, (void)calling_program;
    add_to(usage, USAGE_REAL_COMMANDS, count);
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
    if (settings->shared_budget[0] && shared_budget_is_down())
        notices_note(usage->notices, NOTICE_SHARED_BUDGET_DOWN, command, 0);
}

/* Opened anew for each save, as a cleaner or a logout may have removed the directory. */
static int open_record(const char *path)
{
    int directory = -1;
    if (!path || private_directory_open(path, &directory) != DIRECTORY_PRIVATE)
        return -1;
    int fd = openat(directory, USAGE_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    close(directory);
    return fd;
}

/* With no usable file the totals are lost, but syslog still gets its lines. */
static SaveOutcome save(Usage *usage, bool summarise)
{
    int fd = open_record(usage->directories[0]);
    if (fd < 0)
        fd = open_record(usage->directories[1]);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return SAVE_BUSY;
    }
    UsageRecord record = {0};
    if (fd >= 0)
        usage_record_read(fd, &record);
    usage_record_add(&record, &usage->unsaved);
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
    free(usage->directories[0]);
    free(usage->directories[1]);
    free(usage);
}
