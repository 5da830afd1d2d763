#include "proxy/dialects/slurm/squeue_request.h"

#include "proxy/dialects/options.h"
#include "proxy/dialects/slurm/ids.h"

#include <string.h>

enum { HELP = 256, HIDE, ME, NO_CONVERT, START, FILTER, JSON, LAYOUT, STATES_ONLY, FEDERATION, UNSLICED };

/* Those of Slurm 22.05 to 25.11 together. */
static const LongOption LONG_OPTIONS[] = {
    {"accounts", VALUE_REQUIRED, 'A'},
    {"all", VALUE_NONE, 'a'},
    {"array", VALUE_NONE, 'r'},
    {"array-unique", VALUE_NONE, UNSLICED},
    {"cluster", VALUE_REQUIRED, 'M'},
    {"clusters", VALUE_REQUIRED, 'M'},
    {"expand-patterns", VALUE_NONE, UNSLICED},
    {"federation", VALUE_NONE, FEDERATION},
    {"Format", VALUE_REQUIRED, 'O'},
    {"format", VALUE_REQUIRED, 'o'},
    {"help", VALUE_NONE, HELP},
    {"helpFormat", VALUE_NONE, HELP},
    {"helpformat", VALUE_NONE, HELP},
    {"helpstate", VALUE_NONE, HELP},
    {"hide", VALUE_NONE, HIDE},
    {"iterate", VALUE_REQUIRED, 'i'},
    {"jobs", VALUE_OPTIONAL, 'j'},
    {"json", VALUE_OPTIONAL, JSON},
    {"licenses", VALUE_REQUIRED, 'L'},
    {"local", VALUE_NONE, UNSLICED},
    {"long", VALUE_NONE, 'l'},
    {"me", VALUE_NONE, ME},
    {"name", VALUE_REQUIRED, 'n'},
    {"noconvert", VALUE_NONE, NO_CONVERT},
    {"node", VALUE_REQUIRED, 'w'},
    {"nodelist", VALUE_REQUIRED, 'w'},
    {"nodes", VALUE_REQUIRED, 'w'},
    {"noheader", VALUE_NONE, 'h'},
    {"notme", VALUE_NONE, FILTER},
    {"only-job-state", VALUE_NONE, STATES_ONLY},
    {"partitions", VALUE_REQUIRED, 'p'},
    {"priority", VALUE_NONE, 'P'},
    {"qos", VALUE_REQUIRED, 'q'},
    {"reservation", VALUE_REQUIRED, 'R'},
    {"running-over", VALUE_REQUIRED, FILTER},
    {"running-under", VALUE_REQUIRED, FILTER},
    {"sib", VALUE_NONE, FEDERATION},
    {"sibling", VALUE_NONE, FEDERATION},
    {"sort", VALUE_REQUIRED, 'S'},
    {"start", VALUE_NONE, START},
    {"states", VALUE_REQUIRED, 't'},
    {"steps", VALUE_OPTIONAL, 's'},
    {"usage", VALUE_NONE, HELP},
    {"user", VALUE_REQUIRED, 'u'},
    {"users", VALUE_REQUIRED, 'u'},
    {"verbose", VALUE_NONE, 'v'},
    {"version", VALUE_NONE, 'V'},
    {"yaml", VALUE_OPTIONAL, LAYOUT},
    {0},
};

typedef struct {
    SqueueRequest request;
    const char *letter_format;
    const char *field_format;
    bool jobs;
    bool start;
    bool all_partitions;
    bool unsliced;
    bool unclear;
} Parsed;

/* An earlier value that squeue would refuse is an error although a later one replaces it. */
static void set_once(Parsed *parsed, const char **setting, const char *value)
{
    parsed->unsliced |= *setting != NULL;
    *setting = value;
}

static bool take_selection(Parsed *parsed, int code, const char *value, const char *user)
{
    switch (code) {
    case 'j':
        parsed->jobs = true;
        if (value)
            set_once(parsed, &parsed->request.ids, value);
        return true;
    case 't':
        set_once(parsed, &parsed->request.states, value);
        return true;
    case 'u':
    case ME:
        set_once(parsed, &parsed->request.users, code == ME ? user : value);
        return true;
    case 'M':
        set_once(parsed, &parsed->request.cluster, value);
        return true;
    case FEDERATION:
        parsed->request.many_clusters = true;
        return true;
    case JSON:
        parsed->request.json = true;
        parsed->request.schema = value;
        return true;
    case 'a':
    case HIDE:
        parsed->all_partitions = code == 'a';
        return true;
    case OPTION_OPERAND:
        parsed->unclear |= parsed->request.operand != NULL;
        parsed->request.operand = value;
        return true;
    default:
        if (code != FILTER && !(code > 0 && code < HELP && strchr("ALnpqRUw", code)))
            return false;
        parsed->request.filtered = true;
        return true;
    }
}

static bool take_layout(Parsed *parsed, int code, const char *value)
{
    SqueueRequest *request = &parsed->request;
    if (code == 'o')
        parsed->letter_format = value;
    else if (code == 'O')
        parsed->field_format = value;
    else if (code == 'S')
        request->sort = value;
    else if (code == 'h')
        request->no_header = true;
    else if (code == 'l')
        request->long_list = true;
    else if (code == 'r')
        request->each_task = true;
    else if (code == NO_CONVERT)
        request->no_convert = true;
    else if (code == START)
        parsed->start = true;
    else if (code == 's')
        request->steps = request->other_layout = true;
    else if (code == STATES_ONLY)
        request->states_only = true;
    else if (code == 'v' || code == LAYOUT)
        request->other_layout = true;
    else if (code == 'P' || code == UNSLICED)
        parsed->unsliced = true;
    else
        return false;
    return true;
}

static bool any_is_set(const char *const *environment, const char *const *names)
{
    for (; *names; names++)
        if (environment_get(environment, *names))
            return true;
    return false;
}

static void take_clusters(SqueueRequest *request, const char *const *environment)
{
    static const char *const FEDERATED[] = {"SQUEUE_FEDERATION", "SQUEUE_SIB", "SQUEUE_SIBLING", NULL};
    const char *list = request->cluster ? request->cluster : environment_get(environment, "SLURM_CLUSTERS");
    request->names_cluster = list != NULL;
    request->many_clusters |= any_is_set(environment, FEDERATED) || (list && !slurm_is_one_cluster(list));
}

static void take_variables(Parsed *parsed, const char *const *environment)
{
    static const char *const FILTERS[] = {"SQUEUE_ACCOUNT",   "SQUEUE_LICENSES", "SQUEUE_NAMES",
                                          "SQUEUE_PARTITION", "SQUEUE_QOS",      NULL};
    static const char *const ROW_CHANGES[] = {"SQUEUE_PRIORITY", "SQUEUE_ARRAY_UNIQUE", NULL};
    SqueueRequest *request = &parsed->request;
    request->filtered |= any_is_set(environment, FILTERS);
    parsed->unsliced |= any_is_set(environment, ROW_CHANGES);
    request->each_task |= environment_get(environment, "SQUEUE_ARRAY") != NULL;
    request->sort = request->sort ? request->sort : environment_get(environment, "SQUEUE_SORT");
    request->states = request->states ? request->states : environment_get(environment, "SQUEUE_STATES");
    request->users = request->users ? request->users : environment_get(environment, "SQUEUE_USERS");
    if (parsed->letter_format || parsed->field_format || request->long_list || parsed->start)
        return;
    parsed->letter_format = environment_get(environment, "SQUEUE_FORMAT");
    parsed->field_format = parsed->letter_format ? NULL : environment_get(environment, "SQUEUE_FORMAT2");
}

static void take_defaults(Parsed *parsed)
{
    SqueueRequest *request = &parsed->request;
    request->format = parsed->letter_format ? parsed->letter_format : parsed->field_format;
    request->named_fields =
        !parsed->letter_format && !parsed->start && (request->format || request->long_list);
    if (parsed->start) {
        parsed->unsliced |= request->long_list;
        request->format =
            parsed->letter_format ? parsed->letter_format : "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
        request->sort = request->sort ? request->sort : "S";
        request->states = request->states ? request->states : "PD";
    } else if (!request->format && request->long_list) {
        request->format = "jobarrayid:.18 ,partition:.9 ,name:.8 ,username:.8 ,state:.8 ,timeused:.10 ,"
                          "timelimit:.9 ,numnodes:.6 ,reasonlist:0";
    } else if (!request->format) {
        request->format = request->states_only ? "%.18i %.2t" : SQUEUE_DEFAULT_FORMAT;
    }
}

/* Releases differ in what they let the state query and JSON go with. */
static bool mixes_layouts(const Parsed *parsed)
{
    const SqueueRequest *request = &parsed->request;
    bool fancy = request->long_list || parsed->start;
    if (request->json)
        return fancy || request->states_only || request->names_cluster;
    return request->states_only && (fancy || request->users || parsed->all_partitions);
}

static CallKind best_kind_of(const Parsed *parsed)
{
    const SqueueRequest *request = &parsed->request;
    bool conflict = parsed->letter_format && (parsed->field_format || request->long_list);
    if (parsed->unclear || conflict || (parsed->request.operand && !parsed->jobs && !request->steps))
        return CALL_PASS;
    bool whole = parsed->unsliced || request->filtered || request->other_layout || request->many_clusters ||
                 mixes_layouts(parsed);
    return whole ? CALL_WHOLE : CALL_SLICED;
}

SqueueRequest squeue_request_of(const Invocation *invocation)
{
    Parsed parsed = {0};
    Options options = options_of(invocation, "A:ahi:j::lL:n:M:O:o:p:Pq:R:rs::S:t:u:U:vVw:", LONG_OPTIONS);
    for (int code; !parsed.unclear && (code = options_next(&options)) != OPTION_END;) {
        if (code == HELP || code == 'V')
            return (SqueueRequest){.best_kind = CALL_FREE, .format = ""};
        if (!take_layout(&parsed, code, options.value) &&
            !take_selection(&parsed, code, options.value, invocation->user))
            parsed.unclear = true;
    }
    /* The value of -j is optional, so that `-j 5` has the list as an operand. */
    if (parsed.jobs && parsed.request.operand)
        set_once(&parsed, &parsed.request.ids, parsed.request.operand);
    take_clusters(&parsed.request, invocation->environment);
    take_variables(&parsed, invocation->environment);
    take_defaults(&parsed);
    parsed.request.best_kind = best_kind_of(&parsed);
    return parsed.request;
}

size_t squeue_lines_above_header(const SqueueRequest *request)
{
    return (size_t)request->long_list + (size_t)request->names_cluster;
}

bool squeue_is_only_for(const SqueueRequest *request, const char *user)
{
    return request->users && strcmp(request->users, user) == 0;
}
