#include "tests/bench/workers.h"

#include "common/memory.h"
#include "tests/bench/report.h"
#include "tests/bench/sessions.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void side_by_side(size_t count, void (*work)(size_t index, void *context), void *context)
{
    pid_t *children = allocate((count + 1) * sizeof *children);
    for (size_t i = 0; i < count; i++) {
        children[i] = fork();
        require(children[i] >= 0, "cannot start a worker: %m");
        if (children[i] == 0) {
            disown_sessions();
            work(i, context);
            exit(EXIT_SUCCESS);
        }
    }
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        int status = -1;
        failures += TEMP_FAILURE_RETRY(waitpid(children[i], &status, 0)) < 0 || status != 0;
    }
    free(children);
    require(!failures, "%zu of %zu workers failed", failures, count);
}

void *allocate_shared(size_t size)
{
    void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "cannot map %zu bytes: %m", size);
    return memory;
}

bool has_other_users(void)
{
    uid_t actual = 0;
    uid_t effective = 0;
    uid_t saved = 0;
    return getresuid(&actual, &effective, &saved) == 0 && saved == 0;
}

void act_as(const char *user)
{
    if (!has_other_users())
        return;
    const struct passwd *account = getpwnam(user);
    require(account && setresuid(0, 0, 0) == 0 && setgroups(1, &account->pw_gid) == 0 &&
                setgid(account->pw_gid) == 0 && setresuid(account->pw_uid, account->pw_uid, 0) == 0,
            "cannot act as %s: %m", user);
    setenv("USER", user, 1);
    setenv("LOGNAME", user, 1);
}
