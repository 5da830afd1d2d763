#include "proxy/site/census.h"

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

/* The owner is who the record speaks for, so a directory under another's name is passed over. */
static bool is_own_directory(int directory, const char *name, uid_t *owner)
{
    struct stat found;
    char expected[32];
    if (fstat(directory, &found) != 0)
        return false;
    *owner = found.st_uid;
    snprintf(expected, sizeof expected, "qshield-%u", (unsigned)found.st_uid);
    return strcmp(name, expected) == 0;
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

static void add_user(Census *census, int parent, const char *name)
{
    int directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return;
    UserUsage user = {0};
    if (is_own_directory(directory, name, &user.uid) && read_record(directory, user.uid, &user.record)) {
        census->users = make_room(census->users, census->count, &census->capacity, sizeof user);
        census->users[census->count++] = user;
    }
    close(directory);
}

static void add_users_under(Census *census, const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (bytes_starts(bytes_of(entry->d_name), "qshield-"))
            add_user(census, dirfd(listing), entry->d_name);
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
    uint64_t a = ((const UserUsage *)left)->record.counts[USAGE_REAL_COMMANDS];
    uint64_t b = ((const UserUsage *)right)->record.counts[USAGE_REAL_COMMANDS];
    return a != b ? (a < b) - (a > b) : by_uid(left, right);
}

static void merge_repeats(Census *census)
{
    qsort(census->users, census->count, sizeof *census->users, by_uid);
    size_t kept = 1;
    for (size_t i = 1; i < census->count; i++)
        if (census->users[i].uid == census->users[kept - 1].uid)
            usage_record_add(&census->users[kept - 1].record, &census->users[i].record);
        else
            census->users[kept++] = census->users[i];
    census->count = kept;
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

Census census_take(const char *const *parents)
{
    Census census = {0};
    for (; *parents; parents++)
        add_users_under(&census, *parents);
    if (!census.users)
        return census;
    merge_repeats(&census);
    qsort(census.users, census.count, sizeof *census.users, heaviest_first);
    for (size_t i = 0; i < census.count; i++)
        census.users[i].name = name_of(census.users[i].uid);
    return census;
}

void census_release(Census *census)
{
    for (size_t i = 0; i < census->count; i++)
        free(census->users[i].name);
    free(census->users);
    *census = (Census){0};
}
