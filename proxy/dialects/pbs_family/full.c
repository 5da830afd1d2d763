/*
 * qstat -f: `Job Id: ID`, a line for each attribute, an empty line. Values are printed with their newlines,
 * so anybody's job can hold such lines. But qstat breaks a value with a newline and a tab before its 80th
 * character, and a real record opens with more than that in attributes that precede all free text. So a
 * value cannot imitate a whole opening, and a `Job Id:` line without one is part of the record before it.
 */
#include "common/limits.h"
#include "proxy/dialects/pbs_family/records.h"

#include <stdio.h>

#define FIRST_LINE "Job Id: "
enum { LONGEST_UNBROKEN_VALUE = 80 };

typedef struct {
    RecordSink *sink;
    Buffer record;
    JobKeys imitated;
    Buffer candidate; /* from the latest `Job Id:` line that followed an empty one */
} Full;

Bytes full_value(Bytes record, const char *name)
{
    char opening[64];
    snprintf(opening, sizeof opening, "\n    %s = ", name);
    return text_between(record, opening, "\n");
}

static bool is_opening_attribute(Bytes line)
{
    static const char *const starts[] = {"    Job_Name = ",
                                         "    Job_Owner = ",
                                         "    resources_used.",
                                         "    job_state = ",
                                         "    queue = ",
                                         "    server = ",
                                         NULL};
    for (const char *const *start = starts; *start; start++)
        if (bytes_starts(line, *start))
            return true;
    return false;
}

/* As qstat counts: not its commas, nor the `^` before a control character. */
static size_t counted_size(Bytes line)
{
    size_t size = 0;
    for (size_t i = 0; i < line.size; i++)
        size += line.data[i] != ',' && line.data[i] != '^';
    return size;
}

static bool has_real_opening(Bytes text)
{
    Bytes line = {0};
    bytes_take_line(&text, &line);
    if (!bytes_starts(text, "    Job_Name = "))
        return false;
    size_t size = counted_size(line);
    while (size <= LONGEST_UNBROKEN_VALUE && bytes_take_line(&text, &line) && is_opening_attribute(line))
        size += counted_size(line);
    return size > LONGEST_UNBROKEN_VALUE;
}

static bool emit_full(Full *full)
{
    Bytes text = buffer_bytes(&full->record);
    bool is_good =
        bytes_ends(text, "\n\n") &&
        emit_record(full->sink, text_between(text, FIRST_LINE, "\n"), full_value(text, "Job_Owner"),
                    full_value(text, "job_state"), (Record){.bytes = text, .imitated = full->imitated});
    full->imitated.count = 0;
    buffer_resize(&full->record, 0);
    return is_good;
}

/* Makes the candidate the next record, or the rest of the present one. */
static bool settle_candidate(Full *full)
{
    Bytes text = buffer_bytes(&full->candidate);
    if (has_real_opening(text)) {
        if (full->record.size && !emit_full(full))
            return false;
    } else if (full->record.size) {
        JobKey key = pbs_parse_id(text_between(text, FIRST_LINE, "\n"));
        if (key != JOB_NONE)
            keys_add(&full->imitated, key);
    } else {
        return false;
    }
    buffer_add(&full->record, text);
    buffer_resize(&full->candidate, 0);
    return true;
}

static bool add_line(Full *full, Bytes line)
{
    bool is_first_line = line.data[0] == 'J' && bytes_starts(line, FIRST_LINE);
    if (!full->candidate.size && !is_first_line)
        return take_notice(full->sink, line);
    if (is_first_line && bytes_ends(buffer_bytes(&full->candidate), "\n\n") && !settle_candidate(full))
        return false;
    buffer_add(&full->candidate, line);
    return full->candidate.size <= LIMIT_RECORD_BYTES && full->record.size <= LIMIT_RECORD_BYTES;
}

bool read_full_records(Reader *reader, RecordSink *sink)
{
    Full full = {.sink = sink};
    bool is_good = true;
    for (Bytes line; is_good && reader_line(reader, &line);)
        is_good = add_line(&full, line);
    if (is_good && full.candidate.size)
        is_good = settle_candidate(&full) && emit_full(&full);
    buffer_release(&full.record);
    buffer_release(&full.candidate);
    keys_release(&full.imitated);
    return is_good;
}
