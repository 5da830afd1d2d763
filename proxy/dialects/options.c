#include "proxy/dialects/options.h"

#include <string.h>

Options options_of(const Invocation *invocation, const char *letters, const LongOption *long_options)
{
    bool plus = letters[0] == '+';
    return (Options){
        .invocation = invocation,
        .letters = plus ? letters + 1 : letters,
        .long_options = long_options,
        .stop_at_operand = plus || environment_get(invocation->environment, "POSIXLY_CORRECT"),
    };
}

static const char *take_argument(Options *options)
{
    return options->next < options->invocation->arg_count ? options->invocation->args[options->next++] : NULL;
}

static int take_required_value(Options *options, int code)
{
    if (!options->value)
        options->value = take_argument(options);
    return options->value ? code : OPTION_INVALID;
}

static int next_short(Options *options)
{
    char letter = *options->cluster++;
    const char *known = letter == ':' ? NULL : strchr(options->letters, letter);
    if (!known)
        return OPTION_INVALID;
    if (known[1] != ':')
        return letter;
    options->value = *options->cluster ? options->cluster : NULL;
    options->cluster = NULL;
    return known[2] == ':' ? letter : take_required_value(options, letter);
}

/* An exact name wins; an abbreviation must not fit two different options. */
static const LongOption *find_long(const LongOption *all, const char *name, size_t length)
{
    const LongOption *found = NULL;
    bool ambiguous = false;
    for (; all && all->name; all++) {
        if (strncmp(all->name, name, length) != 0)
            continue;
        if (all->name[length] == '\0')
            return all;
        ambiguous |= found && (found->code != all->code || found->value != all->value);
        found = all;
    }
    return ambiguous ? NULL : found;
}

static int next_long(Options *options, const char *text)
{
    size_t length = strcspn(text, "=");
    const LongOption *option = length ? find_long(options->long_options, text, length) : NULL;
    options->value = text[length] ? text + length + 1 : NULL;
    if (!option || (option->value == VALUE_NONE && options->value))
        return OPTION_INVALID;
    return option->value == VALUE_REQUIRED ? take_required_value(options, option->code) : option->code;
}

int options_next(Options *options)
{
    options->value = NULL;
    if (options->cluster && *options->cluster)
        return next_short(options);
    const char *argument = take_argument(options);
    if (argument && !options->only_operands && strcmp(argument, "--") == 0) {
        options->only_operands = true;
        argument = take_argument(options);
    }
    if (!argument)
        return OPTION_END;
    if (options->only_operands || argument[0] != '-' || argument[1] == '\0') {
        options->only_operands |= options->stop_at_operand;
        options->value = argument;
        return OPTION_OPERAND;
    }
    if (argument[1] == '-')
        return next_long(options, argument + 2);
    options->cluster = argument + 1;
    return next_short(options);
}
