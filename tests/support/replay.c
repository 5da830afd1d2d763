#include "tests/support/replay.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Output rest;
    char *line;
} Feed;

static Bytes feed_more(void *source)
{
    Feed *feed = source;
    free(feed->line);
    feed->line = NULL;
    Bytes line;
    if (!bytes_take_line(&feed->rest.out, &line))
        return (Bytes){0};
    feed->line = memcpy(allocate(line.size), line.data, line.size);
    return (Bytes){feed->line, line.size};
}

static Ending feed_end(void *source)
{
    const Feed *feed = source;
    return (Ending){feed->rest.err, feed->rest.status};
}

static Reader reader_of(Feed *feed)
{
    return (Reader){.more = feed_more, .end = feed_end, .source = feed};
}

static void close_reader(Reader *reader)
{
    reader_finish(reader);
    reader_release(reader);
}

static Bytes owned(Bytes bytes)
{
    return (Bytes){bytes_copy(bytes), bytes.size};
}

static void disown(Bytes bytes)
{
    free((char *)bytes.data);
}

static Classified classify_as(const Dialect *dialect, const char *version, const char *const *argv,
                              const char *const *environment, const char *user)
{
    Classified made = {.dialect = dialect, .argv = words_from(argv), .environment = words_from(environment)};
    made.invocation = (Invocation){
        .command = made.argv.items[0],
        .args = words_list(&made.argv) + 1,
        .arg_count = made.argv.count - 1,
        .environment = words_list(&made.environment),
        .user = user,
        .home = "/nonexistent",
        .version = version,
    };
    dialect->classify(&made.invocation, &made.call);
    return made;
}

Classified classify_argv(const Dialect *dialect, const char *version, const char *const *argv,
                         const char *const *environment)
{
    return classify_as(dialect, version, argv, environment, "user1");
}

Classified classify_recorded(const Dialect *dialect, const char *version, const Recorded *recorded)
{
    return classify_as(dialect, version, words_list(&recorded->argv), words_list(&recorded->environment),
                       recorded->user);
}

bool same_view(const Classified *a, const Classified *b)
{
    return a->call.kind == CALL_SLICED && b->call.kind == CALL_SLICED &&
           strcmp(a->invocation.command, b->invocation.command) == 0 &&
           strcmp(a->invocation.user, b->invocation.user) == 0 &&
           words_are(&a->call.view, words_list(&b->call.view)) &&
           words_are(&a->environment, words_list(&b->environment));
}

JobKeys operand_keys(const Classified *classified)
{
    JobKeys keys = {0};
    for (size_t i = 0; i < classified->call.operand_count; i++)
        keys_add(&keys, classified->call.operands[i].key);
    keys_sort(&keys);
    return keys;
}

Words bulk_argv(const Classified *classified, unsigned variant, const JobKeys *keys)
{
    Command command = {0};
    bool keyed = keys && classified->call.scope == SCOPE_IDS;
    classified->dialect->bulk_command(&classified->invocation, &classified->call, variant,
                                      keyed ? keys->items : NULL, keyed ? keys->count : 0, &command);
    Words argv = {0};
    words_add(&argv, command.program ? command.program : classified->invocation.command);
    words_add_all(&argv, &command.args);
    command_release(&command);
    return argv;
}

void classified_release(Classified *classified)
{
    call_release(&classified->call);
    words_release(&classified->argv);
    words_release(&classified->environment);
}

static void note_shown(Judging *judging, JobKey job, Presence presence)
{
    Judged *judged = (Judged *)judging;
    judged->shown = make_room(judged->shown, judged->count, &judged->capacity, sizeof *judged->shown);
    judged->shown[judged->count++] = (Showing){job, presence};
}

Judged judge_output(const Classified *classified, Output output)
{
    Judged judged = {.judging = {.shows = note_shown, .lifetime = KEEP_USUAL}};
    Feed feed = {.rest = output};
    Reader reader = reader_of(&feed);
    judged.verdict =
        classified->dialect->judge(&classified->invocation, &classified->call, &reader, &judged.judging);
    close_reader(&reader);
    return judged;
}

Presence judged_presence(const Judged *judged, JobKey job)
{
    for (size_t i = judged->count; i-- > 0;)
        if (judged->shown[i].job == job)
            return judged->shown[i].presence;
    return SHOWN_UNSURE;
}

void judged_release(Judged *judged)
{
    free(judged->shown);
    *judged = (Judged){0};
}

static bool covers(const Cut *cut, JobKey key)
{
    return cut->covers_all || keys_has(&cut->covered, key);
}

static bool cut_wants(Cutting *cutting, JobKey key)
{
    const Cut *cut = (const Cut *)cutting;
    return cut->scope == SCOPE_USER || covers(cut, key);
}

static void cut_piece(Cutting *cutting, const Piece *piece)
{
    Cut *cut = (Cut *)cutting;
    if (cut->scope == SCOPE_CLUSTER && !covers(cut, piece->key))
        return;
    cut->pieces = make_room(cut->pieces, cut->count, &cut->capacity, sizeof *cut->pieces);
    Piece *kept = &cut->pieces[cut->count++];
    *kept = *piece;
    kept->tag = owned(piece->tag);
    kept->bytes = owned(piece->bytes);
}

static void cut_suspect(Cutting *cutting, JobKey key)
{
    keys_add(&((Cut *)cutting)->suspects, key);
}

static bool cut_has(Cutting *cutting, JobKey key)
{
    const Cut *cut = (const Cut *)cutting;
    for (size_t i = 0; i < cut->count; i++)
        if (cut->pieces[i].key == key)
            return true;
    return false;
}

Cut cut_output(const Classified *classified, unsigned variant, const JobKeys *keys, Output output)
{
    Cut cut = {
        .cutting = {.wants = cut_wants, .piece = cut_piece, .suspect = cut_suspect, .has = cut_has},
        .variant = variant,
        .covers_all = !keys,
        .scope = classified->call.scope,
    };
    for (size_t i = 0; keys && i < keys->count; i++)
        keys_add(&cut.covered, keys->items[i]);
    Feed feed = {.rest = output};
    Reader reader = reader_of(&feed);
    cut.verdict =
        classified->dialect->cut(&classified->invocation, &classified->call, variant, &reader, &cut.cutting);
    close_reader(&reader);
    keys_sort(&cut.suspects);
    return cut;
}

static bool can_serve(const Cut *cut, const Call *call)
{
    if (call->kind != CALL_SLICED || cut->verdict != VERDICT_DATA)
        return false;
    if (cut->scope == SCOPE_IDS && cut->suspects.count)
        return false;
    for (size_t i = 0; i < call->operand_count; i++)
        if (!covers(cut, call->operands[i].key) || keys_has(&cut->suspects, call->operands[i].key))
            return false;
    return true;
}

static void select_operand(const Cut *cut, const Call *call, size_t index, Selection *selection,
                           size_t *capacity)
{
    const Operand *operand = &call->operands[index];
    size_t within_key = 0;
    for (size_t i = 0; i < cut->count; i++) {
        const Piece *piece = &cut->pieces[i];
        if (piece->key != operand->key)
            continue;
        size_t rank = call->ordered ? i : within_key++;
        if (operand->job != operand->key && piece->job != operand->job)
            continue;
        selection->pieces = make_room(selection->pieces, selection->count, capacity, sizeof(Selected));
        selection->pieces[selection->count++] = (Selected){*piece, index, rank};
    }
}

Assembly assemble_from(const Classified *classified, const Cut *cut, Answer *answer)
{
    const Call *call = &classified->call;
    if (!can_serve(cut, call))
        return NOT_SLICEABLE;
    Selection selection = {
        .header = buffer_bytes(&cut->cutting.header),
        .footer = buffer_bytes(&cut->cutting.footer),
        .variant = cut->variant,
        .was_mine = cut->was_mine,
    };
    size_t capacity = 0;
    for (size_t i = 0; i < call->operand_count; i++)
        select_operand(cut, call, i, &selection, &capacity);
    Assembly assembly = classified->dialect->assemble(&classified->invocation, call, &selection, answer);
    free(selection.pieces);
    return assembly;
}

Output answer_output(const Answer *answer)
{
    return (Output){buffer_bytes(&answer->out), buffer_bytes(&answer->err), answer->status};
}

void cut_release(Cut *cut)
{
    for (size_t i = 0; i < cut->count; i++) {
        disown(cut->pieces[i].tag);
        disown(cut->pieces[i].bytes);
    }
    free(cut->pieces);
    buffer_release(&cut->cutting.header);
    buffer_release(&cut->cutting.footer);
    keys_release(&cut->suspects);
    keys_release(&cut->covered);
    *cut = (Cut){0};
}

#define TEXTS_OF(job)                                                                                        \
    {                                                                                                        \
        &(job)->id, &(job)->name, &(job)->user, &(job)->queue, &(job)->native_state, &(job)->hosts,          \
            &(job)->reason, &(job)->cluster, &(job)->stdout_path, &(job)->stderr_path, &(job)->work_dir      \
    }

static void job_release(const JobInfo *job)
{
    const Bytes *texts[] = TEXTS_OF(job);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        disown(*texts[i]);
}

static void collect_job(JobSink *sink, const JobInfo *job)
{
    Collected *collected = (Collected *)sink;
    JobInfo *kept = (JobInfo *)collected_job(collected, job->key);
    if (kept) {
        job_release(kept);
    } else {
        collected->jobs = make_room(collected->jobs, collected->count, &collected->capacity, sizeof *job);
        kept = &collected->jobs[collected->count++];
    }
    *kept = *job;
    Bytes *texts[] = TEXTS_OF(kept);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = owned(*texts[i]);
}

static Invocation without_arguments(const Classified *classified)
{
    Invocation invocation = classified->invocation;
    invocation.args += invocation.arg_count;
    invocation.arg_count = 0;
    return invocation;
}

typedef enum { READ_JOB_LIST, READ_WATCH, READ_OUTCOMES, READ_DETAILS } JobReader;

static Collected collect(const Classified *classified, JobReader kind, unsigned variant, Output output)
{
    const Dialect *dialect = classified->dialect;
    Collected collected = {.sink = {collect_job}};
    Invocation invocation = without_arguments(classified);
    Feed feed = {.rest = output};
    Reader reader = reader_of(&feed);
    if (kind == READ_JOB_LIST || kind == READ_WATCH)
        collected.verdict = (kind == READ_WATCH ? dialect->read_watch : dialect->read_job_list)(
            &invocation, variant, &reader, &collected.sink);
    else
        collected.verdict = (kind == READ_DETAILS ? dialect->read_details : dialect->read_outcomes)(
            &invocation, &reader, &collected.sink);
    close_reader(&reader);
    return collected;
}

Collected collect_job_list(const Classified *classified, unsigned variant, Output output)
{
    return collect(classified, READ_JOB_LIST, variant, output);
}

Collected collect_watch(const Classified *classified, unsigned variant, Output output)
{
    return collect(classified, READ_WATCH, variant, output);
}

Collected collect_outcomes(const Classified *classified, Output output)
{
    return collect(classified, READ_OUTCOMES, 0, output);
}

Collected collect_details(const Classified *classified, Output output)
{
    return collect(classified, READ_DETAILS, 0, output);
}

Verdict collect_counts(const Classified *classified, Output output, JobCounts *counts)
{
    Invocation invocation = without_arguments(classified);
    Feed feed = {.rest = output};
    Reader reader = reader_of(&feed);
    *counts = (JobCounts){COUNT_UNKNOWN, COUNT_UNKNOWN};
    Verdict verdict = classified->dialect->read_counts(&invocation, &reader, counts);
    close_reader(&reader);
    return verdict;
}

const JobInfo *collected_job(const Collected *collected, JobKey key)
{
    for (size_t i = 0; i < collected->count; i++)
        if (collected->jobs[i].key == key)
            return &collected->jobs[i];
    return NULL;
}

void collected_release(Collected *collected)
{
    for (size_t i = 0; i < collected->count; i++)
        job_release(&collected->jobs[i]);
    free(collected->jobs);
    *collected = (Collected){0};
}
