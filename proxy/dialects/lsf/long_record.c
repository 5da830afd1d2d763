#include "proxy/dialects/lsf/long_record.h"

#include "common/memory.h"
#include "proxy/dialects/lsf/amounts.h"
#include "proxy/dialects/lsf/ids.h"

/* A wrapped line is indented to the end of a time, which may or may not have a year. */
enum { TIME_WIDTH = 19, YEAR_WIDTH = 5, INDENT = TIME_WIDTH + 2, WRAP_COLUMN = 79 };
enum { SIGNAL_STATUS_BASE = 128, MAX_STATUS = 255 };

/* The host of an UNKWN or ZOMBI job does not answer, so the job may still be running. */
static const struct {
    const char *word;
    JobState state;
} STATES[] = {
    {"PEND", JOB_QUEUED},     {"RUN", JOB_RUNNING},     {"DONE", JOB_DONE},     {"EXIT", JOB_FAILED},
    {"PSUSP", JOB_HELD},      {"WAIT", JOB_QUEUED},     {"PROV", JOB_QUEUED},   {"FWD_PEND", JOB_QUEUED},
    {"USUSP", JOB_SUSPENDED}, {"SSUSP", JOB_SUSPENDED}, {"UNKWN", JOB_RUNNING}, {"ZOMBI", JOB_RUNNING},
};

bool lsf_read_state(Bytes word, JobState *state)
{
    for (size_t i = 0; i < COUNT_OF(STATES); i++) {
        if (bytes_is(word, STATES[i].word)) {
            *state = STATES[i].state;
            return true;
        }
    }
    return false;
}

JobKey lsf_record_opening(Bytes line)
{
    if (!bytes_take_prefix(&line, "Job <") && !bytes_take_prefix(&line, "Job Id <"))
        return JOB_NONE;
    JobKey job = lsf_take_id(&line);
    return bytes_starts(line, ">,") ? job : JOB_NONE;
}

static void unwrap(Bytes record, Buffer *text)
{
    buffer_set(text, bytes_of(""));
    for (Bytes line; bytes_take_line(&record, &line);) {
        size_t blanks = 0;
        while (blanks < line.size && line.data[blanks] == ' ')
            blanks++;
        if (blanks >= INDENT && text->size) {
            buffer_resize(text, text->size - 1);
            line = bytes_after(line, blanks >= INDENT + YEAR_WIDTH ? INDENT + YEAR_WIDTH : INDENT);
        }
        buffer_add(text, line);
    }
}

/* OpenLava drops a blank at which it wraps a line, so each of a label's blanks is optional. */
static bool take_label(Bytes *rest, const char *label)
{
    size_t taken = 0;
    for (; *label; label++) {
        if (taken < rest->size && rest->data[taken] == *label)
            taken++;
        else if (*label != ' ')
            return false;
    }
    *rest = bytes_after(*rest, taken);
    return true;
}

/* The offset of the first `label`, or text.size. */
static size_t find_label(Bytes text, const char *label)
{
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] != *label)
            continue;
        Bytes rest = bytes_after(text, at);
        if (take_label(&rest, label))
            return at;
    }
    return text.size;
}

static bool skip_past(Bytes *rest, const char *label)
{
    Bytes found = bytes_after(*rest, find_label(*rest, label));
    if (!take_label(&found, label))
        return false;
    *rest = found;
    return true;
}

static Bytes word_after(Bytes text, const char *label)
{
    return skip_past(&text, label) ? bytes_head(text, bytes_find(text, ">")) : (Bytes){0};
}

/* A name may hold anything, so it ends at the last user and project that come ahead of the command. */
static size_t find_user(Bytes line)
{
    static const char LABEL[] = ">, User <";
    size_t found = find_label(line, LABEL);
    line = bytes_head(line, found + find_label(bytes_after(line, found), ", Command <"));
    for (size_t at = found; at < line.size; at += 1 + find_label(bytes_after(line, at + 1), LABEL)) {
        Bytes rest = bytes_after(line, at + 1);
        rest = bytes_after(rest, bytes_find(rest, ">"));
        if (take_label(&rest, ">, Project <"))
            found = at;
    }
    return found;
}

/* An unnamed job goes by its command. */
static Bytes command_of(Bytes rest)
{
    if (!skip_past(&rest, ", Command <"))
        return (Bytes){0};
    rest = bytes_trim(rest);
    size_t end = bytes_find(rest, ">, ");
    return bytes_head(rest, end < rest.size || !bytes_ends(rest, ">") ? end : rest.size - 1);
}

static void read_opening(Bytes line, LsfLongRecord *facts)
{
    size_t user = find_user(line);
    Bytes name = bytes_head(line, user);
    Bytes rest = bytes_after(line, user);
    facts->name = skip_past(&name, ", Job Name <") ? name : command_of(rest);
    rest = bytes_head(rest, find_label(rest, ", Command <"));
    facts->user = word_after(rest, ", User <");
    facts->state = word_after(rest, ", Status <");
    facts->queue = word_after(rest, ", Queue <");
}

/* Takes "Fri Dec 25 15:45:50: ", and a task's "[3] " after it. */
static bool take_time(Bytes *line, Bytes *time)
{
    size_t end = bytes_find(bytes_head(*line, INDENT + YEAR_WIDTH), ": ");
    if ((end != TIME_WIDTH && end != TIME_WIDTH + YEAR_WIDTH) || end == line->size || line->data[13] != ':')
        return false;
    *time = bytes_after(bytes_head(*line, end), sizeof "Fri");
    *line = bytes_after(*line, end + 2);
    if (bytes_starts(*line, "["))
        skip_past(line, "] ");
    return true;
}

static void read_end(Bytes event, Bytes time, LsfLongRecord *facts)
{
    uint64_t number = 0;
    Bytes cpu_time = event;
    if (skip_past(&cpu_time, "The CPU time used is "))
        facts->resources.cpu_milliseconds = lsf_read_milliseconds(cpu_time);
    facts->finished = time;
    facts->end = bytes_starts(event, "Exited") || bytes_has(event, "<exit>") ? END_EXITED : END_DONE;
    bool signalled = bytes_take_prefix(&event, "Exited by signal ");
    bool numbered = (signalled || bytes_take_prefix(&event, "Exited with exit code ")) &&
                    bytes_take_number(&event, &number) && number <= MAX_STATUS;
    facts->has_exit_status = numbered || facts->end == END_DONE;
    facts->exit_status = numbered ? (int)number + (signalled ? SIGNAL_STATUS_BASE : 0) : 0;
}

static bool is_start(Bytes event)
{
    Bytes rest = bytes_after(event, 1); /* the first letter is small after a task's index */
    return bytes_starts(rest, "tarted ") || bytes_starts(rest, "ispatched ");
}

static Bytes without_final_stop(Bytes text)
{
    text = bytes_trim(text);
    text.size -= bytes_ends(text, ";") || bytes_ends(text, ".");
    return text;
}

/* LSF names the number only if it is not 1. */
static int64_t count_processors(Bytes event)
{
    while (skip_past(&event, ", ")) {
        uint64_t count = 0;
        if (bytes_take_number(&event, &count) &&
            (take_label(&event, " Task(s)") || take_label(&event, " Processors Requested")))
            return (int64_t)count;
    }
    return 1;
}

static void read_submit(Bytes event, Bytes time, LsfLongRecord *facts)
{
    facts->submitted = time;
    facts->submit_event = event;
    facts->resources.cpus = count_processors(event);
    if (!facts->queue.size)
        facts->queue = word_after(event, ", to Queue <");
}

static bool asks_to_kill(Bytes event)
{
    return bytes_starts(event, "Signal <KILL> requested") || bytes_starts(event, "Signal <TERM> requested") ||
           bytes_starts(event, "Signal <INT> requested") ||
           bytes_starts(bytes_after(event, 1), "elete requested");
}

static void read_event(Bytes event, Bytes time, LsfLongRecord *facts)
{
    bool completed = bytes_starts(event, "Completed <");
    if (completed)
        facts->termination = without_final_stop(bytes_after(event, bytes_find(event, "TERM_")));
    if (bytes_starts(event, "Done successfully") || bytes_starts(event, "Exited") ||
        (completed && facts->end == END_NONE)) {
        read_end(event, time, facts);
        return;
    }
    if (completed || bytes_starts(event, "Post job") || bytes_starts(event, "Cleaned up"))
        return;
    /* Anything else after an end means that the job was requeued. */
    facts->end = END_NONE;
    if (bytes_has(event, "Execution CWD <"))
        facts->run_event = event;
    if (bytes_starts(event, "Submitted from")) {
        read_submit(event, time, facts);
    } else if (is_start(event)) {
        facts->started = time;
        facts->hosts = bytes_after(event, bytes_find(event, "<"));
        facts->kill_request = facts->termination = (Bytes){0};
    } else if (asks_to_kill(event)) {
        facts->kill_request = without_final_stop(event);
    } else if (bytes_starts(event, "Switched ")) {
        facts->queue = word_after(event, bytes_starts(event, "Switched to") ? "Queue <" : "> to <");
    }
}

/* bhist counts up to now, rather than up to the last event, unless the job has ended for good. */
static bool counts_up_to(Bytes summary, Bytes time)
{
    Bytes weekday;
    if (!skip_past(&summary, "states by") || !bytes_take_word(&summary, &weekday))
        return false;
    size_t width = TIME_WIDTH - sizeof "Fri";
    return bytes_equal(bytes_head(bytes_trim(summary), width), bytes_head(time, width));
}

/* A block is a title and the lines below it, which are indented by a blank. `rest` follows the title. */
static void read_block(Bytes title, Bytes rest, LsfLongRecord *facts)
{
    Bytes text = rest;
    Bytes line = {0};
    title = bytes_trim(title);
    if (bytes_take_prefix(&title, "MAX MEM: ")) {
        facts->resources.peak_memory_bytes = lsf_read_bytes(title);
    } else if (bytes_ends(title, "LIMIT") && bytes_take_line(&rest, &line)) {
        lsf_read_limits(title, line, &facts->resources);
    } else if (bytes_is(title, "PENDING REASONS:") || bytes_is(title, "SUSPENDING REASONS:")) {
        size_t size = 0;
        while (bytes_take_line(&rest, &line) && bytes_starts(line, " ") && bytes_ends(bytes_trim(line), ";"))
            size += line.size;
        facts->wait_reasons = bytes_head(text, size);
    }
}

LsfLongRecord lsf_read_long_record(Bytes record, Buffer *unwrapped)
{
    LsfLongRecord facts = {.has_exact_times = true};
    unwrap(record, unwrapped);
    Bytes text = bytes_trim(buffer_bytes(unwrapped));
    Bytes line;
    Bytes time = {0};
    if (bytes_take_line(&text, &line))
        read_opening(line, &facts);
    while (bytes_take_line(&text, &line)) {
        if (bytes_starts(line, " "))
            read_block(line, text, &facts);
        else if (take_time(&line, &time))
            read_event(line, time, &facts);
        else if (bytes_starts(line, "Summary of time") && !counts_up_to(line, time))
            facts.end = END_NONE;
    }
    return facts;
}

bool lsf_wraps_by_position(Bytes record)
{
    Bytes time;
    for (Bytes line; bytes_take_field(&record, '\n', &line);) {
        size_t width = line.size;
        /* These two events are never wrapped. */
        if (take_time(&line, &time) && !bytes_starts(line, "Submitted ") && !bytes_has(line, "ispatched to "))
            return width == WRAP_COLUMN || width == WRAP_COLUMN + 1;
    }
    return false;
}
