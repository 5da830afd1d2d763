#include "proxy/usage/notices.h"

#include "common/log.h"
#include "common/memory.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

/* Every user of every host meets a fault of the site's at once, so those lines are further apart. */
static const struct {
    const char *name;
    int priority;
    Duration gap;
} EVENTS[NOTICE_KINDS] = {
    [NOTICE_THROTTLED] = {"throttled", LOG_NOTICE, MINUTE},
    [NOTICE_BYPASSED] = {"bypassed", LOG_NOTICE, MINUTE},
    [NOTICE_BYPASS_REFUSED] = {"bypass_refused", LOG_NOTICE, MINUTE},
    [NOTICE_SITE_FILE_BROKEN] = {"site_file_broken", LOG_WARNING, 10 * MINUTE},
    [NOTICE_SHARED_BUDGET_DOWN] = {"shared_budget_down", LOG_WARNING, 10 * MINUTE},
    [NOTICE_SUMMARY] = {"summary", LOG_INFO, MINUTE},
};

struct Notices {
    struct sockaddr_un syslog;
    Buffer user;
    Tally commands[NOTICE_SUMMARY]; /* of the events since the last notices_send */
    Duration longest_wait;
    Moment sent[NOTICE_KINDS]; /* holds the gap when the record cannot be stored */
};

Notices *notices_open(const char *syslog_socket)
{
    Notices *notices = allocate(sizeof *notices);
    notices->syslog.sun_family = AF_UNIX;
    snprintf(notices->syslog.sun_path, sizeof notices->syslog.sun_path, "%s", syslog_socket);
    const struct passwd *account = getpwuid(geteuid());
    add_printable(&notices->user, bytes_of(account ? account->pw_name : "?"));
    return notices;
}

void notices_note(Notices *notices, Notice kind, const char *command, Duration waited)
{
    tally_add(&notices->commands[kind], command && *command ? command : "?", 1);
    notices->longest_wait = later_of(notices->longest_wait, waited);
}

/* syslog(3) would block while the daemon is behind, so the datagram is ours. A dropped line is no loss. */
static void send_line(const Notices *notices, Notice kind, const char *details)
{
    char stamp[32];
    struct tm local;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%b %e %H:%M:%S", localtime_r(&now, &local));
    int priority = LOG_USER | EVENTS[kind].priority;
    char *line = formatted("<%d>%s qshield[%d]: event=%s user=%s uid=%u %s", priority, stamp, (int)getpid(),
                           EVENTS[kind].name, buffer_text(&notices->user), (unsigned)geteuid(), details);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        sendto(fd, line, strlen(line), MSG_NOSIGNAL, (const struct sockaddr *)&notices->syslog,
               sizeof notices->syslog);
        close(fd);
    }
    free(line);
}

static bool take_turn(Notices *notices, UsageRecord *record, Notice kind)
{
    Moment now = clock_now();
    /* A moment in the future is from before a reboot. */
    Moment last = later_of(notices->sent[kind], record->noticed[kind] <= now ? record->noticed[kind] : 0);
    if (last > 0 && now - last < EVENTS[kind].gap)
        return false;
    notices->sent[kind] = record->noticed[kind] = now;
    return true;
}

static void send_event(const Notices *notices, Notice kind)
{
    Buffer details = {0};
    buffer_printf(&details, "command=%s", tally_top(&notices->commands[kind]));
    if (kind == NOTICE_THROTTLED)
        buffer_printf(&details, " waited=%.1fs", in_seconds(notices->longest_wait));
    send_line(notices, kind, buffer_text(&details));
    buffer_release(&details);
}

static void send_summary(const Notices *notices, UsageRecord *record)
{
    uint64_t since[USAGE_COUNTERS];
    for (size_t i = 0; i < USAGE_COUNTERS; i++) {
        since[i] = record->counts[i] - record->summarised[i];
        record->summarised[i] = record->counts[i];
    }
    char *details =
        formatted("calls=%" PRIu64 " real_commands=%" PRIu64 " waited=%.1fs throttled=%" PRIu64
                  " bypassed=%" PRIu64 " bypass_refused=%" PRIu64 " top_command=%s top_program=%s",
                  since[USAGE_CALLS], since[USAGE_REAL_COMMANDS], in_seconds((Duration)since[USAGE_WAITED]),
                  since[USAGE_THROTTLED], since[USAGE_BYPASSED], since[USAGE_BYPASS_REFUSED],
                  tally_top(&record->commands), tally_top(&record->programs));
    send_line(notices, NOTICE_SUMMARY, details);
    free(details);
}

void notices_send(Notices *notices, UsageRecord *record, bool summarise)
{
    for (Notice kind = NOTICE_THROTTLED; kind < NOTICE_SUMMARY; kind++) {
        if (*tally_top(&notices->commands[kind]) && take_turn(notices, record, kind))
            send_event(notices, kind);
        memset(&notices->commands[kind], 0, sizeof(Tally));
    }
    notices->longest_wait = 0;
    bool has_news = memcmp(record->counts, record->summarised, sizeof record->counts) != 0;
    if (summarise && has_news && take_turn(notices, record, NOTICE_SUMMARY))
        send_summary(notices, record);
}

void notices_close(Notices *notices)
{
    buffer_release(&notices->user);
    free(notices);
}
