/* sinfo shows no jobs, so all that matters is whether it ends. */
#include "proxy/dialects/options.h"
#include "proxy/dialects/slurm/commands.h"

enum { HELP = 256, OTHER };

static const LongOption LONG_OPTIONS[] = {
    {"all", VALUE_NONE, 'a'},          {"cluster", VALUE_REQUIRED, 'M'},
    {"clusters", VALUE_REQUIRED, 'M'}, {"dead", VALUE_NONE, 'd'},
    {"exact", VALUE_NONE, 'e'},        {"federation", VALUE_NONE, OTHER},
    {"Format", VALUE_REQUIRED, 'O'},   {"format", VALUE_REQUIRED, 'o'},
    {"future", VALUE_NONE, 'F'},       {"help", VALUE_NONE, HELP},
    {"helpFormat", VALUE_NONE, HELP},  {"helpformat", VALUE_NONE, HELP},
    {"helpstate", VALUE_NONE, HELP},   {"hide", VALUE_NONE, OTHER},
    {"iterate", VALUE_REQUIRED, 'i'},  {"json", VALUE_OPTIONAL, OTHER},
    {"list-reasons", VALUE_NONE, 'R'}, {"local", VALUE_NONE, OTHER},
    {"long", VALUE_NONE, 'l'},         {"noconvert", VALUE_NONE, OTHER},
    {"Node", VALUE_NONE, 'N'},         {"nodes", VALUE_REQUIRED, 'n'},
    {"noheader", VALUE_NONE, 'h'},     {"partition", VALUE_REQUIRED, 'p'},
    {"reservation", VALUE_NONE, 'T'},  {"responding", VALUE_NONE, 'r'},
    {"sort", VALUE_REQUIRED, 'S'},     {"states", VALUE_REQUIRED, 't'},
    {"summarize", VALUE_NONE, 's'},    {"usage", VALUE_NONE, HELP},
    {"verbose", VALUE_NONE, 'v'},      {"version", VALUE_NONE, 'V'},
    {"yaml", VALUE_OPTIONAL, OTHER},   {0},
};

void sinfo_classify(const Invocation *invocation, Call *call)
{
    Options options = options_of(invocation, "adeFhi:lM:n:No:O:p:rRsS:t:TvV", LONG_OPTIONS);
    call->kind = CALL_WHOLE;
    for (int code; call->kind == CALL_WHOLE && (code = options_next(&options)) != OPTION_END;) {
        if (code == HELP || code == 'V')
            call->kind = CALL_FREE;
        else if (code == 'i' || code == OPTION_INVALID)
            call->kind = CALL_PASS;
    }
}
