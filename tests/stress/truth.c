#include "tests/stress/truth.h"

#include "common/files.h"
#include "common/job.h"
#include "common/limits.h"
#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The load's jobs pass through these in order, and may skip some. */
typedef enum { STAGE_UNBORN, STAGE_HELD, STAGE_QUEUED, STAGE_RUNNING, STAGE_GONE, STAGE_COUNT } Stage;

typedef struct {
    Moment entered[STAGE_COUNT]; /* 0 if it never did */
    bool failed;
    /* Since when every caller must know that the job has reached that stage; 0 for never. */
    Moment known[STAGE_COUNT];
} Life;

typedef struct {
    Life *lives; /* by job number */
    size_t count;
    const Allowances *allowances;
} Truth;

void spans_add(Spans *spans, Moment from)
{
    if (spans->count == MOST_SPANS)
        spans->items[MOST_SPANS - 1].to = clock_now();
    else
        spans->items[spans->count++] = (Span){from, clock_now()};
}

static bool spans_meet(const Spans *spans, Moment from, Moment to)
{
    for (size_t i = 0; i < spans->count; i++)
        if (spans->items[i].from <= to && spans->items[i].to >= from)
            return true;
    return false;
}

static void read_history(Truth *truth)
{
    Buffer history = {0};
    if (!read_file(session_path("cluster/history"), 512 * MIB, &history))
        abort();
    truth->lives = allocate((history.size / 8 + 1) * sizeof(Life));
    Bytes line;
    for (Bytes rest = buffer_bytes(&history); bytes_take_line(&rest, &line);) {
        uint64_t moment = 0;
        uint64_t number = 0;
        if (!bytes_take_number(&line, &moment) || !bytes_take_prefix(&line, " ") ||
            !bytes_take_number(&line, &number))
            abort();
        Stage stage = bytes_is(line, " held\n")      ? STAGE_HELD
                      : bytes_is(line, " queued\n")  ? STAGE_QUEUED
                      : bytes_is(line, " running\n") ? STAGE_RUNNING
                                                     : STAGE_GONE;
        truth->lives[number].entered[stage] = (Moment)moment;
        truth->lives[number].failed = bytes_is(line, " failed\n");
        truth->count = number < truth->count ? truth->count : number + 1;
    }
    buffer_release(&history);
}

static void note_known(Life *life, Stage stage, Moment since)
{
    if (!life->known[stage] || since < life->known[stage])
        life->known[stage] = since;
}

/* Once a submit or change has returned, no answer may predate the first thing that it can have done. */
static void note_change(Life *life, const Ran *ran)
{
    for (Stage stage = STAGE_HELD; stage < STAGE_COUNT; stage++) {
        if (life->entered[stage] >= ran->began && life->entered[stage] <= ran->ended) {
            note_known(life, stage, ran->ended);
            return;
        }
    }
}

static bool was_at(const Life *life, Stage stage, Moment from, Moment to)
{
    if (stage != STAGE_UNBORN && (!life->entered[stage] || life->entered[stage] > to))
        return false;
    for (Stage later = stage + 1; later < STAGE_COUNT; later++)
        if (life->entered[later] && life->entered[later] < from)
            return false;
    return true;
}

static const char *stage_fault(const Truth *truth, const Life *life, Stage stage, const Ran *ran)
{
    if (!was_at(life, stage, 0, ran->ended))
        return stage == STAGE_GONE ? "a live job is lost" : "a state that the job was never in";
    for (Stage later = stage + 1; later < STAGE_COUNT; later++)
        if (life->known[later] && life->known[later] < ran->began)
            return "it predates a submit, change or end that the caller knew of";
    Moment oldest = later_of(ran->began - truth->allowances->oldest_answer, truth->allowances->first_call);
    return was_at(life, stage, oldest, ran->ended) ? NULL : "it is too old";
}

static bool is_miss(const Observation *seen)
{
    char text[80];
    snprintf(text, sizeof text,
             seen->ask == ASK_JOB ? "Following jobs do not exist: \n%" PRIu64 "\n"
                                  : "error: job id %" PRIu64 " not found\n",
             seen->number);
    return seen->ran.status == 1 && !seen->ran.out.size && bytes_is(buffer_bytes(&seen->ran.err), text);
}

static bool is_one_record(const Observation *seen, const char *label, size_t lines)
{
    Bytes record = buffer_bytes(&seen->ran.out);
    Bytes id = bytes_trim(bytes_after(record, bytes_find(record, label) + strlen(label)));
    uint64_t number = 0;
    bool starts = bytes_starts(record, "======");
    for (Bytes line; bytes_take_line(&record, &line);)
        lines--;
    return seen->ran.status == 0 && !seen->ran.err.size && starts && !lines &&
           bytes_take_number(&id, &number) && number == seen->number;
}

static const char *job_fault(const Truth *truth, const Observation *seen)
{
    enum { RECORD_LINES = 22 };
    Bytes record = buffer_bytes(&seen->ran.out);
    Stage stage = is_miss(seen)                                  ? STAGE_GONE
                  : bytes_ends(record, "Job is in hold state\n") ? STAGE_HELD
                  : bytes_ends(record, "All queues are full\n")  ? STAGE_QUEUED
                  : bytes_ends(record, "io=0.00000 GB\n")        ? STAGE_RUNNING
                                                                 : STAGE_UNBORN;
    if (stage == STAGE_UNBORN || (stage != STAGE_GONE && !is_one_record(seen, "\njob_number:", RECORD_LINES)))
        return "it is malformed";
    return stage_fault(truth, &truth->lives[seen->number], stage, &seen->ran);
}

static const char *accounting_fault(const Truth *truth, const Observation *seen)
{
    enum { RECORD_LINES = 18 };
    const Life *life = &truth->lives[seen->number];
    const Spans *rotations = &truth->allowances->rotations;
    Moment recorded = life->entered[STAGE_RUNNING] ? life->entered[STAGE_GONE] : 0;
    Moment oldest = seen->ran.began - truth->allowances->oldest_answer;
    if (is_miss(seen))
        return !recorded || recorded >= oldest || spans_meet(rotations, recorded, seen->ran.ended)
                   ? NULL
                   : "a record is lost";
    if (!is_one_record(seen, "\njobnumber", RECORD_LINES))
        return "it is malformed";
    if (!recorded || recorded > seen->ran.ended || ran_printed(&seen->ran, "exit_status  0 ") == life->failed)
        return "the job did not end so";
    return recorded + SECOND < oldest && spans_meet(rotations, recorded + SECOND, oldest)
               ? "it was rotated away"
               : NULL;
}

static bool read_listing(Bytes listing, Stage *stages, size_t count)
{
    enum { ROW_BYTES = 111, STATE_COLUMN = 40 };
    Bytes row;
    if (listing.size &&
        !(bytes_take_line(&listing, &row) && bytes_starts(row, "job-ID") && bytes_take_line(&listing, &row)))
        return false;
    while (bytes_take_line(&listing, &row)) {
        Bytes id = bytes_trim(row);
        uint64_t number = 0;
        if (row.size != ROW_BYTES || !bytes_take_number(&id, &number) || number >= count || stages[number])
            return false;
        char letter = row.data[STATE_COLUMN];
        stages[number] = letter == 'h' ? STAGE_HELD : letter == 'q' ? STAGE_QUEUED : STAGE_RUNNING;
    }
    return true;
}

static const char *listing_fault(const Truth *truth, const Ran *ran, uint64_t *number)
{
    Stage *stages = allocate(truth->count * sizeof *stages);
    const char *fault = NULL;
    if (ran->status != 0 || ran->err.size || !read_listing(buffer_bytes(&ran->out), stages, truth->count))
        fault = "it is malformed";
    while (!fault && ++*number < truth->count) {
        const Life *life = &truth->lives[*number];
        fault = stage_fault(truth, life, stages[*number], ran);
        if (fault && stages[*number] == STAGE_UNBORN)
            fault = stage_fault(truth, life, STAGE_GONE, ran);
    }
    free(stages);
    return fault;
}

/* What the real command gives in an outage, or when it dies or its reader gives up. */
static bool is_real_failure(const Truth *truth, const Ran *ran)
{
    bool failed = ran->signal || (ran->status == 1 && bytes_has(buffer_bytes(&ran->err), "onnect"));
    return failed && spans_meet(&truth->allowances->failures, ran->began - truth->allowances->oldest_answer,
                                ran->ended);
}

static const char *fault_of(const Truth *truth, const Observation *seen, uint64_t *number)
{
    const Ran *ran = &seen->ran;
    if (ran->timed_out)
        return "it hung";
    if (is_real_failure(truth, ran))
        return NULL;
    switch (seen->ask) {
    case ASK_SUBMIT:
        return ran->status == 0 && seen->number && seen->number < truth->count ? NULL : "the submit failed";
    case ASK_CHANGE:
        return ran->status == 0 || bytes_has(buffer_bytes(&ran->err), "does not exist") ? NULL
                                                                                        : "the change failed";
    case ASK_JOB:
        return job_fault(truth, seen);
    case ASK_LISTING:
        return listing_fault(truth, ran, number);
    case ASK_ACCOUNTING:
        return accounting_fault(truth, seen);
    default:
        return ran->status == 0 && !ran->out.size && !ran->err.size ? NULL : "it is malformed";
    }
}

static void report(const Truth *truth, const Observation *seen, uint64_t number, const char *fault)
{
    static const char *const CALLS[] = {"qsub", "qdel or qrls", "qstat -j", "qstat", "qacct -j", "qstat -u"};
    const Ran *ran = &seen->ran;
    fprintf(stderr,
            "wrong answer to %s about job %" PRIu64
            ": %s\n  took %.3f s, exit %d, %zu bytes, stderr: %.200s\n",
            CALLS[seen->ask], number, fault, in_seconds(ran->ended - ran->began), ran->status, ran->out.size,
            buffer_text(&ran->err));
    for (Stage stage = STAGE_HELD; stage < STAGE_COUNT && number < truth->count; stage++) {
        const Life *life = &truth->lives[number];
        if (life->entered[stage])
            fprintf(stderr, "  %s at %+.3f s from the call's start\n",
                    (const char *[]){"", "held", "queued", "running", "gone"}[stage],
                    in_seconds(life->entered[stage] - ran->began));
    }
}

static void note_knowledge(const Truth *truth, const Observation *seen)
{
    if (seen->ask == ASK_UNCACHED || !seen->number || seen->number >= truth->count)
        return;
    Life *life = &truth->lives[seen->number];
    bool shown_ended =
        seen->ask == ASK_JOB ? is_miss(seen) : seen->ask == ASK_ACCOUNTING && seen->ran.status == 0;
    if (seen->ask == ASK_SUBMIT || seen->ask == ASK_CHANGE)
        note_change(life, &seen->ran);
    else if (shown_ended && truth->allowances->ends_are_final)
        note_known(life, STAGE_GONE, seen->ran.ended);
}

size_t count_wrong_answers(const Observations *observations, const Allowances *allowances)
{
    Truth truth = {.allowances = allowances};
    read_history(&truth);
    for (size_t i = 0; i < observations->count; i++)
        note_knowledge(&truth, &observations->items[i]);
    size_t wrong = 0;
    for (size_t i = 0; i < observations->count; i++) {
        uint64_t number = observations->items[i].number;
        const char *fault = fault_of(&truth, &observations->items[i], &number);
        if (fault && wrong++ < 3)
            report(&truth, &observations->items[i], number, fault);
    }
    free(truth.lives);
    return wrong;
}
