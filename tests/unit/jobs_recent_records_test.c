#include "common/memory.h"
#include "proxy/cache/fetch/recent_records.h"
#include "tests/unit/jobs_fixture.h"

#include <stdio.h>
#include <unistd.h>

static char *path;
static NumberTable ends;

static void give_path(const Invocation *invocation, Words *paths)
{
    (void)invocation;
    words_add(paths, "/nonexistent");
    words_add(paths, path);
}

static void set_up(void)
{
    jobs_set_up();
    path = formatted("%s/accounting", jobs.directory);
}

static void tear_down(void)
{
    numbers_release(&ends);
    free(path);
    jobs_tear_down();
}

TestSuite(recent_records, .init = set_up, .fini = tear_down);

static void add_records(const char *user, unsigned number, unsigned end_time, unsigned count)
{
    FILE *file = fopen(path, "ae");
    cr_assert(file);
    while (count--)
        fprintf(file, "all.q:node1:staff:%s:name:%u:sge:0:1:1:%u:0:0\n", user, number, end_time);
    fclose(file);
}

static RecordsFound find_since(int64_t since)
{
    AccountingFormat format = {give_path, dialect_named("sge")->accounting_file->read_line};
    return find_recent_records(&format, &(Invocation){.user = "ada"}, since, &ends);
}

static int64_t end_of(uint64_t number)
{
    const uint64_t *end = numbers_find(&ends, (uint64_t)job_plain(number));
    return end ? (int64_t)*end : -1;
}

Test(recent_records, the_users_own_are_found_behind_other_users)
{
    cr_expect_eq(find_since(1000), RECORDS_UNREADABLE);
    add_records("ada", 1, 0, 1);
    add_records("ada", 2, 999, 10000);
    add_records("ada", 3, 0, 1);
    add_records("ada", 4, 1002, 1);
    add_records("ada", 4, 1001, 1);
    add_records("adam", 5, 1003, 5000);
    add_records("ada", 6, 0, 1);
    cr_expect_eq(find_since(1000), RECORDS_ALL);
    cr_expect(ends.count == 3 && end_of(3) == 0 && end_of(4) == 1002 && end_of(6) == 0);
}

Test(recent_records, a_file_too_long_to_read_is_said_to_be)
{
    add_records("ada", 1, 1001, 1);
    FILE *file = fopen(path, "ae");
    cr_assert(file);
    for (int i = 0; i < 65 * 16; i++)
        fprintf(file, "#%65534s\n", "");
    fclose(file);
    add_records("ada", 2, 1002, 1);
    cr_expect_eq(find_since(1000), RECORDS_SOME);
    cr_expect(ends.count == 1 && end_of(2) == 1002);
}
