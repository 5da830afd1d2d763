/* scontrol's verbs. Whatever is not known to only read counts as a change. */
#include "common/memory.h"
#include "proxy/dialects/options.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/scontrol_records.h"
#include "proxy/dialects/slurm/version.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FEDERATION = 256, HIDE, JSON, LAYOUT, LOCAL };

static const LongOption LONG_OPTIONS[] = {
    {"all", VALUE_NONE, 'a'},
    {"cluster", VALUE_REQUIRED, 'M'},
    {"clusters", VALUE_REQUIRED, 'M'},
    {"details", VALUE_NONE, 'd'},
    {"federation", VALUE_NONE, FEDERATION},
    {"future", VALUE_NONE, 'F'},
    {"help", VALUE_NONE, 'h'},
    {"hide", VALUE_NONE, HIDE},
    {"json", VALUE_OPTIONAL, JSON},
    {"local", VALUE_NONE, LOCAL},
    {"oneliner", VALUE_NONE, 'o'},
    {"quiet", VALUE_NONE, 'Q'},
    {"sibling", VALUE_NONE, FEDERATION},
    {"uid", VALUE_REQUIRED, 'u'},
    {"usage", VALUE_NONE, 'h'},
    {"verbose", VALUE_NONE, 'v'},
    {"version", VALUE_NONE, 'V'},
    {"yaml", VALUE_OPTIONAL, LAYOUT},
    {0},
};

typedef enum {
    MEANS_UNKNOWN,
    MEANS_LOCAL,    /* asks no server */
    MEANS_UNCACHED, /* reads, but about this moment or this host */
    MEANS_SHOW,     /* the verb */
    MEANS_CLUSTER,  /* shows something other than jobs */
    MEANS_JOBS,     /* shows jobs, or names one in an update */
    MEANS_STEPS,    /* shows steps */
    MEANS_JOB_LIST, /* changes the jobs that follow */
    MEANS_UPDATE,
} Meaning;

/* A word may be cut down to `shortest` letters, in any case. The first that fits counts. */
typedef struct {
    const char *word;
    size_t shortest;
    Meaning meaning;
} Keyword;

static const Keyword VERBS[] = {
    {"show", 3, MEANS_SHOW},         {"help", 2, MEANS_LOCAL},
    {"version", 4, MEANS_LOCAL},     {"listpids", 1, MEANS_LOCAL},
    {"listjobs", 1, MEANS_LOCAL},    {"liststeps", 1, MEANS_LOCAL},
    {"errnumstr", 2, MEANS_LOCAL},   {"errnostr", 2, MEANS_LOCAL},
    {"ping", 3, MEANS_UNCACHED},     {"completing", 3, MEANS_UNCACHED},
    {"pidinfo", 3, MEANS_UNCACHED},  {"wait_job", 2, MEANS_UNCACHED},
    {"write", 5, MEANS_UNCACHED},    {"token", 3, MEANS_UNCACHED},
    {"getaddrs", 8, MEANS_UNCACHED}, {"gethost", 7, MEANS_UNCACHED},
    {"getent", 6, MEANS_UNCACHED},   {"callerid", 3, MEANS_UNCACHED},
    {"holdu", 4, MEANS_JOB_LIST},    {"uhold", 5, MEANS_JOB_LIST},
    {"release", 3, MEANS_JOB_LIST},  {"requeuehold", 3, MEANS_JOB_LIST},
    {"suspend", 2, MEANS_JOB_LIST},  {"resume", 3, MEANS_JOB_LIST},
    {"update", 1, MEANS_UPDATE},     {0},
};

static const Keyword ENTITIES[] = {
    {"jobs", 1, MEANS_JOBS},
    {"jobid", 1, MEANS_JOBS},
    {"steps", 2, MEANS_STEPS},
    {"hostnames", 5, MEANS_LOCAL},
    {"hostlistsorted", 5, MEANS_LOCAL},
    {"assoc_mgr", 2, MEANS_CLUSTER},
    {"burstbuffer", 2, MEANS_CLUSTER},
    {"cache", 2, MEANS_CLUSTER},
    {"config", 1, MEANS_CLUSTER},
    {"federations", 1, MEANS_CLUSTER},
    {"licenses", 2, MEANS_CLUSTER},
    {"nodes", 1, MEANS_CLUSTER},
    {"partitions", 2, MEANS_CLUSTER},
    {"partitionname", 2, MEANS_CLUSTER},
    {"reservations", 1, MEANS_CLUSTER},
    {"reservationname", 1, MEANS_CLUSTER},
    {"topology", 1, MEANS_CLUSTER},
    {0},
};

static const Keyword JOB_ID[] = {{"jobid", 3, MEANS_JOBS}, {0}};

typedef struct {
    const char **words; /* the verb and what follows it, less options */
    size_t count;
    size_t capacity;
    bool help;
    bool invalid;
    bool details;
    bool one_line;
    bool unsliced;
    bool other_layout;
    bool json;
    const char *schema;
    const char *cluster;
    bool many_clusters;
} Request;

/* Of what stands before any "=". */
static Meaning meaning_of(const char *text, const Keyword *keywords)
{
    size_t size = strcspn(text, "=");
    for (; keywords->word; keywords++)
        if (size >= keywords->shortest && strncasecmp(text, keywords->word, size) == 0)
            return keywords->meaning;
    return MEANS_UNKNOWN;
}

static Meaning verb_of(const Request *request)
{
    return request->count && !strchr(request->words[0], '=') ? meaning_of(request->words[0], VERBS)
                                                             : MEANS_UNKNOWN;
}

static void take_option(Request *request, int code, const char *value)
{
    request->help |= code == 'h' || code == 'V';
    request->invalid |= code == OPTION_INVALID;
    request->details = code == 'd' || (request->details && code != HIDE);
    request->one_line |= code == 'o';
    request->unsliced |= code == 'Q' || code == 'u' || code == LOCAL;
    request->other_layout |= code == 'v' || code == LAYOUT;
    request->json |= code == JSON;
    request->schema = code == JSON ? value : request->schema;
    request->cluster = code == 'M' ? value : request->cluster;
    request->many_clusters |= code == FEDERATION || (code == 'M' && !slurm_is_one_cluster(value));
}

static Request request_of(const Invocation *invocation)
{
    static const char *const FEDERATED[] = {"SCONTROL_FEDERATION", "SCONTROL_SIB", "SCONTROL_SIBLING"};
    const char *clusters = environment_get(invocation->environment, "SLURM_CLUSTERS");
    Request request = {.many_clusters = clusters && !slurm_is_one_cluster(clusters)};
    for (size_t i = 0; i < COUNT_OF(FEDERATED); i++)
        request.many_clusters |= environment_get(invocation->environment, FEDERATED[i]) != NULL;
    Options options = options_of(invocation, "adhM:FoQu:vV", LONG_OPTIONS);
    for (int code; (code = options_next(&options)) != OPTION_END;) {
        if (code == OPTION_OPERAND) {
            request.words = make_room(request.words, request.count, &request.capacity, sizeof *request.words);
            request.words[request.count++] = options.value;
        }
        take_option(&request, code, options.value);
    }
    return request;
}

static void describe_view(const Invocation *invocation, const Request *request, Call *call)
{
    bool is_task = job_is_task(call->operands[0].job);
    /* Releases differ in how they print a task, and deny one. */
    if (is_task && !slurm_has(invocation, SLURM_TELLS_RELEASE))
        return;
    /* In JSON, a task stands for its whole array. */
    if (request->json && (is_task || !slurm_json_view(invocation, request->schema, SCOPE_CLUSTER, call)))
        return;
    call->kind = CALL_SLICED;
    call->scope = is_task ? SCOPE_IDS : SCOPE_CLUSTER;
    /* A job that is named is shown even in a hidden partition. */
    if (!is_task)
        words_add(&call->view, "-a");
    if (request->cluster)
        words_adopt(&call->view, formatted("--clusters=%s", request->cluster));
    if (request->details)
        words_add(&call->view, "-d");
    if (request->one_line)
        words_add(&call->view, "-o");
    words_add(&call->view, "show");
    words_add(&call->view, "job");
}

static void classify_show_job(const Invocation *invocation, const Request *request, Call *call)
{
    const char *joined = strchr(request->words[1], '=');
    const char *id = joined ? joined + 1 : request->count > 2 ? request->words[2] : NULL;
    bool readable = !request->other_layout && !request->many_clusters;
    bool is_text = readable && !request->json;
    call->kind = CALL_WHOLE;
    call->options = (request->one_line ? SCONTROL_ONE_LINE : 0) | (is_text ? SCONTROL_SHOWS_JOBS : 0);
    /* A number may stand for a job in each cluster. */
    if (!id || request->many_clusters) {
        call->listing = is_text ? LISTS_ALL_JOBS : LISTS_UNREAD_JOBS;
        return;
    }
    IdList ids = slurm_add_operands(call, id);
    call->options |= ids == IDS_SLICEABLE && readable && request->json ? SLURM_IN_JSON : 0;
    if (ids == IDS_UNREADABLE || call->operand_count > 1 || request->count > (joined ? 2 : 3))
        call->kind = CALL_PASS;
    else if (ids == IDS_SLICEABLE && readable && !request->unsliced)
        describe_view(invocation, request, call);
    else if (ids != IDS_SLICEABLE) /* the end of a component is not that of its job */
        call->options &= ~(unsigned)SCONTROL_SHOWS_JOBS;
}

static void classify_show(const Invocation *invocation, const Request *request, Call *call)
{
    Meaning entity = request->count > 1 ? meaning_of(request->words[1], ENTITIES) : MEANS_UNKNOWN;
    if (request->invalid)
        return;
    if (!request->many_clusters)
        call->cluster = bytes_of(request->cluster);
    if (entity == MEANS_JOBS) {
        classify_show_job(invocation, request, call);
    } else if (entity == MEANS_LOCAL) {
        call->kind = CALL_FREE;
    } else if (entity != MEANS_UNKNOWN) {
        call->kind = CALL_WHOLE;
        call->listing = entity == MEANS_STEPS ? LISTS_UNREAD_JOBS : LISTS_NO_JOBS;
    }
}

void scontrol_classify(const Invocation *invocation, Call *call)
{
    Request request = request_of(invocation);
    Meaning verb = verb_of(&request);
    if ((request.help && !request.invalid) || verb == MEANS_LOCAL)
        call->kind = CALL_FREE;
    else if (verb == MEANS_SHOW)
        classify_show(invocation, &request, call);
    else if (verb != MEANS_UNCACHED)
        call->kind = CALL_CHANGE;
    free(request.words);
}

/* False if the word may choose jobs in another way than by id. */
static bool add_named_jobs(const char *word, Meaning verb, Call *named)
{
    const char *value = strchr(word, '=');
    if (value && meaning_of(word, JOB_ID) == MEANS_JOBS)
        return slurm_add_operands(named, value + 1) != IDS_UNREADABLE;
    if (verb == MEANS_UPDATE || strncasecmp(word, "state=", strlen("state=")) == 0)
        return true;
    return slurm_add_operands(named, word) != IDS_UNREADABLE;
}

bool scontrol_changed_jobs(const Invocation *invocation, Call *named)
{
    Request request = request_of(invocation);
    Meaning verb = verb_of(&request);
    bool clear = !request.invalid && (verb == MEANS_JOB_LIST || verb == MEANS_UPDATE);
    for (size_t i = 1; clear && i < request.count; i++)
        clear = add_named_jobs(request.words[i], verb, named);
    free(request.words);
    return clear;
}
