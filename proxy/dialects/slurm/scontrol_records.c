#include "proxy/dialects/slurm/scontrol_records.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/states.h"

static bool take_numbered(Bytes *rest, const char *name, uint64_t *number)
{
    Bytes after = *rest;
    if (!bytes_take_prefix(&after, name) || !take_job_number(&after, number) || *number > UINT32_MAX ||
        !bytes_take_prefix(&after, " "))
        return false;
    *rest = after;
    return true;
}

/* Returns what follows the ids. */
static Bytes read_ids(JobRecord *record)
{
    Bytes rest = buffer_bytes(&record->text);
    SlurmId *id = &record->id;
    if (!take_numbered(&rest, "JobId=", &record->raw)) {
        record->raw = 0;
        return (Bytes){0};
    }
    uint64_t number = record->raw;
    *id = (SlurmId){.number = number};
    if (take_numbered(&rest, "ArrayJobId=", &number)) {
        bool one_task = take_numbered(&rest, "ArrayTaskId=", &id->index) && id->index <= JOB_MAX_TASK;
        *id = (SlurmId){one_task ? ID_TASK : ID_FOLDED, number, one_task ? id->index : 0};
    } else if (take_numbered(&rest, "HetJobId=", &number) &&
               take_numbered(&rest, "HetJobOffset=", &id->index)) {
        *id = (SlurmId){ID_COMPONENT, number, id->index};
    }
    return rest;
}

static Bytes up_to(Bytes text, const char *end)
{
    return bytes_head(text, bytes_find(text, end));
}

static void read_fields(JobRecord *record, Bytes fields)
{
    enum { NAME, USER, STATE };
    static const char *const LANDMARKS[] = {"JobName=", " UserId=", " JobState=", " Command=", " WorkDir="};
    Bytes values[COUNT_OF(LANDMARKS)];
    for (size_t i = 0; i < COUNT_OF(LANDMARKS); i++) {
        values[i] = bytes_after(fields, bytes_find(fields, LANDMARKS[i]));
        if (!bytes_take_prefix(&values[i], LANDMARKS[i]) || bytes_has(values[i], LANDMARKS[i]) ||
            (i > NAME && values[i].size >= values[i - 1].size))
            return;
    }
    record->sound = true;
    record->user = up_to(values[USER], "(");
    record->ended = slurm_state_is_final(slurm_state_shown(up_to(values[STATE], " ")));
}

bool scontrol_read_record(Reader *reader, bool one_line, JobRecord *record)
{
    const char *closing = one_line ? "\n" : "\n\n";
    *record = (JobRecord){.text = record->text};
    buffer_resize(&record->text, 0);
    for (Bytes line; record->text.size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        if (bytes_starts(line, "JobId=") && bytes_ends(buffer_bytes(&record->text), closing)) {
            reader_unread(reader);
            break;
        }
        buffer_add(&record->text, line);
    }
    Bytes fields = read_ids(record);
    if (record->text.size <= LIMIT_RECORD_BYTES && bytes_ends(fields, closing))
        read_fields(record, fields);
    return record->text.size > 0;
}
