/* The index of the accounting file finds a job's lines, whatever happens to the file. */
#include "common/files.h"
#include "common/limits.h"
#include "proxy/cache/state/accounting_file.h"
#include "tests/support/random.h"
#include "tests/unit/cache_fixture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ACCOUNTING "default/common/accounting"
#define LINE(name, number) "q:host:staff:ada:" name ":" number ":sge:0:1:2:3:0:0\n"

static AccountingFile *accounting;
static Buffer copied;
static atomic_bool cancelled;

static void set_up(void)
{
    cache_set_up();
    must_run(ARGV("mkdir", "-p", "default/common"));
    request_for(ARGV("qacct", "-j", "1"));
    accounting = accounting_file_open();
}

static void tear_down(void)
{
    buffer_release(&copied);
    accounting_file_close(accounting);
    cache_tear_down();
}

TestSuite(accounting_file, .init = set_up, .fini = tear_down);

static AccountingFinding look_for(uint64_t number)
{
    int output = memfd_create("lines", MFD_CLOEXEC);
    AccountingFinding finding = accounting_file_copy_lines(
        accounting, fixture.request, &(JobKeys){&(JobKey){job_plain(number)}, 1, 0}, &cancelled, output);
    buffer_resize(&copied, 0);
    cr_assert(read_all(output, MIB, &copied) && close(output) == 0);
    return finding;
}

static Bytes lines_of(uint64_t number)
{
    AccountingFinding finding = look_for(number);
    cr_expect_eq(finding, copied.size ? ACCOUNTING_HAS_LINES : ACCOUNTING_HAS_NONE);
    return buffer_bytes(&copied);
}

Test(accounting_file, a_missing_file_proves_nothing)
{
    cr_expect_eq(look_for(7), ACCOUNTING_UNREADABLE);
}

Test(accounting_file, a_line_counts_once_it_is_whole)
{
    write_to_file(ACCOUNTING, 0, "# 7\n" LINE("a", "7") LINE("7", "8") "q:host:staff:ada:b:7:sge:0:1:2:3");
    expect_bytes(lines_of(7), LINE("a", "7"));
    write_to_file(ACCOUNTING, O_APPEND, ":0:0\n");
    expect_bytes(lines_of(7), LINE("a", "7") LINE("b", "7"));
}

Test(accounting_file, a_rotated_or_rewritten_file_is_read_anew)
{
    write_to_file(ACCOUNTING, 0, LINE("a", "7"));
    expect_bytes(lines_of(7), LINE("a", "7"));
    cr_assert_eq(rename(ACCOUNTING, ACCOUNTING ".0"), 0);
    write_to_file(ACCOUNTING, 0, LINE("b", "8"));
    expect_bytes(lines_of(7), "");
    expect_bytes(lines_of(8), LINE("b", "8"));
    write_to_file(ACCOUNTING, O_TRUNC, LINE("c", "9") LINE("d", "8"));
    expect_bytes(lines_of(9), LINE("c", "9"));
    expect_bytes(lines_of(8), LINE("d", "8"));
}

Test(accounting_file, the_index_finds_what_a_full_read_would)
{
    enum { LINES = 30000, SOUGHT = 50, SPACING = LINES / SOUGHT };
    Random random = {1};
    Buffer file = {0};
    Buffer expected[SOUGHT] = {0};
    for (int line = 0; line < LINES; line++) {
        uint64_t number = 1 + random_below(&random, LINES);
        size_t start = file.size;
        buffer_printf(&file, LINE("line%d", "%" PRIu64), line, number);
        if (number % SPACING == 1)
            buffer_add(&expected[number / SPACING], bytes_after(buffer_bytes(&file), start));
    }
    write_to_file(ACCOUNTING, 0, buffer_text(&file));
    for (size_t i = 0; i < SOUGHT; i++) {
        expect_bytes(lines_of(i * SPACING + 1), buffer_text(&expected[i]));
        buffer_release(&expected[i]);
    }
    buffer_release(&file);
}
