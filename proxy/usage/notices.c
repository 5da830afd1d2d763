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
    [NOTICE_WOULD_THROTTLE] = {"would_throttle", LOG_NOTICE, MINUTE},
    [NOTICE_BYPASSED] = {"bypassed", LOG_NOTICE, MINUTE},
    [NOTICE_BYPASS_REFUSED] = {"bypass_refused", LOG_NOTICE, MINUTE},
    [NOTICE_SITE_FILE_BROKEN] = {"site_file_broken", LOG_WARNING, 10 * MINUTE},
    [NOTICE_SHARED_BUDGET_DOWN] = {"shared_budget_down", LOG_WARNING, 10 * MINUTE},
    [NOTICE_SUMMARY] = {"summary", LOG_INFO, MINUTE},
};

/* Of those of one kind since the last notices_send, the one with the longest wait. */
typedef struct {
    bool happened;
    CleanName name;
    Duration waited;
} Event;

struct Notices {
    struct sockaddr_un syslog;
    Buffer user; /* empty until the first line */
    Event events[NOTICE_SUMMARY];
    Moment sent[NOTICE_KINDS]; /* holds the gap when the record cannot be stored */
};

Notices *notices_open(const char *syslog_socket)
{
    Notices *notices = allocate(sizeof *notices);
    notices->syslog.sun_family = AF_UNIX;
    snprintf(notices->syslog.sun_path, sizeof notices->syslog.sun_path, "%s", syslog_socket);
    return notices;
}

void notices_note(Notices *notices, Notice kind, const char *name, Duration waited)
{
    if (waited >= notices->events[kind].waited)
        notices->events[kind] = (Event){true, clean_name(name), waited};
}

static const char *user_name(Notices *notices)
{
    if (!notices->user.size) {
        char room[4096];
        struct passwd entry;
        struct passwd *account = NULL;
        getpwuid_r(geteuid(), &entry, room, sizeof room, &account);
        add_printable(&notices->user, bytes_of(account ? account->pw_name : "?"));
    }
    return buffer_text(&notices->user);
}

/* syslog(3) would block while the daemon is behind, so the datagram is ours. A dropped line is no loss. */
static void send_line(Notices *notices, Notice kind, const char *details)
{
    char stamp[32];
    struct tm local;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%b %e %H:%M:%S", localtime_r(&now, &local));
    int priority = LOG_USER | EVENTS[kind].priority;
    char *line = formatted("<%d>%s qshield[%d]: event=%s user=%s uid=%u %s", priority, stamp, (int)getpid(),
                           EVENTS[kind].name, user_name(notices), (unsigned)geteuid(), details);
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

static void send_event(Notices *notices, Notice kind, const UsageRecord *record)
{
    const Event *event = &notices->events[kind];
    ProgramUsage top = usage_record_top(record);
    const char *name = event->name.text[0] ? event->name.text : top.command;
    Buffer details = {0};
    buffer_printf(&details, "%s=%s", kind == NOTICE_WOULD_THROTTLE ? "limit" : "command", *name ? name : "?");
    if (kind == NOTICE_THROTTLED)
        buffer_printf(&details, " waited=%.1fs", in_seconds(event->waited));
    if (kind == NOTICE_THROTTLED || kind == NOTICE_WOULD_THROTTLE)
        buffer_printf(&details, " top_program=%s", top.program);
    send_line(notices, kind, buffer_text(&details));
    buffer_release(&details);
}

static void send_summary(Notices *notices, UsageRecord *record)
{
    uint64_t since[USAGE_COUNTERS];
    for (size_t i = 0; i < USAGE_COUNTERS; i++) {
        since[i] = record->counts[i] - record->summarised[i];
        record->summarised[i] = record->counts[i];
    }
    ProgramUsage top = usage_record_top(record);
    Buffer details = {0};
    buffer_printf(&details,
                  "calls=%" PRIu64 " real_commands=%" PRIu64 " waited=%.1fs throttled=%" PRIu64
                  " bypassed=%" PRIu64 " bypass_refused=%" PRIu64 " top_command=%s top_program=%s",
                  since[USAGE_CALLS], since[USAGE_REAL_COMMANDS], in_seconds((Duration)since[USAGE_WAITED]),
                  since[USAGE_THROTTLED], since[USAGE_BYPASSED], since[USAGE_BYPASS_REFUSED], top.command,
                  top.program);
    if (since[USAGE_WOULD_THROTTLE] || since[USAGE_WOULD_SKIP])
        buffer_printf(&details, " would_throttle=%" PRIu64 " would_wait=%.1fs would_skip=%" PRIu64,
                      since[USAGE_WOULD_THROTTLE], in_seconds((Duration)since[USAGE_WOULD_WAIT]),
                      since[USAGE_WOULD_SKIP]);
    send_line(notices, NOTICE_SUMMARY, buffer_text(&details));
    buffer_release(&details);
}

void notices_send(Notices *notices, UsageRecord *record, bool summarise)
{
    for (Notice kind = NOTICE_THROTTLED; kind < NOTICE_SUMMARY; kind++) {
        if (notices->events[kind].happened && take_turn(notices, record, kind))
            send_event(notices, kind, record);
        notices->events[kind] = (Event){0};
    }
    bool has_news = memcmp(record->counts, record->summarised, sizeof record->counts) != 0;
    if (summarise && has_news && take_turn(notices, record, NOTICE_SUMMARY))
        send_summary(notices, record);
}

void notices_close(Notices *notices)
{
    buffer_release(&notices->user);
    free(notices);
}
