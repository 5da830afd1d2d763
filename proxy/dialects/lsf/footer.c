/* Its form is `+ 24 27 |text`, with `-` if there were no jobs. */
#include "proxy/dialects/lsf/footer.h"

#include <inttypes.h>
#include <stdio.h>

void lsf_write_footer(Buffer *footer, bool any_jobs, const JobKeys *unclear, Bytes text)
{
    buffer_add_text(footer, any_jobs ? "+ " : "- ");
    for (size_t i = 0; i < unclear->count; i++)
        buffer_printf(footer, "%" PRIu64 " ", job_number(unclear->items[i]));
    buffer_add_char(footer, '|');
    buffer_add(footer, text);
}

LsfFooter lsf_read_footer(Bytes footer)
{
    LsfFooter read = {.any_jobs = bytes_starts(footer, "+")};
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
