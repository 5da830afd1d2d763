#include "proxy/usage/usage_record.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define RECORD_FORMAT UINT64_C(0x3230657375687371)

/* Sums stop where JSON's and Prometheus's numbers stop being exact. */
static uint64_t capped_sum(uint64_t a, uint64_t b)
{
    const uint64_t most = UINT64_C(1) << 53;
    return a >= most || b >= most - a ? most : a + b;
}

/* Space-Saving: a new name takes over the rarest slot and its count, so a frequent name is never lost. */
void tally_add(Tally *tally, const char *name, uint64_t count)
{
    char clean[TALLY_NAME_SIZE] = {0};
    for (size_t i = 0; name && i + 1 < sizeof clean && name[i]; i++)
        clean[i] = (char)(isalnum((unsigned char)name[i]) || strchr("+-._:", name[i]) ? name[i] : '?');
    if (!clean[0] || !count)
        return;
    size_t chosen = 0;
    for (size_t i = 0; i < TALLY_SLOTS; i++) {
        if (memcmp(tally->slots[i].name, clean, sizeof clean) == 0) {
            chosen = i;
            break;
        }
        if (tally->slots[i].count < tally->slots[chosen].count)
            chosen = i;
    }
    memcpy(tally->slots[chosen].name, clean, sizeof clean);
    tally->slots[chosen].count = capped_sum(tally->slots[chosen].count, count);
}

const char *tally_top(const Tally *tally)
{
    size_t top = 0;
    for (size_t i = 1; i < TALLY_SLOTS; i++)
        if (tally->slots[i].count > tally->slots[top].count)
            top = i;
    return tally->slots[top].name;
}

void usage_record_add(UsageRecord *record, const UsageRecord *more)
{
    for (size_t i = 0; i < USAGE_COUNTERS; i++)
        record->counts[i] = capped_sum(record->counts[i], more->counts[i]);
    for (size_t i = 0; i < TALLY_SLOTS; i++) {
        tally_add(&record->commands, more->commands.slots[i].name, more->commands.slots[i].count);
        tally_add(&record->programs, more->programs.slots[i].name, more->programs.slots[i].count);
    }
}

bool usage_record_read(int fd, UsageRecord *record)
{
    UsageRecord stored = {0};
    *record = stored;
    if (pread(fd, &stored, sizeof stored, 0) != (ssize_t)sizeof stored || stored.format != RECORD_FORMAT)
        return false;
    usage_record_add(record, &stored);
    memcpy(record->noticed, stored.noticed, sizeof stored.noticed);
    memcpy(record->summarised, stored.summarised, sizeof stored.summarised);
    return true;
}

bool usage_record_write(int fd, UsageRecord *record)
{
    record->format = RECORD_FORMAT;
    return pwrite(fd, record, sizeof *record, 0) == (ssize_t)sizeof *record;
}
