/* Puts qstat's answer about some ids together: id by id, or with -E as one request. */
#include "common/memory.h"
#include "proxy/dialects/pbs/pbs.h"

#include <stdlib.h>

typedef enum { FOUND, FINISHED, ABSENT } Finding;

/* An operand, and what the bulk command found of it. */
typedef struct {
    size_t index;
    PbsId id;
    Bytes number; /* as typed, up to the server */
    const Selected *pieces;
    size_t piece_count;
    Finding finding;
} Asked;

typedef struct {
    const Call *call;
    const Selection *selection;
    PbsServer server;
    Asked *asked;
    size_t count;
    size_t found_count;
    bool shows_first_only;
} Request;

static char state_of(const Asked *asked)
{
    return asked->piece_count && asked->pieces[0].piece.tag.size ? asked->pieces[0].piece.tag.data[0] : '\0';
}

static void look_up_operands(Request *request)
{
    const Selection *selection = request->selection;
    size_t next = 0;
    for (size_t i = 0; i < request->count; i++) {
        Bytes typed = request->call->operands[i].typed;
        Asked *asked = &request->asked[i];
        *asked = (Asked){.index = i, .id = pbs_read_typed_id(typed), .number = short_host(typed)};
        for (; next < selection->count && selection->pieces[next].operand == i; next++)
            if (asked->piece_count++ == 0)
                asked->pieces = &selection->pieces[next];
        bool is_hidden = state_of(asked) == 'F' && !(request->call->options & PBS_HISTORY);
        asked->finding = !asked->piece_count ? ABSENT : is_hidden ? FINISHED : FOUND;
        request->found_count += asked->finding == FOUND;
    }
}

/* qstat sorts -E by the name as typed, and prints a header again for each name that it connects to. */
static bool names_one_server(const Request *request)
{
    const PbsServer *server = &request->server;
    bool is_express = request->call->options & PBS_EXPRESS;
    Bytes first = {0};
    for (size_t i = 0; i < request->count; i++) {
        Bytes name = request->asked[i].id.server;
        if (!pbs_is_same_server(server, name))
            return false;
        if (is_express ? !name.size : pbs_is_default_server(server, name))
            name = server->configured;
        if (i == 0)
            first = name;
        else if ((is_express || request->call->tabular) && !bytes_equal(name, first))
            return false;
    }
    return true;
}

/* With query_other_jobs off, the bulk command also leaves out others' jobs, for which qstat has no error. */
static bool is_unknown(const Request *request, const Asked *asked, const Asked *first_absent)
{
    const Selection *selection = request->selection;
    bool was_mine = selection->was_mine && selection->was_mine[asked->index];
    if (!request->server.configured.size)
        return false;
    if (!job_is_task(asked->id.key))
        return was_mine || (request->server.all_unknown && asked->id.key == first_absent->id.key);
    /* Any index of a finished array "has finished". */
    return was_mine && (request->call->options & PBS_HISTORY || selection->variant != PBS_WITH_HISTORY);
}

static bool can_tell_every_finding(const Request *request)
{
    bool is_silent_on_misses = request->call->options & PBS_EXPRESS && request->found_count;
    const Asked *first_absent = NULL;
    for (const Asked *asked = request->asked; asked < request->asked + request->count; asked++) {
        /* Without -x, qstat follows a moved job to its new server. */
        if (state_of(asked) == 'M' && !(request->call->options & PBS_HISTORY))
            return false;
        if (asked->finding != ABSENT || is_silent_on_misses)
            continue;
        first_absent = first_absent ? first_absent : asked;
        if (!is_unknown(request, asked, first_absent))
            return false;
    }
    return true;
}

/* Without -E, the builds that indent JSON with tabs lose all jobs but the first request's. */
static bool json_may_drop_jobs(const Request *request)
{
    return pbs_layout(request->call) == PBS_JSON && !(request->call->options & PBS_EXPRESS) &&
           request->found_count > 1 && pbs_json_has_tabs(request->selection->header);
}

static bool is_sliceable(const Invocation *invocation, const Request *request)
{
    if (request->call->options & PBS_HISTORY && request->selection->variant != PBS_WITH_HISTORY)
        return false;
    /* The fault was seen in this version. Another may have mended it. */
    if (request->shows_first_only && !bytes_is(bytes_of(invocation->version), "PBS 23.06.06"))
        return false;
    return names_one_server(request) && can_tell_every_finding(request);
}

static int compare_numbers(const void *a, const void *b)
{
    const Asked *left = a;
    const Asked *right = b;
    JobKey difference = job_family(left->id.key) - job_family(right->id.key);
    if (difference)
        return difference < 0 ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

static void write_error(const Request *request, const Asked *asked, Answer *answer)
{
    const JobMessage *message =
        &PBS_MESSAGES[asked->finding == FINISHED ? PBS_FINISHED_JOB : PBS_UNKNOWN_JOB];
    bool is_default = pbs_is_default_server(&request->server, asked->id.server);
    Bytes server = is_default ? request->server.configured : asked->id.server;
    answer_errf(answer, "%s%.*s.%.*s%s", message->before, BYTES_ARG(asked->number), BYTES_ARG(server),
                message->after);
    answer->status = message->status;
}

/* One request has one error, about its last id, and only if it found nothing. */
static bool has_error(const Request *request, size_t position)
{
    if (request->call->options & PBS_EXPRESS)
        return !request->found_count && position + 1 == request->count;
    return request->asked[position].finding != FOUND;
}

static void write_text(const Request *request, Answer *answer)
{
    /* The header goes with the first request, whatever later ones find. */
    if (request->call->options & PBS_EXPRESS ? request->found_count > 0 : request->asked[0].finding == FOUND)
        answer_out(answer, request->selection->header);
    for (size_t i = 0; i < request->count; i++) {
        const Asked *asked = &request->asked[i];
        if (has_error(request, i))
            write_error(request, asked, answer);
        for (size_t j = 0; asked->finding == FOUND && j < asked->piece_count; j++)
            answer_out(answer, asked->pieces[j].piece.bytes);
    }
}

/* The document is printed last, so after all errors. */
static void write_json(const Request *request, Answer *answer)
{
    for (size_t i = 0; i < request->count; i++)
        if (has_error(request, i))
            write_error(request, &request->asked[i], answer);
    pbs_open_json(request->selection->header, request->found_count > 0, answer);
    const char *separator = "";
    for (const Asked *asked = request->asked; asked < request->asked + request->count; asked++) {
        for (size_t j = 0; asked->finding == FOUND && j < asked->piece_count; j++) {
            answer_out(answer, bytes_of(separator));
            answer_out(answer, asked->pieces[j].piece.bytes);
            separator = ",\n";
        }
        if (request->shows_first_only && asked->finding == FOUND)
            break;
    }
    pbs_close_json(request->selection->header, request->found_count > 0, answer);
}

Assembly pbs_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    Request request = {
        .call = call,
        .selection = selection,
        .server = pbs_read_server(selection->footer),
        .asked = allocate(call->operand_count * sizeof(Asked)),
        .count = call->operand_count,
    };
    look_up_operands(&request);
    request.shows_first_only = json_may_drop_jobs(&request);
    bool is_exact = is_sliceable(invocation, &request);
    if (is_exact && call->options & PBS_EXPRESS)
        qsort(request.asked, request.count, sizeof(Asked), compare_numbers);
    if (is_exact)
        (pbs_layout(call) == PBS_JSON ? write_json : write_text)(&request, answer);
    free(request.asked);
    return is_exact ? ASSEMBLED : NOT_SLICEABLE;
}
