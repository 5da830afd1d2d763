/* The disk, the files and the clock misbehave. */
#include "common/files.h"
#include "common/limits.h"
#include "tests/stress/scenario.h"
#include "tests/support/logged.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(machine, .init = scenario_prepare, .fini = session_end);

/* In a mount namespace of this test's own, so the real disk is never filled. */
static bool mount_small_disk(const char *folder)
{
    return mkdir(folder, 0700) == 0 && unshare(CLONE_NEWNS) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("tmpfs", folder, "tmpfs", 0, "size=8m,mode=0700") == 0;
}

/* Keeps taking whatever space comes free. */
static void keep_full(const char *ballast, Duration duration)
{
    static const char BLOCK[4 * KIB];
    int fd = open(ballast, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert_geq(fd, 0);
    for (Moment until = clock_now() + duration; clock_now() < until;)
        if (!write_all(fd, (Bytes){BLOCK, sizeof BLOCK}))
            clock_sleep(MILLISECOND);
    close(fd);
}

Test(machine, full_disk)
{
    if (!mount_small_disk(session.runtime))
        cr_skip_test("mounting a small file system needs root");
    const char *ballast = session_path("run/ballast");
    scenario_begin();
    do {
        keep_full(ballast, SECOND);
        if (random_one_in(&scenario.random, 2))
            proxy_kill();
        keep_full(ballast, SECOND);
        unlink(ballast);
        pause_up_to(2 * SECOND);
    } while (scenario_goes_on());
    scenario_judge();
    umount2(session.runtime, MNT_DETACH);
}

Test(machine, runtime_directory_deleted)
{
    scenario_begin();
    do {
        Ran ran = process_run((Launch){.argv = ARGV("rm", "-rf", session.runtime)});
        ran_release(&ran);
        /* The old proxy may go on spending the old budget for a moment. */
        scenario.lost_budgets += 2;
        pause_up_to(2 * SECOND);
    } while (scenario_goes_on());
    scenario_judge();
}

/* Cleaners go by age, file by file. */
Test(machine, runtime_files_deleted)
{
    static const char *const FILES[] = {"run/marks",     "run/proxy.sock",   "run/proxy.lock",
                                        "run/cache.db",  "run/cache.db-wal", "run/answers",
                                        "run/proxy.log", "run/budget"};
    scenario_begin();
    for (size_t i = 0; i < COUNT_OF(FILES) || scenario_goes_on(); i++) {
        Ran ran = process_run((Launch){.argv = ARGV("rm", "-rf", session_path(FILES[i % COUNT_OF(FILES)]))});
        ran_release(&ran);
        scenario.lost_budgets += i % COUNT_OF(FILES) == COUNT_OF(FILES) - 1 ? 2 : 0;
        pause_up_to(SECOND);
    }
    scenario_judge();
}

Test(machine, store_truncated)
{
    static const char *const FILES[] = {"run/cache.db", "run/cache.db-wal", "run/marks"};
    scenario_begin();
    for (size_t i = 0; i < COUNT_OF(FILES) || scenario_goes_on(); i++) {
        const char *path = session_path(FILES[i % COUNT_OF(FILES)]);
        struct stat file;
        if (stat(path, &file) == 0 && file.st_size > 0 &&
            truncate(path, (off_t)random_below(&scenario.random, (uint64_t)file.st_size)) == 0 &&
            random_one_in(&scenario.random, 3))
            proxy_kill();
        pause_up_to(SECOND);
    }
    scenario_judge();
}

/* By turns as a new file, and as logrotate's copytruncate does it. */
Test(machine, accounting_file_rotated)
{
    const char *path = session_path("cluster/default/common/accounting");
    scenario_begin();
    for (size_t turn = 0; turn < 2 || scenario_goes_on(); turn++) {
        pause_up_to(3 * SECOND);
        Moment from = clock_now();
        write_text(session_path("fresh"), "# Version: 8.1.9\n");
        cr_assert_eq(turn % 2 ? truncate(path, 0) : rename(session_path("fresh"), path), 0);
        spans_add(&scenario.allowances.rotations, from);
    }
    pause_up_to(2 * SECOND);
    scenario_judge();
}

Test(machine, wall_clock_stepped)
{
    static const char *const STEPS[] = {"86400", "-86400", "-315360000", "315360000", "0"};
    session_set(formatted("LD_PRELOAD=%s/stepped-clock.so", own_folder()));
    session_set(formatted("STEPPED_CLOCK=%s", session_path("step")));
    scenario.allowances.ends_are_final = true;
    scenario_begin();
    cr_expect(file_has(formatted("/proc/%d/maps", (int)running_proxy()), "stepped-clock.so"));
    for (size_t i = 0; i < COUNT_OF(STEPS) || scenario_goes_on(); i++) {
        cr_assert_eq(symlink(STEPS[i % COUNT_OF(STEPS)], session_path("next")), 0);
        cr_assert_eq(rename(session_path("next"), session_path("step")), 0);
        pause_up_to(1500 * MILLISECOND);
    }
    scenario_judge();
}
