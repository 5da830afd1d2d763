#include "proxy/dialects/slurm/json_jobs.h"

#include "common/limits.h"
#include "proxy/dialects/slurm/verdict.h"

/* The starts of lines: of a job's members, of theirs, and of those of its steps. */
#define IN_JOB "\n      \""
#define IN_MEMBER "\n        \""
#define IN_STEP "\n          \""

/* All that follows `key`; empty if it is not there. */
static Bytes after(Bytes text, const char *key)
{
    Bytes rest = bytes_after(text, bytes_find(text, key));
    bytes_take_prefix(&rest, key);
    return rest;
}

static Bytes up_to(Bytes text, const char *end)
{
    return bytes_head(text, bytes_find(text, end));
}

/* A plain number, or an object with "set" and "number". */
static bool read_number(Bytes value, uint64_t *number)
{
    if (bytes_starts(value, "{")) {
        value = up_to(value, "}");
        if (!bytes_has(value, "\"set\": true"))
            return false;
        value = after(value, "\"number\": ");
    }
    return bytes_take_number(&value, number) && *number <= UINT32_MAX;
}

/* The controller's records have `flat` members, and accounting's the `inner` ones of an `outer` object. */
static bool read_member(Bytes text, const char *flat, const char *outer, const char *inner, uint64_t *number)
{
    return read_number(after(text, flat), number) ||
           read_number(after(up_to(after(text, outer), "\n      }"), inner), number);
}

static bool read_ids(JsonJobs *jobs, Bytes text)
{
    static const char ARRAY[] = IN_JOB "array\": ";
    static const char HET[] = IN_JOB "het\": ";
    SlurmId *id = &jobs->id;
    *id = (SlurmId){0};
    if (!read_number(after(text, IN_JOB "job_id\": "), &jobs->raw) || !jobs->raw)
        return false;
    if (read_member(text, IN_JOB "array_job_id\": ", ARRAY, IN_MEMBER "job_id\": ", &id->number) &&
        id->number) {
        bool one = read_member(text, IN_JOB "array_task_id\": ", ARRAY, IN_MEMBER "task_id\": ", &id->index);
        id->form = one && id->index <= JOB_MAX_TASK ? ID_TASK : ID_FOLDED;
    } else if (read_member(text, IN_JOB "het_job_id\": ", HET, IN_MEMBER "job_id\": ", &id->number) &&
               id->number && id->number <= jobs->raw) {
        *id = (SlurmId){ID_COMPONENT, id->number, jobs->raw - id->number};
    } else {
        *id = (SlurmId){.number = jobs->raw};
    }
    return true;
}

/* A list of the base state and its flags. */
static bool read_state(JsonJobs *jobs, Bytes text)
{
    Bytes list = after(text, IN_JOB "job_state\": [");
    if (!list.size)
        list = after(after(text, IN_JOB "state\": {"), IN_MEMBER "current\": [");
    list = up_to(list, "]");
    const SlurmState *base = slurm_state_shown(up_to(after(list, "\""), "\""));
    bool completing = bytes_has(list, "\"COMPLETING\"");
    jobs->ended = slurm_state_is_final(base) && !completing && !bytes_has(list, "\"STAGE_OUT\"");
    jobs->state = completing ? slurm_state_shown(bytes_of("COMPLETING")) : bytes_has(list, ",") ? NULL : base;
    return list.size > 0;
}

/* A step that still runs, or one that was killed and has no CPU time yet. */
static bool has_unreported_step(Bytes text)
{
    static const char NO_TIME[] = "\n              \"seconds\": 0,\n              \"microseconds\": 0\n";
    Bytes steps = up_to(after(text, IN_JOB "steps\": ["), "\n      ]");
    while ((steps = after(steps, "\n        {")).size) {
        Bytes step = up_to(steps, "\n        }");
        Bytes state = up_to(after(step, IN_STEP "state\": ["), "]");
        bool timeless = bytes_starts(after(after(step, IN_STEP "time\": {"), "\"total\": {"), NO_TIME);
        bool has_no_exit = bytes_has(up_to(after(step, IN_STEP "exit_code\": {"), "]"), "\"SUCCESS\"");
        if (bytes_has(state, "\"RUNNING\"") ||
            (timeless && has_no_exit && !bytes_has(state, "\"COMPLETED\"")))
            return true;
    }
    return false;
}

static bool describe_job(JsonJobs *jobs)
{
    Bytes text = buffer_bytes(&jobs->text);
    jobs->user = up_to(after(text, IN_JOB "user_name\": \""), "\"");
    jobs->has_unreported_step = has_unreported_step(text);
    return read_ids(jobs, text) && read_state(jobs, text);
}

/* True when the line closes a job. */
static bool take_job_line(JsonJobs *jobs, Bytes line)
{
    bool closes = bytes_is(line, "    },\n") || bytes_is(line, "    }\n");
    buffer_add(&jobs->text, closes ? bytes_of("    }") : line);
    if (jobs->text.size > LIMIT_RECORD_BYTES || (closes && !describe_job(jobs)))
        jobs->part = JSON_NOT_UNDERSTOOD;
    return closes && jobs->part == JSON_IN_JOBS;
}

static void take_other_line(JsonJobs *jobs, Bytes line)
{
    jobs->reports_failure |= slurm_json_reports_failure(line);
    if (jobs->part == JSON_NOT_UNDERSTOOD)
        return;
    Buffer *frame = jobs->part == JSON_BEFORE_JOBS ? &jobs->before : &jobs->after;
    buffer_add(frame, line);
    if (frame->size > LIMIT_RECORD_BYTES)
        jobs->part = JSON_NOT_UNDERSTOOD;
    else if (jobs->part == JSON_BEFORE_JOBS && bytes_is(line, "  \"jobs\": [\n"))
        jobs->part = JSON_IN_JOBS;
}

bool json_jobs_next(JsonJobs *jobs)
{
    buffer_resize(&jobs->text, 0);
    for (Bytes line; reader_line(jobs->reader, &line);) {
        if (jobs->part == JSON_IN_JOBS && !jobs->text.size && !bytes_is(line, "    {\n"))
            jobs->part = bytes_starts(line, "  ]") ? JSON_AFTER_JOBS : JSON_NOT_UNDERSTOOD;
        if (jobs->part != JSON_IN_JOBS)
            take_other_line(jobs, line);
        else if (take_job_line(jobs, line))
            return true;
    }
    return false;
}

bool json_jobs_are_complete(const JsonJobs *jobs)
{
    return jobs->part == JSON_AFTER_JOBS && bytes_ends(buffer_bytes(&jobs->after), "\n}\n");
}

void json_jobs_release(JsonJobs *jobs)
{
    buffer_release(&jobs->before);
    buffer_release(&jobs->after);
    buffer_release(&jobs->text);
}
