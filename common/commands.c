#include "common/commands.h"

#include "common/words.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STATUS(scheduler, program) COMMAND(#scheduler, #program, .role = ROLE_STATUS)
#define SUBMIT(scheduler, program) COMMAND(#scheduler, #program, .role = ROLE_SUBMIT)
#define INTERACTIVE(scheduler, program) COMMAND(#scheduler, #program, .role = ROLE_INTERACTIVE)
#define CHANGE(scheduler, program) COMMAND(#scheduler, #program, .role = ROLE_CHANGE)
#define MIXED(scheduler, program, verbs) COMMAND(#scheduler, #program, ROLE_MIXED, .status_verbs = (verbs))
#define CHANGE_ALL(scheduler, program) COMMAND(#scheduler, #program, ROLE_CHANGE, .is_generic = true)
#define QUERY(scheduler, program, what) COMMAND(#scheduler, #program, ROLE_STATUS, "", true, SHOWS_##what, "")
#define QUERY_OR_CHANGE(scheduler, program, what, verbs, options)                                            \
    COMMAND(#scheduler, #program, ROLE_MIXED, verbs, true, SHOWS_##what, options)

#define CLUSTER(scheduler, variable) TRAIT(TRAIT_CLUSTER, #scheduler, NULL, #variable)
#define KNOWN_BY(scheduler, program) TRAIT(TRAIT_KNOWN_BY, #scheduler, NULL, #program)
#define HELP(scheduler, argument) TRAIT(TRAIT_HELP, #scheduler, NULL, argument)
#define JOB_VARIABLE(scheduler, variable) TRAIT(TRAIT_JOB_VARIABLE, #scheduler, NULL, #variable)
#define RUN_VARIABLE(scheduler, variable) TRAIT(TRAIT_RUN_VARIABLE, #scheduler, NULL, #variable)
#define HOOK(scheduler, start) TRAIT(TRAIT_HOOK, #scheduler, NULL, start)
#define STEP(scheduler, program, argument) TRAIT(TRAIT_STEP, #scheduler, #program, argument)
#define ITERATES(scheduler, program, letters) TRAIT(TRAIT_ITERATES, #scheduler, #program, letters)
#define ID_LINE(scheduler, phrase) TRAIT(TRAIT_ID_LINE, #scheduler, NULL, phrase)
#define UNREACHED(scheduler, phrase) TRAIT(TRAIT_UNREACHED, #scheduler, NULL, phrase)

#define COMMAND(...) {__VA_ARGS__},
#define TRAIT(...)
const ShimmedCommand SHIMMED_COMMANDS[] = {
#include "all-commands.def"
    {0},
};
#undef COMMAND
#undef TRAIT

#define COMMAND(...)
#define TRAIT(...) {__VA_ARGS__},
const Trait TRAITS[] = {
#include "all-commands.def"
    {0},
};

const ShimmedCommand *shimmed_command(const char *dialect, const char *name)
{
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (command->name[0] == name[0] && strcmp(command->name, name) == 0 &&
            (!dialect || strcmp(command->dialect, dialect) == 0))
            return command;
    return NULL;
}

static bool abbreviates_a_verb(const ShimmedCommand *command, const char *const *args)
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

static bool matches_any(const char *patterns, const char *argument, int flags)
{
    bool matches = false;
    Bytes rest = bytes_of(patterns);
    for (Bytes word; !matches && bytes_take_word(&rest, &word);) {
        char *pattern = bytes_copy(word);
        matches = fnmatch(pattern, argument, flags) == 0;
        free(pattern);
    }
    return matches;
}

/* How many arguments the option takes up, itself included; 0 if it is not among `options`. */
static size_t option_width(const char *options, const char *option)
{
    if (matches_any(options, option, 0))
        return 1;
    size_t letter_count = strcspn(options, " -");
    for (const char *letter = option + 1; *letter; letter++) {
        const char *known = memchr(options, *letter, letter_count);
        if (!known || *letter == ':')
            return 0;
        if (known[1] == ':')
            return letter[1] ? 1 : 2;
    }
    return 1;
}

static bool only_reads(const ShimmedCommand *command, const char *const *args)
{
    const char *verb = NULL;
    while (*args) {
        size_t width = **args == '-' ? option_width(command->status_options, *args) : 1;
        if (!width || !args[width - 1])
            return false;
        if (!verb && **args != '-')
            verb = *args;
        args += width;
    }
    return !*command->status_verbs || (verb && matches_any(command->status_verbs, verb, FNM_CASEFOLD));
}

bool may_be_status_call(const ShimmedCommand *command, const char *const *args)
{
    return command->is_generic ? only_reads(command, args) : abbreviates_a_verb(command, args);
}

const Trait *next_trait(const Trait *trait, TraitKind kind, const char *command)
{
    for (trait = trait ? trait + 1 : TRAITS; trait->dialect; trait++)
        if (trait->kind == kind && (trait->command ? strcmp(trait->command, command) == 0
                                                   : shimmed_command(trait->dialect, command) != NULL))
            return trait;
    return NULL;
}

bool shows_trait(Bytes output, TraitKind kind, const char *command)
{
    for (const Trait *trait = NULL; (trait = next_trait(trait, kind, command));)
        if (bytes_has(output, trait->text))
            return true;
    return false;
}

static bool is_help_in(const char *dialect, const char *argument)
{
    for (const Trait *trait = TRAITS; trait->dialect; trait++)
        if (trait->kind == TRAIT_HELP && strcmp(trait->dialect, dialect) == 0 &&
            strcmp(trait->text, argument) == 0)
            return true;
    return false;
}

/* Every dialect has to agree: to PBS, `qsub -help` is a held submit. */
bool only_asks_for_help(const char *command, const char *const *args)
{
    if (!args[0] || args[1] || args[0][0] != '-')
        return false;
    if (list_has((const char *const[]){"--help", "--usage", "--version", NULL}, args[0]))
        return true;
    for (const ShimmedCommand *other = SHIMMED_COMMANDS; other->name; other++)
        if (strcmp(other->name, command) == 0 && !is_help_in(other->dialect, args[0]))
            return false;
    return true;
}

/* Every call runs this, so it passes over the environment once, and over most entries by their initial. */
uint64_t cluster_of(const char *const *environment)
{
    const char *names[sizeof TRAITS / sizeof *TRAITS];
    const char *values[sizeof TRAITS / sizeof *TRAITS] = {0};
    bool is_initial[UCHAR_MAX + 1] = {0};
    size_t count = 0;
    for (const Trait *trait = TRAITS; trait->dialect; trait++) {
        if (trait->kind == TRAIT_CLUSTER) {
            names[count++] = trait->text;
            is_initial[(unsigned char)trait->text[0]] = true;
        }
    }
    for (; environment && *environment; environment++)
        for (size_t i = 0; is_initial[(unsigned char)**environment] && i < count; i++)
            values[i] = values[i] ? values[i] : entry_value(*environment, names[i]);
    uint64_t cluster = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i])
            cluster = bytes_hash(bytes_of(values[i]), bytes_hash(bytes_of(names[i]), cluster));
    return cluster;
}
