/* How a call of squeue is handled, and what its own output shows. */
#include "common/memory.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/squeue.h"
#include "proxy/dialects/slurm/table.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct {
    SlurmTable table;
    bool free_text; /* a field may hold a newline, and then something that looks like a row */
} Layout;

/* One field of a format. */
typedef struct {
    Bytes name;
    bool right_aligned;
    uint64_t width;
    Bytes suffix;
} Column;

bool squeue_read_states(const char *list, StateSet *states)
{
    *states = list && strcasecmp(list, "all") == 0 ? SQUEUE_ALL_STATES : SQUEUE_DEFAULT_STATES;
    if (!list || *states)
        return true;
    Bytes name;
    for (Bytes rest = bytes_of(list); bytes_take_field(&rest, ',', &name);) {
        const SlurmState *state = slurm_state_typed(name);
        /* A state without a code does not show in the key of a row. */
        if (!state || strcmp(state->code, state->name) == 0)
            return false;
        *states |= slurm_state_bit(state);
    }
    return *states != 0;
}

/* Reads ".8j " of -o, or "name:.8 " of -O. */
static Column read_column(Bytes text, bool named)
{
    enum { NAMED_WIDTH = 20 };
    Column column = {.width = named && !bytes_has(text, ":") ? NAMED_WIDTH : 0};
    if (named)
        bytes_take_field(&text, ':', &column.name);
    column.right_aligned = bytes_take_prefix(&text, ".");
    bytes_take_number(&text, &column.width);
    if (!named)
        column.name = bytes_head(text, 1);
    column.suffix = bytes_after(text, named ? 0 : 1);
    return column;
}

/* Letters are of -o and keep their case; words are of -O. */
static bool is_one_of(Bytes name, const char *names)
{
    Bytes known;
    for (Bytes rest = bytes_of(names); bytes_take_word(&rest, &known);)
        if (name.size == 1 ? bytes_equal(name, known)
                           : name.size == known.size && strncasecmp(name.data, known.data, name.size) == 0)
            return true;
    return false;
}

static bool holds_whole_id(const Column *column, bool is_last)
{
    enum { SAFE_WIDTH = 18 };
    char next = column->suffix.size ? column->suffix.data[0] : '\0';
    bool set_off = next ? !isdigit((unsigned char)next) && !strchr("_+.", next)
                        : is_last || (column->width && !column->right_aligned);
    return is_one_of(column->name, "i jobarrayid") && set_off &&
           (!column->width || column->width >= SAFE_WIDTH);
}

static Layout layout_of(const SqueueRequest *request)
{
    Layout layout = {.table.header_lines = request->no_header ? 0 : 1 + squeue_lines_above_header(request)};
    Bytes rest = bytes_of(request->format);
    bool first = request->named_fields || bytes_take_prefix(&rest, "%");
    for (Bytes text; bytes_take_field(&rest, request->named_fields ? ',' : '%', &text); first = false) {
        Column column = read_column(text, request->named_fields);
        if (first && holds_whole_id(&column, !rest.size)) {
            layout.table.id_first = true;
            layout.table.id_width = column.right_aligned ? column.width : 0;
        }
        /* What is left of a short field cannot fill the column of a right-aligned id. */
        bool harmless = column.width && column.width < layout.table.id_width;
        layout.table.shows_state |= is_one_of(column.name, "t T state statecompact");
        layout.free_text |=
            !harmless && !is_one_of(column.name, "A B C D F K L M N P Q R S T U V a e g i l m p q r t u "
                                                 "jobid jobarrayid state statecompact reasonlist");
    }
    return layout;
}

static bool may_hide_my_live_jobs(const SqueueRequest *request, const Invocation *invocation)
{
    return request->filtered || (request->users && !squeue_is_only_for(request, invocation->user)) ||
           (request->states && strcasecmp(request->states, "all") != 0);
}

static bool is_table(const SqueueRequest *request)
{
    return !request->other_layout && !request->json && !request->many_clusters;
}

static Listing listing_of(const SqueueRequest *request, const Invocation *invocation)
{
    Layout layout = layout_of(request);
    if (!is_table(request) || !layout.table.id_first)
        return LISTS_UNREAD_JOBS;
    if (may_hide_my_live_jobs(request, invocation))
        return LISTS_SOME_JOBS;
    return squeue_is_only_for(request, invocation->user) && !layout.free_text ? LISTS_MY_JOBS
                                                                              : LISTS_ALL_JOBS;
}

static bool can_slice(const SqueueRequest *request, const Invocation *invocation, const Call *call)
{
    StateSet states;
    /* %all works only as the whole format, which leaves no room for a key. */
    bool all_fields = !request->named_fields && strcasestr(request->format, "%all");
    /* The state query prints jobs in the order in which they were named, and repeats them. */
    if (request->states_only && (call->operand_count > 1 || !slurm_has(invocation, SLURM_HAS_STATE_QUERY)))
        return false;
    return request->best_kind == CALL_SLICED && !all_fields && squeue_read_states(request->states, &states) &&
           (!request->users || squeue_is_only_for(request, invocation->user));
}

static void describe_view(const SqueueRequest *request, Call *call)
{
    bool each_task = request->each_task || request->states_only;
    for (size_t i = 0; i < call->operand_count; i++)
        each_task |= job_is_task(call->operands[i].job);
    call->kind = CALL_SLICED;
    call->scope = request->states_only ? SCOPE_IDS : SCOPE_USER;
    call->ordered = call->operand_count > 1;
    words_add(&call->view, request->named_fields ? "-O" : "-o");
    words_add(&call->view, request->format);
    if (request->long_list)
        words_add(&call->view, "-l");
    if (each_task)
        words_add(&call->view, "-r");
    if (request->no_convert)
        words_add(&call->view, "--noconvert");
    if (request->cluster)
        words_adopt(&call->view, formatted("--clusters=%s", request->cluster));
    if (request->states_only)
        words_add(&call->view, "--only-job-state");
    if (request->sort) {
        words_add(&call->view, "-S");
        words_add(&call->view, request->sort);
    }
}

static void describe_json_view(const Invocation *invocation, const SqueueRequest *request, Call *call)
{
    if (!slurm_json_view(invocation, request->schema, SCOPE_USER, call))
        return;
    words_add(&call->view, "--all");
    words_add(&call->view, "--states=all");
}

void squeue_classify(const Invocation *invocation, Call *call)
{
    SqueueRequest request = squeue_request_of(invocation);
    call->kind = request.best_kind;
    if (call->kind == CALL_PASS || call->kind == CALL_FREE)
        return;
    call->kind = CALL_WHOLE;
    if (!request.many_clusters)
        call->cluster = bytes_of(request.cluster);
    /* A number may stand for a job in each cluster. */
    if (!request.ids || request.many_clusters) {
        call->listing = listing_of(&request, invocation);
        return;
    }
    IdList ids = slurm_add_operands(call, request.ids);
    bool sliced = ids == IDS_SLICEABLE && can_slice(&request, invocation, call);
    if (ids == IDS_SLICEABLE && request.json && !request.other_layout)
        call->options = SLURM_IN_JSON;
    if (ids == IDS_UNREADABLE)
        call->kind = CALL_PASS;
    else if (sliced && request.json)
        describe_json_view(invocation, &request, call);
    else if (sliced)
        describe_view(&request, call);
}

/* What it means that a job which is named has no row. Only a job that no filter could hide is denied. */
static Presence presence_of_unseen(const SqueueRequest *request, const Invocation *invocation,
                                   const Call *call)
{
    if (may_hide_my_live_jobs(request, invocation))
        return SHOWN_UNSURE;
    /* It may be another user's, but if it is the user's then it must not be shown as live again. */
    if (request->users)
        return SHOWN_OMITTED;
    if (request->states)
        return SHOWN_ABSENT;
    /* A lone number that is unknown is an error, so one without a row is hidden for having ended. */
    bool is_lone = call->operand_count == 1 && call->operands[0].job == call->operands[0].key;
    return is_lone && !request->states_only ? SHOWN_ENDED : SHOWN_OMITTED;
}

Verdict squeue_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    SqueueRequest request = squeue_request_of(invocation);
    SlurmTable table = layout_of(&request).table;
    bool readable = is_table(&request) && call->listing != LISTS_UNREAD_JOBS;
    bool is_json = call->options & SLURM_IN_JSON;
    Sightings seen = {.may_hide_ids = !readable && !is_json};
    if (readable)
        slurm_read_table(&table, call, reader, &seen, judging);
    Verdict verdict = is_json ? slurm_json_judge(reader, &seen) : slurm_judge_unread(reader);
    Ending ending = reader_finish(reader);
    bool denied = slurm_failed_with(ending, SLURM_UNKNOWN_JOB);
    seen.may_hide_ids &= !denied;
    sightings_report(&seen, call, denied ? SHOWN_ABSENT : presence_of_unseen(&request, invocation, call),
                     judging);
    if (request.states_only && slurm_failed_silently(ending))
        return VERDICT_FAILED;
    return denied ? VERDICT_DATA : verdict;
}
