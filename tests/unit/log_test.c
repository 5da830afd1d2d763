#include "common/files.h"
#include "common/log.h"
#include "common/memory.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(log, stays_bounded_and_keeps_each_entry_on_one_line)
{
    char folder[] = "/tmp/qshield-test.XXXXXX";
    cr_assert(mkdtemp(folder));
    char *paths[] = {formatted("%s/log", folder), formatted("%s/log.1", folder)};
    log_open(paths[0], false);
    for (int i = 0; i < 4 * LOG_FILE_BYTES / LOG_LINE_BYTES; i++)
        log_line("%*s", 2 * LOG_LINE_BYTES, "");
    log_line("job %s", "a\nb\x1b");
    log_close();
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Buffer content = {0};
        cr_expect(read_file(paths[i], LOG_FILE_BYTES, &content), "%s is missing or too large", paths[i]);
        cr_expect_eq(bytes_ends(buffer_bytes(&content), "Z job a\\x0ab\\x1b\n"), i == 0);
        buffer_release(&content);
        free(paths[i]);
    }
    must_run(ARGV("rm", "-rf", folder));
}
