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
/* The helper reads a file in a home that may hang. Meanwhile the last result stands. */
#define HELPER_PATIENCE (5 * SECOND)
#define KEEP_WHILE_HUNG MINUTE

typedef struct {
    uint64_t site_stamp;
    Moment good_until;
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

uint64_t stamp_of_own_file(void)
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

static Policy built_in_policy(void)
{
    return (Policy){.caching = geteuid() != 0 || getenv(ROOT_ASKS_VARIABLE) ? POLICY_CACHED : POLICY_EXEMPT};
}

static Memo read_memo(int fd)
{
    Memo memo;
    if (fd < 0 || pread(fd, &memo, sizeof memo, 0) != sizeof memo || memo.checksum != checksum_of(&memo))
        memo = (Memo){.policy = built_in_policy()};
    return memo;
}

static bool is_current(const Memo *memo, uint64_t site_stamp, Look look)
{
    Duration left = memo->good_until - clock_now();
    if (left < 0 || left > KEEP_POLICY || memo->site_stamp != site_stamp)
        return false;
    return (look == LOOK_QUICKLY && memo->policy.caching != POLICY_UNCACHED && geteuid() != 0) ||
           memo->policy.own_stamp == stamp_of_own_file();
}

/* Returns how long the result holds: 0 if qshield failed, and so may work the next time. */
static Duration ask_helper(Policy *policy)
{
    Helper helper = helper_start((const char *const[]){"qshield", "pass", PASS_POLICY, NULL}, false);
    if (!helper_answers_within(&helper, HELPER_PATIENCE))
        return KEEP_WHILE_HUNG;
    Buffer output = {0};
    helper_finish(&helper, &output);
    bool is_whole = output.size == sizeof *policy;
    if (is_whole)
        memcpy(policy, output.data, sizeof *policy);
    buffer_release(&output);
    return is_whole ? KEEP_POLICY : 0;
}

/* Both stamps are taken before their files are read, so that an edit meanwhile voids the memo. */
static void renew(int fd, uint64_t site_stamp, Memo *memo)
{
    Duration holds_for = ask_helper(&memo->policy);
    memo->site_stamp = site_stamp;
    memo->good_until = clock_now() + holds_for;
    memo->checksum = checksum_of(memo);
    if (holds_for)
        runtime_file_write(fd, (Bytes){(const char *)memo, sizeof *memo}, 0);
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
    int fd = open_memo();
    Memo memo = read_memo(fd);
    if (!is_current(&memo, site_stamp, look))
        renew(fd, site_stamp, &memo);
    if (fd >= 0)
        close(fd);
    return memo.policy;
}
