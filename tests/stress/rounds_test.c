/* Memory, descriptors and the store stay flat. By default, for as many rounds as an hour has. */
#include "tests/stress/scenario.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

TestSuite(rounds, .init = scenario_prepare, .fini = session_end);

typedef struct {
    int64_t memory_kib;
    int64_t descriptors;
    int64_t store_kib;
} Footprint;

static int64_t kib_of_files(const char *pattern)
{
    glob_t files = {0};
    glob(session_path(pattern), GLOB_NOSORT, NULL, &files);
    int64_t kib = 0;
    struct stat file;
    for (size_t i = 0; i < files.gl_pathc; i++)
        kib += stat(files.gl_pathv[i], &file) == 0 ? file.st_size / 1024 : 0;
    globfree(&files);
    return kib;
}

/* The least of each, as queries under way add to them for a moment. */
static Footprint footprint_over(pid_t pid, size_t rounds)
{
    Footprint least = {INT64_MAX, INT64_MAX, INT64_MAX};
    for (size_t sample = 0; sample < 4 * rounds; sample++) {
        clock_sleep(SECOND / 4);
        least.store_kib = earlier_of(least.store_kib, kib_of_files("run/*") + kib_of_files("run/answers/*"));
        least.memory_kib = earlier_of(least.memory_kib, memory_kib(pid, "VmRSS:"));
        least.descriptors = earlier_of(least.descriptors, open_descriptors(pid));
    }
    return least;
}

Test(rounds, leave_the_footprint_flat)
{
    size_t sixth = (number_from_environment("STRESS_ROUNDS", 120) + 5) / 6;
    scenario.allowances.ends_are_final = true;
    scenario_begin();
    pid_t pid = running_proxy();
    Footprint parts[6];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = footprint_over(pid, sixth);
        fprintf(stderr, "rounds %zu to %zu: %d KiB resident, %d descriptors, %d KiB of files\n",
                i * sixth + 1, (i + 1) * sixth, (int)parts[i].memory_kib, (int)parts[i].descriptors,
                (int)parts[i].store_kib);
    }
    /* SQLite's page cache and write-ahead log fill up to a fixed size first. */
    cr_expect_leq(parts[5].memory_kib, parts[2].memory_kib + 2048);
    cr_expect_leq(parts[5].store_kib, parts[2].store_kib + 4096);
    cr_expect_leq(parts[5].descriptors, parts[2].descriptors + 8);
    scenario_judge();
}
