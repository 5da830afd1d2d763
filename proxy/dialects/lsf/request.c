#include "proxy/dialects/lsf/request.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/lsf.h"
#include "proxy/dialects/options.h"

#include <string.h>

/* What an option does, where no letter of its own says so. */
enum { IS_JSON = 256, IS_NO_HEADER, IS_UNFORMATTED, IS_FILTER, IS_DETAIL, IS_SUMMARY, IS_HELP, IS_UNKNOWN };

/* IBM LSF takes these words after one dash, ahead of clusters of letters. */
static const LongOption BJOBS_WORDS[] = {
    {"-json", VALUE_NONE, IS_JSON},      {"-noheader", VALUE_NONE, IS_NO_HEADER},
    {"-UF", VALUE_NONE, IS_UNFORMATTED}, {"-help", VALUE_NONE, IS_HELP},
    {"-sum", VALUE_NONE, IS_SUMMARY},    {"-psum", VALUE_NONE, IS_SUMMARY},
    {"-ss", VALUE_NONE, IS_SUMMARY},     {"-data", VALUE_NONE, IS_SUMMARY},
    {"-aps", VALUE_NONE, IS_SUMMARY},    {"-prio", VALUE_NONE, IS_SUMMARY},
    {"-plan", VALUE_NONE, IS_SUMMARY},   {"-rusage", VALUE_NONE, IS_SUMMARY},
    {"-env", VALUE_NONE, IS_SUMMARY},    {"-script", VALUE_NONE, IS_SUMMARY},
    {"-aff", VALUE_NONE, IS_DETAIL},     {"-alloc", VALUE_NONE, IS_DETAIL},
    {"-cname", VALUE_NONE, IS_DETAIL},   {"-gpu", VALUE_NONE, IS_DETAIL},
    {"-hms", VALUE_NONE, IS_DETAIL},     {"-hostfile", VALUE_NONE, IS_DETAIL},
    {"-WF", VALUE_NONE, IS_DETAIL},      {"-WL", VALUE_NONE, IS_DETAIL},
    {"-WP", VALUE_NONE, IS_DETAIL},      {"-fwd", VALUE_NONE, IS_FILTER},
    {"-p0", VALUE_NONE, IS_FILTER},      {"-p1", VALUE_NONE, IS_FILTER},
    {"-p2", VALUE_NONE, IS_FILTER},      {"-p3", VALUE_NONE, IS_FILTER},
    {"-pe", VALUE_NONE, IS_FILTER},      {"-pi", VALUE_NONE, IS_FILTER},
    {"-pei", VALUE_NONE, IS_FILTER},     {"-app", VALUE_REQUIRED, IS_FILTER},
    {"-sla", VALUE_REQUIRED, IS_FILTER}, {"-Jd", VALUE_REQUIRED, IS_FILTER},
    {"-Lp", VALUE_REQUIRED, IS_FILTER},  {0},
};

static const LongOption HISTORY_WORDS[] = {
    {"-UF", VALUE_NONE, IS_UNFORMATTED},
    {"-aff", VALUE_NONE, IS_DETAIL},
    {"-cname", VALUE_NONE, IS_DETAIL},
    {"-gpu", VALUE_NONE, IS_DETAIL},
    {"-data", VALUE_NONE, IS_DETAIL},
    {"-hostfile", VALUE_NONE, IS_DETAIL},
    {"-env", VALUE_NONE, IS_SUMMARY},
    {"-script", VALUE_NONE, IS_SUMMARY},
    {"-app", VALUE_REQUIRED, IS_FILTER},
    {"-sla", VALUE_REQUIRED, IS_FILTER},
    {"-Jd", VALUE_REQUIRED, IS_FILTER},
    {"-Lp", VALUE_REQUIRED, IS_FILTER},
    {0},
};

static const LongOption CLUSTER_WORDS[] = {
    {"-json", VALUE_NONE, IS_DETAIL},  {"-noheader", VALUE_NONE, IS_DETAIL},
    {"-alloc", VALUE_NONE, IS_DETAIL}, {"-aff", VALUE_NONE, IS_DETAIL},
    {"-cname", VALUE_NONE, IS_DETAIL}, {"-gpu", VALUE_NONE, IS_DETAIL},
    {"-loc", VALUE_NONE, IS_DETAIL},   {0},
};

typedef struct {
    const char *command;
    LsfProgram program;
    const char *openlava_letters;
    const char *ibm_letters;
    const LongOption *ibm_words;
} Grammar;

/* OpenLava reads -json as -j with the value "son", and -UF likewise. */
static const Grammar GRAMMARS[] = {
    {"bjobs", PROGRAM_BJOBS, "VhladpsrwWAJ:q:u:m:N:P:U:o:j:", "VhladpsrwWAxXJ:q:u:m:N:P:o:g:G:", BJOBS_WORDS},
    {"bhist", PROGRAM_BHIST,
     "VhaAwlbdepstrf:q:m:u:C:D:S:N:J:P:T:n:", "VhaAwlbdepstrf:q:m:u:C:D:S:N:J:P:T:n:g:G:", HISTORY_WORDS},
    {"bacct", PROGRAM_BACCT, "Vhblwdef:q:m:u:C:D:S:N:P:", "Vhblwdexf:q:m:M:u:C:D:S:N:P:U:", HISTORY_WORDS},
    {"bqueues", PROGRAM_CLUSTER_INFO, "Vhlwrm:u:", "Vhlwrm:u:o:", CLUSTER_WORDS},
    {"bhosts", PROGRAM_CLUSTER_INFO, "VhlwsR:", "VhlwsaexXR:o:", CLUSTER_WORDS},
    {"lsid", PROGRAM_CLUSTER_INFO, "Vh", "Vh", NULL},
};

static const Grammar *grammar_of(const char *command)
{
    for (size_t i = 0; i < COUNT_OF(GRAMMARS); i++)
        if (strcmp(GRAMMARS[i].command, command) == 0)
            return &GRAMMARS[i];
    return NULL;
}

static int next_option(Options *options, const LongOption *words)
{
    const Invocation *invocation = options->invocation;
    bool in_cluster = options->cluster && *options->cluster;
    if (in_cluster || options->only_operands || options->next == invocation->arg_count)
        return options_next(options);
    for (; words && words->name; words++) {
        if (strcmp(words->name, invocation->args[options->next]) != 0)
            continue;
        options->next += words->value == VALUE_REQUIRED ? 2 : 1;
        return options->next <= invocation->arg_count ? words->code : OPTION_INVALID;
    }
    return options_next(options);
}

/* Turns the letters whose meaning depends on their program or value into codes. */
static int meaning_of(const LsfRequest *request, int option, const char *value)
{
    bool bjobs = request->program == PROGRAM_BJOBS;
    switch (option) {
    case 'h':
    case 'V':
        return IS_HELP;
    case 'j':
        return strcmp(value, "son") == 0 ? IS_JSON : IS_UNKNOWN;
    case 'U':
        return !bjobs ? IS_SUMMARY : strcmp(value, "F") == 0 ? IS_UNFORMATTED : IS_UNKNOWN;
    case 'A':
    case 'N':
    case 't':
        return IS_SUMMARY;
    case 'f': /* "-" is the cluster's own file, not stdin */
        return value[0] == '/' || strcmp(value, "-") == 0 ? IS_FILTER : IS_UNKNOWN;
    case 'X':
        return IS_DETAIL;
    default:
        return option;
    }
}

static void set_once(LsfRequest *request, const char **setting, const char *value)
{
    request->invalid |= *setting || !*value;
    *setting = value;
}

/* False if the option is not about the layout. */
static bool take_layout_option(LsfRequest *request, int option, const char *value)
{
    request->wide |= option == 'w';
    request->with_usage |= option == 'W';
    request->detailed |= option == 'l' || option == 'b';
    request->unformatted |= option == IS_UNFORMATTED;
    request->json |= option == IS_JSON;
    request->no_header |= option == IS_NO_HEADER;
    request->summary |= option == IS_SUMMARY;
    request->altered |= option == 'b' || option == IS_SUMMARY || option == IS_DETAIL;
    if (option == 'o')
        set_once(request, &request->fields, value);
    if (option == 'n')
        set_once(request, &request->log_count, value);
    return option >= IS_JSON ? option != IS_FILTER : strchr("wWlbon", option) != NULL;
}

static void take_option(LsfRequest *request, int option, const char *value)
{
    if (option == OPTION_INVALID || option == IS_UNKNOWN)
        request->invalid = true;
    else if (option == IS_HELP)
        request->help = true;
    else if (option == 'u')
        set_once(request, &request->user, value);
    else if (option != 'a' && !take_layout_option(request, option, value))
        request->filtered = true;
    /* Whether IBM LSF reads options after ids is not known. */
    request->altered |= request->ibm && request->has_operands;
}

static void take_operand(LsfRequest *request, const char *typed, Call *call)
{
    request->has_operands = true;
    if (!call || request->program == PROGRAM_CLUSTER_INFO || request->invalid)
        return;
    JobKeys jobs = {0};
    if (!lsf_expand_id(bytes_of(typed), &jobs) || call->operand_count + jobs.count > LIMIT_IDS_PER_CALL)
        request->invalid = true;
    for (size_t i = 0; !request->invalid && i < jobs.count; i++)
        call_add_operand(call, job_family(jobs.items[i]), jobs.items[i], bytes_of(typed));
    keys_release(&jobs);
}

static LsfLayout layout_of(const LsfRequest *request)
{
    if (request->program == PROGRAM_CLUSTER_INFO || request->summary)
        return LAYOUT_OTHER;
    if (request->program == PROGRAM_BACCT)
        return LAYOUT_LONG;
    if (request->fields)
        return request->json ? LAYOUT_JSON : LAYOUT_CUSTOM;
    if (request->detailed || request->unformatted)
        return LAYOUT_LONG;
    return request->program == PROGRAM_BHIST ? LAYOUT_TIMES : LAYOUT_TABLE;
}

/* Some mixes are refused and others let one option win, depending on their order. */
static bool mixes_layouts(const LsfRequest *request)
{
    int layouts = (request->wide || request->with_usage) + (request->detailed || request->unformatted) +
                  (request->fields != NULL);
    return layouts > 1 || (request->json && !request->fields);
}

LsfRequest lsf_request(const Invocation *invocation, Call *call)
{
    const Grammar *grammar = grammar_of(invocation->command);
    if (!grammar)
        return (LsfRequest){.invalid = true};
    LsfRequest request = {.program = grammar->program, .ibm = lsf_is_ibm(invocation)};
    Options options =
        options_of(invocation, request.ibm ? grammar->ibm_letters : grammar->openlava_letters, NULL);
    const LongOption *words = request.ibm ? grammar->ibm_words : NULL;
    for (int option; !request.invalid && (option = next_option(&options, words)) != OPTION_END;) {
        if (option == OPTION_OPERAND)
            take_operand(&request, options.value, call);
        else
            take_option(&request, meaning_of(&request, option, options.value), options.value);
    }
    request.invalid |= request.program == PROGRAM_BJOBS && mixes_layouts(&request);
    request.layout = layout_of(&request);
    return request;
}

void lsf_add_layout_options(const LsfRequest *request, const char *fields, Words *args)
{
    const struct {
        bool given;
        const char *word;
    } options[] = {
        {request->wide, "-w"},
        {request->with_usage, "-W"},
        {request->detailed, "-l"},
        {request->unformatted, "-UF"},
        {request->json, "-json"},
        {fields != NULL, "-o"},
        {fields != NULL, fields},
        {request->log_count != NULL, "-n"},
        {request->log_count != NULL, request->log_count},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].given)
            words_add(args, options[i].word);
}
