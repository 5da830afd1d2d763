/* Its form is `+ 24 27 |text`, with `-` if there were no jobs, and `+c` for consistent exit codes. */
#include "proxy/dialects/lsf/footer.h"

#include <inttypes.h>
#include <stdio.h>

void lsf_write_footer(const LsfFooter *facts, const JobKeys *unclear, Buffer *footer)
{
    buffer_printf(footer, "%c%s ", facts->any_jobs ? '+' : '-', facts->has_consistent_exit_code ? "c" : "");
    for (size_t i = 0; i < unclear->count; i++)
        buffer_printf(footer, "%" PRIu64 " ", job_number(unclear->items[i]));
    buffer_add_char(footer, '|');
    buffer_add(footer, facts->text);
}

LsfFooter lsf_read_footer(Bytes footer)
{
    LsfFooter read = {.any_jobs = bytes_starts(footer, "+"),
                      .has_consistent_exit_code = bytes_starts(bytes_after(footer, 1), "c")};
    bytes_take_field(&footer, '|', &read.unclear);
    read.text = footer;
    return read;
}

bool lsf_is_unclear(const LsfFooter *footer, JobKey job)
{
    char word[sizeof " 18446744073709551615 "];
    snprintf(word, sizeof word, " %" PRIu64 " ", job_number(job));
    return bytes_has(footer->unclear, word);
}
