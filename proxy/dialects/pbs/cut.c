/* The bulk command, `qstat -E -x FORMAT ID...`. Only -E makes the ids one request to the server. */
#include "proxy/dialects/pbs/pbs.h"

/* qstat's time to join the ids grows with the square of their number. */
enum { IDS_PER_COMMAND = 20000 };

typedef struct {
    RecordSink sink;
    Cutting *cutting;
    const char *user;
    bool has_subjobs;
    JobKey previous;  /* the latest job shown */
    JobKey expanding; /* the array whose subjobs -t is listing */
    bool is_confused;
    Buffer shown_server;
    JobKeys imitators; /* these two run in step */
    JobKeys imitated;
} Cutter;

size_t pbs_add_ids(Words *args, const JobKey *keys, size_t key_count)
{
    size_t count = key_count < IDS_PER_COMMAND ? key_count : IDS_PER_COMMAND;
    for (size_t i = 0; i < count; i++)
        pbs_add_id(args, keys[i]);
    return count;
}

size_t pbs_bulk_command(const Invocation *invocation, const Call *call, unsigned variant, const JobKey *keys,
                        size_t key_count, Command *command)
{
    (void)invocation;
    words_add(&command->args, "-E");
    if (variant == PBS_WITH_HISTORY) /* state F tells a finished job from an unknown one */
        words_add(&command->args, "-x");
    words_add_all(&command->args, &call->view);
    return pbs_add_ids(&command->args, keys, key_count);
}

/* -t lists an array's subjobs in rising order. Those that were asked for by id follow, and start lower. */
static JobKey selecting_key(Cutter *cutter, JobKey job)
{
    bool continues_array = cutter->expanding != JOB_NONE && job_is_task(job) &&
                           job_family(job) == job_family(cutter->expanding) && job > cutter->previous;
    if (!continues_array)
        cutter->expanding = cutter->has_subjobs && job_is_array(job) ? job : JOB_NONE;
    cutter->previous = job;
    return continues_array ? cutter->expanding : job;
}

static void cut_record(RecordSink *sink, const Record *record)
{
    Cutter *cutter = (Cutter *)sink;
    Cutting *cutting = cutter->cutting;
    JobKey job = record->id.key;
    JobKey key = selecting_key(cutter, job);
    cutting->record_count++;
    cutter->is_confused |=
        !record->state || !cutting->wants(cutting, key) || (key == job && cutting->has(cutting, key));
    if (cutter->is_confused)
        return;
    if (record->id.server.size > cutter->shown_server.size)
        buffer_set(&cutter->shown_server, record->id.server);
    for (size_t i = 0; i < record->imitated.count; i++) {
        keys_add(&cutter->imitators, key);
        keys_add(&cutter->imitated, record->imitated.items[i]);
    }
    cutting->piece(cutting, &(Piece){
                                .key = key,
                                .job = job,
                                .ended = state_is(record->state, PBS_WORDING.ended_states),
                                .mine = bytes_is(record->owner, cutter->user),
                                .tag = {&record->state, 1},
                                .bytes = record->bytes,
                            });
}

/* What was taken for an imitation may be a missing job's record, in a layout that is not known. */
static void name_suspects(const Cutter *cutter)
{
    Cutting *cutting = cutter->cutting;
    for (size_t i = 0; i < cutter->imitated.count; i++) {
        JobKey key = cutter->imitated.items[i];
        bool is_own_subjob = job_is_task(key) && job_array(job_number(key)) == cutter->imitators.items[i];
        if (is_own_subjob || (cutting->wants(cutting, key) && !cutting->has(cutting, key)))
            cutting->suspect(cutting, cutter->imitators.items[i]);
    }
}

static void describe_server(const Invocation *invocation, const Cutter *cutter, Ending ending)
{
    Buffer configured = {0};
    PbsId unknown;
    PbsServer server = {.shown = buffer_bytes(&cutter->shown_server)};
    server.all_unknown =
        read_job_message(&PBS_WORDING, ending.errors, &unknown) == &PBS_MESSAGES[PBS_UNKNOWN_JOB];
    if (server.all_unknown)
        buffer_set(&configured, unknown.server);
    else
        pbs_configured_server(invocation, &configured);
    if (!configured.size && !bytes_ends(server.shown, "*"))
        buffer_set(&configured, server.shown);
    server.configured = buffer_bytes(&configured);
    pbs_write_server(&server, &cutter->cutting->footer);
    buffer_release(&configured);
}

Verdict pbs_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                Cutting *cutting)
{
    Cutter cutter = {
        .sink = {.record = cut_record, .header = &cutting->header},
        .cutting = cutting,
        .user = invocation->user,
        .has_subjobs = call->options & PBS_SUBJOBS,
        .expanding = JOB_NONE,
    };
    bool is_understood = pbs_record_reader(pbs_layout(call))(reader, &cutter.sink) && !cutter.is_confused;
    Ending ending = reader_finish(reader);
    Verdict verdict = pbs_judge_query(ending, is_understood);
    if (verdict == VERDICT_DATA) {
        name_suspects(&cutter);
        describe_server(invocation, &cutter, ending);
    }
    buffer_release(&cutter.shown_server);
    keys_release(&cutter.imitators);
    keys_release(&cutter.imitated);
    return verdict == VERDICT_NEXT_VARIANT && variant != PBS_WITH_HISTORY ? VERDICT_DOUBTFUL : verdict;
}
