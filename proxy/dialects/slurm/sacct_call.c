/* How a call of sacct is handled, and what its own output shows. */
#include "common/memory.h"
#include "proxy/dialects/options.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/sacct.h"
#include "proxy/dialects/slurm/table.h"
#include "proxy/dialects/slurm/verdict.h"

#include <string.h>
#include <strings.h>

enum { DELIMITER = 256, NAME, NO_CONVERT, UNITS, LOCAL, LOCAL_UID, JSON, LAYOUT, UNSLICED };

/* Those of Slurm 22.05 to 25.11 together. */
static const LongOption LONG_OPTIONS[] = {
    {"accounts", VALUE_REQUIRED, 'A'},
    {"allclusters", VALUE_NONE, 'L'},
    {"allocations", VALUE_NONE, 'X'},
    {"allusers", VALUE_NONE, 'a'},
    {"array", VALUE_NONE, UNSLICED},
    {"associations", VALUE_REQUIRED, 'x'},
    {"batch-script", VALUE_NONE, 'B'},
    {"brief", VALUE_NONE, 'b'},
    {"cluster", VALUE_REQUIRED, 'M'},
    {"clusters", VALUE_REQUIRED, 'M'},
    {"completion", VALUE_NONE, 'c'},
    {"constraints", VALUE_REQUIRED, 'C'},
    {"delimiter", VALUE_REQUIRED, DELIMITER},
    {"duplicates", VALUE_NONE, 'D'},
    {"endtime", VALUE_REQUIRED, 'E'},
    {"env-vars", VALUE_NONE, 'B'},
    {"expand-patterns", VALUE_NONE, UNSLICED},
    {"federation", VALUE_NONE, 'L'},
    {"fields", VALUE_REQUIRED, 'o'},
    {"file", VALUE_REQUIRED, 'f'},
    {"flags", VALUE_REQUIRED, 'F'},
    {"format", VALUE_REQUIRED, 'o'},
    {"gid", VALUE_REQUIRED, 'g'},
    {"group", VALUE_REQUIRED, 'g'},
    {"help", VALUE_NONE, 'h'},
    {"help-fields", VALUE_NONE, 'e'},
    {"helpformat", VALUE_NONE, 'e'},
    {"helpreason", VALUE_NONE, 'h'},
    {"helpstate", VALUE_NONE, 'h'},
    {"jobs", VALUE_REQUIRED, 'j'},
    {"json", VALUE_OPTIONAL, JSON},
    {"local", VALUE_NONE, LOCAL},
    {"long", VALUE_NONE, 'l'},
    {"name", VALUE_REQUIRED, NAME},
    {"ncpus", VALUE_REQUIRED, 'I'},
    {"nnodes", VALUE_REQUIRED, 'i'},
    {"noconvert", VALUE_NONE, NO_CONVERT},
    {"nodelist", VALUE_REQUIRED, 'N'},
    {"noheader", VALUE_NONE, 'n'},
    {"parsable", VALUE_NONE, 'p'},
    {"parsable2", VALUE_NONE, 'P'},
    {"partition", VALUE_REQUIRED, 'r'},
    {"qos", VALUE_REQUIRED, 'q'},
    {"reason", VALUE_REQUIRED, 'R'},
    {"starttime", VALUE_REQUIRED, 'S'},
    {"state", VALUE_REQUIRED, 's'},
    {"timelimit-max", VALUE_REQUIRED, 'K'},
    {"timelimit-min", VALUE_REQUIRED, 'k'},
    {"truncate", VALUE_NONE, 'T'},
    {"uid", VALUE_REQUIRED, 'u'},
    {"units", VALUE_REQUIRED, UNITS},
    {"usage", VALUE_NONE, 'U'},
    {"use-local-uid", VALUE_NONE, LOCAL_UID},
    {"user", VALUE_REQUIRED, 'u'},
    {"verbose", VALUE_NONE, 'v'},
    {"version", VALUE_NONE, 'V'},
    {"wckeys", VALUE_REQUIRED, 'W'},
    {"whole-hetjob", VALUE_OPTIONAL, UNSLICED},
    {"yaml", VALUE_OPTIONAL, LAYOUT},
    {0},
};

typedef struct {
    unsigned options;
    const char *style;
    const char *delimiter;
    Buffer format;
    Words kept; /* options that treat each job by itself, so that a longer list of ids only adds rows */
    IdList ids;
    bool brief;
    bool unsliced;
    bool json;
    const char *schema;
    const char *cluster;
    bool many_clusters;
} Request;

static bool is_among(int code, const char *letters)
{
    return code > 0 && code < DELIMITER && strchr(letters, code);
}

/* By its long name, as not every version has the letter of each. */
static void keep_option(Request *request, int code, const char *value)
{
    const LongOption *option = LONG_OPTIONS;
    while (option->name && option->code != (code == 't' ? 'X' : code))
        option++;
    words_adopt(&request->kept, formatted("--%s%s%s", option->name, value ? "=" : "", value ? value : ""));
}

static bool take_layout(Request *request, int code, const char *value)
{
    if (code == 'o')
        buffer_printf(&request->format, "%s,", value);
    else if (code == 'b')
        request->brief = true;
    else if (code == 'n')
        request->options |= SACCT_NO_HEADER;
    else if (code == 'p' || code == 'P')
        request->style = code == 'p' ? "-p" : "-P";
    else if (code == DELIMITER)
        request->delimiter = value;
    else if (code == LAYOUT || code == 'v' || code == 'c')
        request->options |= SACCT_OTHER_LAYOUT;
    else if (code == 'l') /* excludes -o, and so a key */
        request->unsliced = request->brief = true;
    else if (code == NO_CONVERT || code == UNITS || code == LOCAL_UID || is_among(code, "DTtX"))
        keep_option(request, code, value);
    else
        return false;
    return true;
}

static bool take_selection(Request *request, int code, const char *value, Call *call)
{
    if (code == 'j') {
        IdList ids = slurm_add_operands(call, value);
        request->ids = ids > request->ids ? ids : request->ids;
    } else if (code == 'M' && !request->cluster && slurm_is_one_cluster(value)) {
        request->cluster = value;
        keep_option(request, code, value);
    } else if (code == 'M' || code == 'L') {
        request->many_clusters = true;
    } else if (code == JSON) {
        request->json = true;
        request->schema = value;
    } else if (code == UNSLICED) {
        request->unsliced = true;
    } else if (code == NAME || code == LOCAL || is_among(code, "aACEFgiIkKNqrRsSuWx")) {
        request->options |= SACCT_FILTERED;
        keep_option(request, code, value);
    } else {
        return false;
    }
    return true;
}

/* Passed on are -f, whose path may be relative, and scripts and environments, which are not to be stored. */
static CallKind read_options(const Invocation *invocation, Request *request, Call *call)
{
    Options options =
        options_of(invocation, "aA:bBcC:DeE:f:F:g:hi:I:j:k:K:lLM:nN:o:pPq:r:s:S:Ttu:UvVW:x:X", LONG_OPTIONS);
    for (int code; (code = options_next(&options)) != OPTION_END;) {
        request->options |= is_among(code, "tX") ? SACCT_NO_STEPS : 0;
        if (code == 'a' || (code == 'u' && strcmp(options.value, invocation->user) != 0))
            request->options |= SACCT_OTHER_USERS;
        if (!take_layout(request, code, options.value) && !take_selection(request, code, options.value, call))
            return is_among(code, "heUV") ? CALL_FREE : CALL_PASS;
    }
    return request->ids == IDS_UNREADABLE ? CALL_PASS : CALL_WHOLE;
}

static bool field_is(Bytes field, const char *name)
{
    field = bytes_trim(bytes_head(field, bytes_find(field, "%")));
    return field.size == strlen(name) && strncasecmp(field.data, name, field.size) == 0;
}

static void complete_format(Request *request, const char *const *environment)
{
    const char *preset = environment_get(environment, "SACCT_FORMAT");
    if (request->brief)
        buffer_add_text(&request->format, "jobid,state,exitcode,");
    if (!request->format.size)
        buffer_printf(&request->format, "%s,",
                      preset ? preset : "jobid,jobname,partition,account,alloccpus,state,exitcode");
    buffer_resize(&request->format, request->format.size - 1);
}

static unsigned layout_options(const Request *request)
{
    bool parsable = request->style[0] != '\0';
    unsigned options = parsable ? SACCT_PARSABLE : 0;
    Bytes rest = buffer_bytes(&request->format);
    bool set_off = !parsable || (request->delimiter[0] && !strchr("0123456789_+.", request->delimiter[0]));
    bool first = true;
    for (Bytes field; bytes_take_field(&rest, ',', &field); first = false) {
        /* A width anywhere in the format may be one for the id, and too narrow. */
        bool is_id = field_is(field, "jobid") || field_is(field, "jobidraw");
        if (first && is_id && set_off)
            options |= SACCT_ID_FIRST;
        if (is_id && !parsable && bytes_has(field, "%"))
            options &= ~(unsigned)SACCT_ID_FIRST;
        options |= field_is(field, "state") ? SACCT_SHOWS_STATE : 0;
    }
    return options;
}

static void describe_view(const Request *request, Call *call)
{
    call->kind = CALL_SLICED;
    call->scope = SCOPE_IDS;
    call->ordered = call->operand_count > 1;
    words_add(&call->view, request->style);
    words_add(&call->view, request->style[0] ? request->delimiter : "");
    words_add(&call->view, "-o");
    words_add(&call->view, buffer_text(&request->format));
    words_add_all(&call->view, &request->kept);
}

static void describe_json_call(const Invocation *invocation, const Request *request, Call *call)
{
    call->options |= SLURM_IN_JSON;
    if (!request->unsliced && slurm_json_view(invocation, request->schema, SCOPE_IDS, call))
        words_add_all(&call->view, &request->kept);
}

static void describe_call(const Invocation *invocation, const Request *request, Call *call)
{
    call->accounting = true;
    call->options = request->options | layout_options(request) | (request->json ? SACCT_OTHER_LAYOUT : 0);
    /* A number may stand for a job in each cluster. */
    if (request->many_clusters)
        call->operand_count = 0;
    else
        call->cluster = bytes_of(request->cluster);
    bool readable = !request->many_clusters && !(call->options & SACCT_OTHER_LAYOUT);
    if (!call->operand_count)
        call->listing = readable && (call->options & SACCT_ID_FIRST) ? LISTS_SOME_JOBS : LISTS_UNREAD_JOBS;
    else if (request->ids != IDS_SLICEABLE) /* the end of a step is not that of its job */
        call->options &= ~(unsigned)SACCT_SHOWS_STATE;
    else if (request->json && !(request->options & SACCT_OTHER_LAYOUT))
        describe_json_call(invocation, request, call);
    else if (readable && !request->unsliced)
        describe_view(request, call);
}

void sacct_classify(const Invocation *invocation, Call *call)
{
    Request request = {.style = "", .delimiter = "|"};
    request.many_clusters = environment_get(invocation->environment, "SACCT_FEDERATION") != NULL;
    call->kind = read_options(invocation, &request, call);
    if (call->kind == CALL_WHOLE) {
        request.unsliced |= request.json && (request.format.size || request.brief);
        complete_format(&request, invocation->environment);
        describe_call(invocation, &request, call);
    }
    buffer_release(&request.format);
    words_release(&request.kept);
}

Verdict sacct_judge(const Call *call, Reader *reader, Judging *judging)
{
    size_t header_lines = call->options & SACCT_PARSABLE ? 1 : 2;
    SlurmTable table = {
        .header_lines = call->options & SACCT_NO_HEADER ? 0 : header_lines,
        .id_first = call->options & SACCT_ID_FIRST,
        .shows_state = call->options & SACCT_SHOWS_STATE,
    };
    bool is_table = !(call->options & SACCT_OTHER_LAYOUT) && call->listing != LISTS_UNREAD_JOBS;
    bool is_json = call->options & SLURM_IN_JSON;
    Sightings seen = {.may_hide_ids = !is_table && !is_json};
    if (is_table)
        slurm_read_table(&table, call, reader, &seen, judging);
    Verdict verdict = is_json ? slurm_json_judge(reader, &seen) : slurm_judge_unread(reader);
    sightings_report(&seen, call, call->options & SACCT_FILTERED ? SHOWN_UNSURE : SHOWN_ABSENT, judging);
    return slurm_failed_with(reader_finish(reader), SLURM_NO_ACCOUNTING) ? VERDICT_DATA : verdict;
}
