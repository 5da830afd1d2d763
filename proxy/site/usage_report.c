#include "proxy/site/usage_report.h"

#include "common/log.h"
#include "common/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The owner is who the record speaks for, so a directory under another's name is passed over. A
 * user whose name was taken has a spare one, with a suffix. */
static bool is_own_directory(int directory, const char *name, uid_t *owner)
{
    struct stat found;
    char expected[32];
    if (fstat(directory, &found) != 0)
        return false;
    *owner = found.st_uid;
    snprintf(expected, sizeof expected, "qshield-%u", (unsigned)found.st_uid);
    Bytes suffix = bytes_of(name);
    return bytes_take_prefix(&suffix, expected) && (!suffix.size || bytes_starts(suffix, "."));
}

static bool is_own_file(const struct stat *file, uid_t owner)
{
    return S_ISREG(file->st_mode) && file->st_uid == owner;
}

/* It follows no link, takes no lock, waits for no pipe and reads a fixed size. */
static bool read_record(int directory, uid_t owner, UsageRecord *record)
{
    struct stat file;
    if (fstatat(directory, USAGE_FILE, &file, AT_SYMLINK_NOFOLLOW) != 0 || !is_own_file(&file, owner))
        return false;
    int fd = openat(directory, USAGE_FILE, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = fstat(fd, &file) == 0 && is_own_file(&file, owner) && usage_record_read(fd, record);
    close(fd);
    return whole;
}

static void add_user(UsageReport *report, int parent, const char *name)
{
    int directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return;
    UserUsage user = {0};
    if (is_own_directory(directory, name, &user.uid) && read_record(directory, user.uid, &user.record)) {
        report->users = make_room(report->users, report->count, &report->capacity, sizeof user);
        report->users[report->count++] = user;
    }
    close(directory);
}

static void add_users_under(UsageReport *report, const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (bytes_starts(bytes_of(entry->d_name), "qshield-"))
            add_user(report, dirfd(listing), entry->d_name);
    closedir(listing);
}

static int by_uid(const void *left, const void *right)
{
    const UserUsage *a = left;
    const UserUsage *b = right;
    return (a->uid > b->uid) - (a->uid < b->uid);
}

static int heaviest_first(const void *left, const void *right)
{
    const uint64_t *a = ((const UserUsage *)left)->record.counts;
    const uint64_t *b = ((const UserUsage *)right)->record.counts;
    UsageCounter by = a[USAGE_REAL_COMMANDS] != b[USAGE_REAL_COMMANDS] ? USAGE_REAL_COMMANDS : USAGE_WAITED;
    return a[by] != b[by] ? (a[by] < b[by]) - (a[by] > b[by]) : by_uid(left, right);
}

static void merge_repeats(UsageReport *report)
{
    qsort(report->users, report->count, sizeof *report->users, by_uid);
    size_t kept = 1;
    for (size_t i = 1; i < report->count; i++)
        if (report->users[i].uid == report->users[kept - 1].uid)
            usage_record_add(&report->users[kept - 1].record, &report->users[i].record);
        else
            report->users[kept++] = report->users[i];
    report->count = kept;
}

static char *name_of(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    Buffer name = {0};
    if (account && account->pw_name[0])
        add_printable(&name, bytes_of(account->pw_name));
    else
        buffer_printf(&name, "%u", (unsigned)uid);
    return name.data;
}

UsageReport usage_report_read(const char *const *parents)
{
    UsageReport report = {0};
    for (; *parents; parents++)
        add_users_under(&report, *parents);
    if (!report.users)
        return report;
    merge_repeats(&report);
    qsort(report.users, report.count, sizeof *report.users, heaviest_first);
    for (size_t i = 0; i < report.count; i++)
        report.users[i].name = name_of(report.users[i].uid);
    return report;
}

void usage_report_release(UsageReport *report)
{
    for (size_t i = 0; i < report->count; i++)
        free(report->users[i].name);
    free(report->users);
    *report = (UsageReport){0};
}
