#include "proxy/cache/notes.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/cache/request.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t offset;
} LANDMARKS[] = {
    {"revised", offsetof(Landmarks, revised)},         {"round", offsetof(Landmarks, round)},
    {"barrier", offsetof(Landmarks, barrier)},         {"submit", offsetof(Landmarks, submit)},
    {"change", offsetof(Landmarks, change)},           {"dialects", offsetof(Landmarks, dialects)},
    {"mark_offset", offsetof(Landmarks, mark_offset)}, {"mark_nonce", offsetof(Landmarks, mark_nonce)},
};

void notes_load(Notes *notes, Store *store)
{
    notes_release(notes);
    for (size_t i = 0; i < COUNT_OF(LANDMARKS); i++) {
        int64_t value = store_value(store, LANDMARKS[i].name);
        memcpy((char *)&notes->landmarks + LANDMARKS[i].offset, &value, sizeof value);
    }
    notes->stored = notes->landmarks.revised;
}

Landmarks *notes_revise(Notes *notes)
{
    notes->landmarks.revised = clock_now();
    return &notes->landmarks;
}

static void index_note(Notes *notes, size_t place)
{
    const JobNote *note = &notes->jobs[place];
    NumberTable *index = note->is_submit ? &notes->submits : &notes->changes;
    *numbers_put(index, (uint64_t)note->job) = place;
    *numbers_put(index, (uint64_t)job_family(note->job)) = place;
}

/* Notes pile up only while the store cannot be written. Past the limit, a barrier says all that they would.
 */
static void add_note(Notes *notes, JobKey job, uint64_t cluster, bool is_submit)
{
    Moment now = notes_revise(notes)->revised;
    if (notes->count >= LIMIT_JOBS_PER_VIEW) {
        notes->landmarks.barrier = now;
        return;
    }
    notes->jobs = make_room(notes->jobs, notes->count, &notes->capacity, sizeof *notes->jobs);
    notes->jobs[notes->count] = (JobNote){job, cluster, now, is_submit};
    index_note(notes, notes->count++);
}

void notes_add_change(Notes *notes, JobKey job)
{
    add_note(notes, job_family(job), 0, false);
}

static void add_submit(Notes *notes, const Dialect *dialect, const char *command, const Mark *mark)
{
    JobKeys jobs = {0};
    dialect->submitted_jobs(command, mark->payload, &jobs);
    for (size_t i = 0; i < jobs.count; i++) {
        const uint64_t *place = numbers_find(&notes->submits, (uint64_t)jobs.items[i]);
        /* Several dialects may read the same id from one mark. */
        if (!place || notes->jobs[*place].when < notes->landmarks.submit)
            add_note(notes, jobs.items[i], cluster_id(dialect->name, mark->cluster), true);
    }
    keys_release(&jobs);
}

static bool add_changes(Notes *notes, const Dialect *dialect, const char *command, const Mark *mark)
{
    static const char *const NOTHING[] = {NULL};
    Words args = {0};
    Bytes rest = mark->payload;
    for (Bytes argument; bytes_take_field(&rest, '\0', &argument);)
        words_add_bytes(&args, argument);
    Invocation invocation = {
        command, args.count ? (const char *const *)args.items : NOTHING, args.count, NOTHING, "", "", ""};
    JobKeys jobs = {0};
    bool named_all = mark->kind == MARK_CHANGE && dialect->changed_jobs(&invocation, &jobs);
    for (size_t i = 0; named_all && i < jobs.count; i++)
        notes_add_change(notes, jobs.items[i]);
    keys_release(&jobs);
    words_release(&args);
    return named_all;
}

/* A mark counts from when it is read. That is later than it was left, which errs on the safe side. */
void notes_add_mark(Notes *notes, const Mark *mark)
{
    if (mark->kind == MARK_ANCHOR)
        return;
    bool is_submit = mark->kind == MARK_SUBMIT_OUTPUT || mark->kind == MARK_SUBMIT_END;
    Landmarks *landmarks = notes_revise(notes);
    *(is_submit ? &landmarks->submit : &landmarks->change) = landmarks->revised;
    char *command = bytes_copy(mark->command);
    bool understood = is_submit || shimmed_command(NULL, command);
    for (size_t i = 0; DIALECTS[i]; i++) {
        if (!shimmed_command(DIALECTS[i]->name, command))
            continue;
        if (is_submit)
            add_submit(notes, DIALECTS[i], command, mark);
        else if (landmarks->dialects >> i & 1)
            understood &= add_changes(notes, DIALECTS[i], command, mark);
    }
    if (!understood)
        landmarks->barrier = notes_revise(notes)->revised;
    free(command);
}

Facts notes_facts(const Notes *notes, Store *store, uint64_t cluster, JobKey job)
{
    Facts facts = store_facts(store, cluster, job);
    const uint64_t *change = numbers_find(&notes->changes, (uint64_t)job);
    if (change)
        facts.changed = later_of(facts.changed, notes->jobs[*change].when);
    const uint64_t *place = numbers_find(&notes->submits, (uint64_t)job);
    const JobNote *submit = place ? &notes->jobs[*place] : NULL;
    if (submit && submit->cluster == cluster && submit->when > facts.submitted) {
        facts.mine = true;
        facts.submitted = facts.offered = submit->when;
        facts.seen = 0;
    }
    return facts;
}

Notes notes_copy(const Notes *notes)
{
    Notes copy = {.landmarks = notes->landmarks, .stored = notes->stored, .count = notes->count};
    if (notes->count)
        copy.jobs =
            memcpy(allocate(notes->count * sizeof(JobNote)), notes->jobs, notes->count * sizeof(JobNote));
    return copy;
}

void notes_store(const Notes *notes, Store *store)
{
    for (const JobNote *note = notes->jobs; note < notes->jobs + notes->count; note++) {
        if (note->is_submit)
            store_note_submit(store, note->cluster, note->job, note->when);
        else
            store_note_change(store, note->job, note->when);
    }
    if (store_value(store, "revised") >= notes->landmarks.revised)
        return;
    for (size_t i = 0; i < COUNT_OF(LANDMARKS); i++) {
        int64_t value = 0;
        memcpy(&value, (const char *)&notes->landmarks + LANDMARKS[i].offset, sizeof value);
        store_set_value(store, LANDMARKS[i].name, value);
    }
}

void notes_forget(Notes *notes, Moment revision)
{
    if (revision <= notes->stored)
        return;
    Notes kept = {.landmarks = notes->landmarks, .stored = revision};
    for (size_t i = 0; i < notes->count; i++) {
        if (notes->jobs[i].when <= revision)
            continue;
        kept.jobs = make_room(kept.jobs, kept.count, &kept.capacity, sizeof *kept.jobs);
        kept.jobs[kept.count] = notes->jobs[i];
        index_note(&kept, kept.count++);
    }
    notes_release(notes);
    *notes = kept;
}

void notes_release(Notes *notes)
{
    free(notes->jobs);
    numbers_release(&notes->submits);
    numbers_release(&notes->changes);
    *notes = (Notes){0};
}
