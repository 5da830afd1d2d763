#include "proxy/http/routes/wait_report.h"

#include "common/memory.h"

#include <inttypes.h>

void standing_write(const Standing *standing, Buffer *text)
{
    buffer_printf(text, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                  standing->queued, standing->held, standing->running, standing->done, standing->failed,
                  standing->unknown);
}

bool standing_take(Bytes *rest, Standing *standing)
{
    uint64_t *counts[] = {&standing->queued, &standing->held,   &standing->running,
                          &standing->done,   &standing->failed, &standing->unknown};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (!bytes_take_number(rest, counts[i]) ||
            !bytes_take_prefix(rest, i + 1 < COUNT_OF(counts) ? " " : "\n"))
            return false;
    return true;
}
