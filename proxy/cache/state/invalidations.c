#include "proxy/cache/state/invalidations.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/cache/model/request.h"

#include <stdlib.h>
#include <string.h>

/* The names are part of the store's format. */
static const struct {
    const char *name;
    size_t offset;
} STORED[] = {
    {"revised", offsetof(Checkpoint, revised)},
    {"barrier", offsetof(Checkpoint, marked.invalid_before)},
    {"expired_before", offsetof(Checkpoint, marked.expired_before)},
    {"submit", offsetof(Checkpoint, marked.submit)},
    {"change", offsetof(Checkpoint, marked.change)},
    {"blind_submit", offsetof(Checkpoint, marked.blind_submit)},
    {"dialects", offsetof(Checkpoint, dialects)},
    {"mark_offset", offsetof(Checkpoint, mark_offset)},
    {"mark_nonce", offsetof(Checkpoint, mark_nonce)},
    {"newest_number", offsetof(Checkpoint, newest_number)},
    {"newest_cluster", offsetof(Checkpoint, newest_cluster)},
    {"newest_submitted", offsetof(Checkpoint, newest_submitted)},
};

void invalidations_load(Invalidations *invalidations, Store *store)
{
    invalidations_release(invalidations);
    for (size_t i = 0; i < COUNT_OF(STORED); i++) {
        int64_t value = store_value(store, STORED[i].name);
        memcpy((char *)&invalidations->checkpoint + STORED[i].offset, &value, sizeof value);
    }
    invalidations->stored = invalidations->checkpoint.revised;
}

Checkpoint *invalidations_revise(Invalidations *invalidations)
{
    invalidations->checkpoint.revised = clock_now();
    return &invalidations->checkpoint;
}

void invalidations_add_all(Invalidations *invalidations, Moment before)
{
    Marked *marked = &invalidations_revise(invalidations)->marked;
    marked->invalid_before = later_of(marked->invalid_before, before);
}

static void append(Invalidations *invalidations, Invalidation added)
{
    size_t place = invalidations->count++;
    invalidations->jobs = make_room(invalidations->jobs, place, &invalidations->capacity, sizeof added);
    invalidations->jobs[place] = added;
    NumberTable *index = added.is_submit ? &invalidations->submits : &invalidations->changes;
    *numbers_put(index, (uint64_t)added.job) = place;
    *numbers_put(index, (uint64_t)job_family(added.job)) = place;
}

/* They pile up only while the store cannot be written. Past the limit, everything becomes invalid. */
static void add_job(Invalidations *invalidations, JobKey job, uint64_t cluster, bool is_submit)
{
    Moment now = invalidations_revise(invalidations)->revised;
    ++*(is_submit ? &invalidations->jobs_submitted : &invalidations->jobs_changed);
    if (invalidations->count < LIMIT_JOBS_PER_VIEW)
        append(invalidations, (Invalidation){job, cluster, now, is_submit});
    else
        invalidations_add_all(invalidations, now);
}

void invalidations_add_change(Invalidations *invalidations, JobKey job)
{
    add_job(invalidations, job_family(job), 0, false);
}

/* Returns whether the output names a job. Several dialects may read the same id from it. */
static bool add_submits(Invalidations *invalidations, const char *command, const Mark *mark)
{
    JobKeys jobs = {0};
    uint64_t cluster = 0;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        if (!shimmed_command((*dialect)->name, command))
            continue;
        size_t before = jobs.count;
        (*dialect)->submitted_jobs(command, mark->payload, &jobs);
        cluster = jobs.count > before ? cluster_id((*dialect)->name, mark->cluster) : cluster;
    }
    keys_sort(&jobs);
    for (size_t i = 0; i < jobs.count; i++) {
        if (mark->kind == MARK_SUBMIT_WAITED) {
            invalidations_add_change(invalidations, jobs.items[i]);
            continue;
        }
        add_job(invalidations, jobs.items[i], cluster, true);
        Checkpoint *checkpoint = &invalidations->checkpoint;
        checkpoint->newest_number = (int64_t)job_number(jobs.items[i]);
        checkpoint->newest_cluster = (int64_t)cluster;
        checkpoint->newest_submitted = checkpoint->revised;
    }
    bool has_any = jobs.count > 0;
    keys_release(&jobs);
    return has_any;
}

/* Returns false if the command may touch other jobs than it names. */
static bool add_changes(Invalidations *invalidations, const char *command, const Mark *mark)
{
    static const char *const NOTHING[] = {NULL};
    Words args = {0};
    Bytes rest = mark->payload;
    for (Bytes argument; bytes_take_field(&rest, '\0', &argument);)
        words_add_bytes(&args, argument);
    Invocation invocation = {
        command, args.count ? (const char *const *)args.items : NOTHING, args.count, NOTHING, "", "", ""};
    JobKeys jobs = {0};
    bool names_all = shimmed_command(NULL, command);
    for (size_t i = 0; DIALECTS[i]; i++)
        if (shimmed_command(DIALECTS[i]->name, command) && invalidations->checkpoint.dialects >> i & 1)
            names_all = names_all && DIALECTS[i]->changed_jobs(&invocation, &jobs);
    for (size_t i = 0; names_all && i < jobs.count; i++)
        invalidations_add_change(invalidations, jobs.items[i]);
    keys_release(&jobs);
    words_release(&args);
    return names_all;
}

static void add_keys(Invalidations *invalidations, Bytes keys)
{
    for (JobKey key = 0; keys.size >= sizeof key; keys = bytes_after(keys, sizeof key)) {
        memcpy(&key, keys.data, sizeof key);
        invalidations_add_change(invalidations, key);
    }
}

/* Returns the moment that the mark moves, or NULL. */
static Moment *apply_mark(Invalidations *invalidations, const char *command, const Mark *mark)
{
    Marked *marked = &invalidations->checkpoint.marked;
    switch (mark->kind) {
    case MARK_ANCHOR:
        return NULL;
    case MARK_SUBMIT_BEGAN:
        return &marked->blind_submit;
    case MARK_SUBMIT_OUTPUT:
        /* What follows the id may be the job's own output, without end. */
        return add_submits(invalidations, command, mark) ? &marked->submit : NULL;
    case MARK_SUBMIT_END:
        add_submits(invalidations, command, mark);
        return &marked->submit;
    case MARK_SUBMIT_WAITED:
        return add_submits(invalidations, command, mark) ? &marked->change : &marked->invalid_before;
    case MARK_CHANGE:
        return add_changes(invalidations, command, mark) ? &marked->change : &marked->invalid_before;
    case MARK_JOBS:
        add_keys(invalidations, mark->payload);
        return &marked->change;
    case MARK_EXPIRE:
        return &marked->expired_before;
    default:
        return &marked->invalid_before;
    }
}

/* A mark counts from when it is read. That is later than it was left, which errs on the safe side. */
void invalidations_add_mark(Invalidations *invalidations, const Mark *mark)
{
    Marked *marked = &invalidations->checkpoint.marked;
    char *command = bytes_copy(mark->command);
    Moment *moment = apply_mark(invalidations, command, mark);
    if (moment)
        *moment = invalidations_revise(invalidations)->revised;
    if (moment == &marked->invalid_before)
        marked->change = marked->invalid_before;
    free(command);
}

Facts invalidations_facts(const Invalidations *invalidations, Store *store, uint64_t cluster, JobKey job)
{
    Facts facts = store_facts(store, cluster, job);
    const uint64_t *change = numbers_find(&invalidations->changes, (uint64_t)job);
    if (change)
        facts.changed = later_of(facts.changed, invalidations->jobs[*change].when);
    const uint64_t *place = numbers_find(&invalidations->submits, (uint64_t)job);
    const Invalidation *submit = place ? &invalidations->jobs[*place] : NULL;
    if (submit && submit->cluster == cluster && submit->when > facts.submitted) {
        facts.mine = true;
        facts.submitted = facts.offered = submit->when;
        facts.seen = 0;
    }
    return facts;
}

Invalidations invalidations_copy(const Invalidations *invalidations)
{
    Invalidations copy = {.checkpoint = invalidations->checkpoint,
                          .stored = invalidations->stored,
                          .count = invalidations->count};
    size_t size = copy.count * sizeof(Invalidation);
    if (size)
        copy.jobs = memcpy(allocate(size), invalidations->jobs, size);
    return copy;
}

void invalidations_store(const Invalidations *invalidations, Store *store)
{
    for (size_t i = 0; i < invalidations->count; i++) {
        const Invalidation *one = &invalidations->jobs[i];
        if (one->is_submit)
            store_note_submit(store, one->cluster, one->job, one->when);
        else
            store_note_change(store, one->job, one->when);
    }
    if (store_value(store, "revised") >= invalidations->checkpoint.revised)
        return;
    for (size_t i = 0; i < COUNT_OF(STORED); i++) {
        int64_t value = 0;
        memcpy(&value, (const char *)&invalidations->checkpoint + STORED[i].offset, sizeof value);
        store_set_value(store, STORED[i].name, value);
    }
}

void invalidations_forget(Invalidations *invalidations, Moment revision)
{
    if (revision <= invalidations->stored)
        return;
    Invalidations kept = {.checkpoint = invalidations->checkpoint,
                          .stored = revision,
                          .jobs_submitted = invalidations->jobs_submitted,
                          .jobs_changed = invalidations->jobs_changed};
    for (size_t i = 0; i < invalidations->count; i++)
        if (invalidations->jobs[i].when > revision)
            append(&kept, invalidations->jobs[i]);
    invalidations_release(invalidations);
    *invalidations = kept;
}

void invalidations_release(Invalidations *invalidations)
{
    free(invalidations->jobs);
    numbers_release(&invalidations->submits);
    numbers_release(&invalidations->changes);
    *invalidations = (Invalidations){0};
}
