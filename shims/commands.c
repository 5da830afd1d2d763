#include "shims/commands.h"

#include "common/memory.h"
#include "common/words.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#define STATUS(dialect, name) {#dialect, #name, ROLE_STATUS, NULL},
#define SUBMIT(dialect, name) {#dialect, #name, ROLE_SUBMIT, NULL},
#define CHANGE(dialect, name) {#dialect, #name, ROLE_CHANGE, NULL},
#define MIXED(dialect, name, verbs) {#dialect, #name, ROLE_MIXED, verbs},
#define CLUSTER(dialect, variable)
const ShimmedCommand SHIMMED_COMMANDS[] = {
#include "all-commands.def"
    {0},
};
#undef STATUS
#undef SUBMIT
#undef CHANGE
#undef MIXED
#undef CLUSTER

#define STATUS(dialect, name)
#define SUBMIT(dialect, name)
#define CHANGE(dialect, name)
#define MIXED(dialect, name, verbs)
#define CLUSTER(dialect, variable) #variable,
static const char *const CLUSTER_VARIABLES[] = {
#include "all-commands.def"
    NULL,
};

const ShimmedCommand *shimmed_command(const char *dialect, const char *name)
{
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (strcmp(command->name, name) == 0 && (!dialect || strcmp(command->dialect, dialect) == 0))
            return command;
    return NULL;
}

bool may_be_status_call(const ShimmedCommand *command, const char *const *args)
{
    for (; *args; args++) {
        size_t length = strlen(*args);
        Bytes verbs = bytes_of(command->status_verbs);
        for (Bytes verb; bytes_take_word(&verbs, &verb);)
            if (length && length <= verb.size && strncasecmp(*args, verb.data, length) == 0)
                return true;
    }
    return false;
}

/* Every call runs this, so it passes over the environment once, and over most entries by their initial. */
uint64_t cluster_of(const char *const *environment)
{
    bool is_initial[UCHAR_MAX + 1] = {0};
    for (const char *const *name = CLUSTER_VARIABLES; *name; name++)
        is_initial[(unsigned char)**name] = true;
    const char *values[COUNT_OF(CLUSTER_VARIABLES)] = {0};
    for (; environment && *environment; environment++)
        for (size_t i = 0; is_initial[(unsigned char)**environment] && CLUSTER_VARIABLES[i]; i++)
            values[i] = values[i] ? values[i] : entry_value(*environment, CLUSTER_VARIABLES[i]);
    uint64_t cluster = 0;
    for (size_t i = 0; CLUSTER_VARIABLES[i]; i++)
        if (values[i])
            cluster = bytes_hash(bytes_of(values[i]), bytes_hash(bytes_of(CLUSTER_VARIABLES[i]), cluster));
    return cluster;
}
