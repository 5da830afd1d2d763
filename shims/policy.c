#include "shims/policy.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/site_file.h"
#include "common/version.h"
#include "shims/spawn.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* For what no file's time shows, such as a new member of a group. */
#define KEEP_POLICY (10 * MINUTE)

typedef struct {
    uint64_t site_stamp;
    uint64_t own_stamp;
    Moment found;
    Policy policy;
    uint64_t checksum;
} Memo;

/* 0 if there is no such file. */
static uint64_t stamp_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return 0;
    const int64_t facts[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
    return bytes_hash((Bytes){(const char *)facts, sizeof facts}, 0) | 1;
}

static uint64_t stamp_of_own_file(void)
{
    bool is_borrowed = environment_is_borrowed();
    const char *folder = is_borrowed ? NULL : getenv("XDG_CONFIG_HOME");
    const char *home = is_borrowed ? NULL : getenv("HOME");
    char path[PATH_MAX];
    if (folder && folder[0] == '/')
        snprintf(path, sizeof path, "%s/qshield/config", folder);
    else
        snprintf(path, sizeof path, "%s/.config/qshield/config", home ? home : "/root");
    return stamp_of(path);
}

static uint64_t checksum_of(const Memo *memo)
{
    return bytes_hash((Bytes){(const char *)memo, offsetof(Memo, checksum)}, 0);
}

/* Each environment that could give another result has its own file. */
static int open_memo(void)
{
    static const char *const VARIABLES[] = {"HOME",          "XDG_CONFIG_HOME",    "SUDO_UID",
                                            "QSHIELD_CACHE", "QSHIELD_SHARED_DIR", ROOT_ASKS_VARIABLE};
    uint64_t key = bytes_hash(bytes_of(QSHIELD_VERSION), 0);
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        key = bytes_hash(bytes_of(getenv(VARIABLES[i])), number_hash(i, key));
    char name[32];
    snprintf(name, sizeof name, RUNTIME_POLICY "%016" PRIx64, key);
    Runtime runtime;
    int fd = runtime_open(&runtime) == DIRECTORY_PRIVATE ? runtime_file_open(runtime.fd, name, O_RDWR) : -1;
    runtime_close(&runtime);
    return fd;
}

static bool recall(int fd, uint64_t site_stamp, Look look, Memo *memo)
{
    if (fd < 0 || pread(fd, memo, sizeof *memo, 0) != sizeof *memo || memo->checksum != checksum_of(memo))
        return false;
    Duration age = clock_now() - memo->found;
    if (age < 0 || age > KEEP_POLICY || memo->site_stamp != site_stamp)
        return false;
    return (look == LOOK_QUICKLY && memo->policy.caching == POLICY_CACHED && geteuid() != 0) ||
           memo->own_stamp == stamp_of_own_file();
}

static Policy built_in_policy(void)
{
    return (Policy){.caching = geteuid() != 0 || getenv(ROOT_ASKS_VARIABLE) ? POLICY_CACHED : POLICY_EXEMPT};
}

/* The stamps are taken first, so that an edit meanwhile voids the memo. */
static void find_anew(int fd, uint64_t site_stamp, Memo *memo)
{
    *memo = (Memo){site_stamp, stamp_of_own_file(), clock_now(), built_in_policy(), 0};
    Buffer output = {0};
    Helper helper = helper_start((const char *const[]){"qshield", "pass", PASS_POLICY, NULL}, false);
    helper_finish(&helper, &output);
    if (output.size == sizeof memo->policy) {
        memcpy(&memo->policy, output.data, output.size);
        memo->checksum = checksum_of(memo);
        runtime_file_write(fd, (Bytes){(const char *)memo, sizeof *memo}, 0);
    }
    buffer_release(&output);
}

/* Root asks in its own file too, and leaves no directory behind until it does. */
static bool nothing_is_set(Look look, uint64_t site_stamp)
{
    if (look == LOOK_FULLY || site_stamp)
        return false;
    if (geteuid() != 0)
        return !getenv("QSHIELD_CACHE");
    return (!getenv("QSHIELD_CACHE") || environment_is_borrowed()) && !stamp_of_own_file();
}

Policy policy_find(Look look)
{
    uint64_t site_stamp = stamp_of(SITE_FILE);
    if (nothing_is_set(look, site_stamp))
        return built_in_policy();
    Memo memo;
    int fd = open_memo();
    if (!recall(fd, site_stamp, look, &memo))
        find_anew(fd, site_stamp, &memo);
    if (fd >= 0)
        close(fd);
    return memo.policy;
}
