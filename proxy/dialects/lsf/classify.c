/* Chooses how a call is served. */
#include "proxy/dialects/lsf/lsf.h"

#include "proxy/dialects/lsf/format.h"
#include "proxy/dialects/lsf/request.h"

#include <string.h>

enum {
    OPENLAVA_MAX_INDEX = 65535,
    /* Its -o has room for 15 fields, and the bulk command needs 5. */
    OPENLAVA_MAX_FIELDS = 10,
    /* Without -w, bhist cuts an id to 7 characters. */
    NARROW_MAX_NUMBER = 9999999,
};

typedef struct {
    size_t different;
    bool overlap; /* an array and one of its tasks: bjobs then calls one of them missing */
    uint64_t top_number;
    uint64_t top_index;
} IdSurvey;

static IdSurvey survey_ids(const Call *call)
{
    JobKeys jobs = {0};
    for (size_t i = 0; i < call->operand_count; i++)
        keys_add(&jobs, call->operands[i].job);
    keys_sort(&jobs);
    IdSurvey ids = {.different = jobs.count};
    for (size_t i = 0; i < jobs.count; i++) {
        JobKey job = jobs.items[i];
        ids.top_number = job_number(job);
        ids.overlap |= i > 0 && jobs.items[i - 1] == job_family(job);
        if (job_is_task(job) && job_task_index(job) > ids.top_index)
            ids.top_index = job_task_index(job);
    }
    keys_release(&jobs);
    return ids;
}

static bool selects(const LsfRequest *request, const char *user)
{
    return request->user && strcmp(request->user, user) == 0;
}

static bool shows_ids(const LsfRequest *request)
{
    if (request->layout != LAYOUT_CUSTOM && request->layout != LAYOUT_JSON)
        return request->layout != LAYOUT_OTHER;
    LsfFormat format = lsf_format(bytes_of(request->fields));
    bool readable = request->json ? format.has[FIELD_ID] : format.column[FIELD_ID] > 0;
    return format.understood && readable && !format.key_has_width;
}

static Listing listing_of(const Invocation *invocation, const LsfRequest *request)
{
    if (request->program == PROGRAM_CLUSTER_INFO)
        return LISTS_NO_JOBS;
    if (!shows_ids(request) || request->program != PROGRAM_BJOBS)
        return LISTS_UNREAD_JOBS;
    /* An IBM site can replace the default columns, and these drop the left end of a long id. */
    if (request->ibm && request->layout == LAYOUT_TABLE && !request->wide && !request->with_usage)
        return LISTS_UNREAD_JOBS;
    if (request->filtered)
        return LISTS_SOME_JOBS;
    /* To an administrator, -W shows everybody's jobs. */
    if (selects(request, "all") || (request->with_usage && !request->user))
        return LISTS_ALL_JOBS;
    return !request->user || selects(request, invocation->user) ? LISTS_MY_JOBS : LISTS_SOME_JOBS;
}

static bool can_slice_fields(const LsfRequest *request)
{
    LsfFormat format = lsf_format(bytes_of(request->fields));
    if (!format.understood || (request->json && format.key_has_width))
        return false;
    /* volclava's JSON repeats the process ids of all earlier records. */
    return request->ibm || (format.field_count <= OPENLAVA_MAX_FIELDS && !(request->json && format.has_pids));
}

static bool can_slice(const Invocation *invocation, const LsfRequest *request, const Call *call, IdSurvey ids)
{
    if (request->program == PROGRAM_BACCT || request->filtered || request->altered || ids.overlap)
        return false;
    if (request->user && !selects(request, invocation->user) && !selects(request, "all"))
        return false;
    if (request->ibm ? ids.different < call->operand_count : ids.top_index > OPENLAVA_MAX_INDEX)
        return false;
    if (request->layout == LAYOUT_TIMES)
        return request->wide || ids.top_number <= NARROW_MAX_NUMBER;
    if (request->no_header && request->layout != LAYOUT_TABLE && request->layout != LAYOUT_CUSTOM)
        return false;
    return !request->fields || can_slice_fields(request);
}

static void choose_view(const LsfRequest *request, Call *call)
{
    bool several = call->options & LSF_SEVERAL_IDS;
    /* Given several ids, OpenLava opens with a rule unless it shows the cluster's first job. */
    bool rule_may_lead =
        several && !request->ibm && request->program == PROGRAM_BJOBS && request->layout == LAYOUT_LONG;
    call->kind = CALL_SLICED;
    call->ordered = true;
    call->tabular = request->layout != LAYOUT_LONG && request->layout != LAYOUT_JSON;
    /* An id list makes the server send everybody's jobs, so it is used only where nothing else tells. */
    call->scope = request->program == PROGRAM_BHIST || rule_may_lead ? SCOPE_IDS : SCOPE_USER;
    lsf_add_layout_options(request, request->fields, &call->view);
    /* In a view of its own, IBM LSF's order of several jobs is put to the self-check. */
    if (rule_may_lead || (several && request->ibm))
        words_add(&call->view, "several");
    if (!several && !request->ibm && request->program == PROGRAM_BJOBS) {
        call->options |= LSF_LONE_VIEW;
        words_add(&call->view, "lone");
    }
}

void lsf_classify(const Invocation *invocation, Call *call)
{
    LsfRequest request = lsf_request(invocation, call);
    call->reads_files = request.program == PROGRAM_BHIST || request.program == PROGRAM_BACCT;
    call->accounting = call->reads_files;
    if (request.invalid || request.help) {
        call->kind = request.help ? CALL_FREE : CALL_PASS;
        return;
    }
    call->kind = CALL_WHOLE;
    if (!call->operand_count) {
        call->listing = listing_of(invocation, &request);
        return;
    }
    IdSurvey ids = survey_ids(call);
    call->options = ids.different > 1 ? LSF_SEVERAL_IDS : 0;
    if (can_slice(invocation, &request, call, ids))
        choose_view(&request, call);
}
