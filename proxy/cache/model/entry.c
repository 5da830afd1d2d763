#include "proxy/cache/model/entry.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* Output that is not understood seldom mends itself, so it backs off for longer than an outage. */
enum { DOUBTFUL_INTERVALS = 10 };
/* So that a script that asks every few minutes still finds what its query takes. */
#define KEEP_AFTER_SUCCESS (10 * MINUTE)

bool entry_is_failing(const Entry *entry, Moment now)
{
    return now < entry->retry_at;
}

static void back_off(Entry *entry, Verdict verdict, Duration interval, Moment now)
{
    entry->failure = verdict == VERDICT_DOUBTFUL ? VERDICT_DOUBTFUL : VERDICT_FAILED;
    Duration longest = interval * (verdict == VERDICT_DOUBTFUL ? DOUBTFUL_INTERVALS : 1);
    entry->backoff = earlier_of(later_of(2 * entry->backoff, SECOND), longest);
    uint64_t jitter = number_hash((uint64_t)now, entry->id) % (uint64_t)(entry->backoff / 2 + 1);
    entry->retry_at = now + entry->backoff * 3 / 4 + (Duration)jitter;
    entry->keep_until = later_of(entry->keep_until, entry->retry_at + longest);
}

void entry_conclude(Entry *entry, Verdict verdict, Moment began, Duration interval, Moment now)
{
    if (verdict != VERDICT_DATA) {
        back_off(entry, verdict, interval, now);
        return;
    }
    entry->succeeded = began;
    entry->retry_at = 0;
    entry->backoff = 0;
    entry->keep_until = later_of(entry->keep_until, now + KEEP_AFTER_SUCCESS);
}

void entry_note_duration(Entry *entry, Duration took)
{
    memmove(entry->durations + 1, entry->durations, (DURATIONS_KEPT - 1) * sizeof took);
    entry->durations[0] = took;
}

Duration entry_usual_duration(const Entry *entry)
{
    Duration shortest = entry->durations[0];
    for (size_t i = 1; i < DURATIONS_KEPT; i++)
        shortest = earlier_of(shortest, entry->durations[i]);
    return shortest;
}

bool entry_may_cold_start(const Entry *entry, Moment now)
{
    return !entry->cold_start || now - entry->cold_start > HOUR;
}

bool entry_is_idle(const Entry *entry)
{
    return !entry->task && !entry->pins && !entry->waiting.waiters.count;
}

static Entry *entry_at(uint64_t address)
{
    return (Entry *)(uintptr_t)address;
}

static void free_entry(Entry *entry)
{
    if (entry && entry->release)
        entry->release(entry);
    free(entry);
}

Entry *entry_table_find(const EntryTable *entries, uint64_t id)
{
    const uint64_t *address = numbers_find(&entries->by_id, id);
    return address ? entry_at(*address) : NULL;
}

Entry *entry_table_get(EntryTable *entries, uint64_t id, size_t size)
{
    Entry *entry = entry_table_find(entries, id);
    if (entry)
        return entry;
    entry = allocate(size);
    entry->id = id;
    entry->created = clock_now();
    *numbers_put(&entries->by_id, id) = (uintptr_t)entry;
    return entry;
}

void entry_table_forget_idle(EntryTable *entries, Moment now)
{
    NumberTable kept = {0};
    for (size_t i = 0; i < entries->by_id.capacity; i++) {
        Entry *entry = entry_at(entries->by_id.entries[i].value);
        if (entry && (!entry_is_idle(entry) || entry->keep_until > now))
            *numbers_put(&kept, entry->id) = (uintptr_t)entry;
        else
            free_entry(entry);
    }
    numbers_release(&entries->by_id);
    entries->by_id = kept;
}

void entry_table_release(EntryTable *entries)
{
    for (size_t i = 0; i < entries->by_id.capacity; i++)
        free_entry(entry_at(entries->by_id.entries[i].value));
    numbers_release(&entries->by_id);
}
