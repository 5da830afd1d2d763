#include "proxy/dialects/pbs_family/flags.h"

#include "common/memory.h"
#include "proxy/dialects/options.h"

#include <string.h>

bool read_flags(const Invocation *invocation, const char *letters, Flags *flags, Call *call)
{
    Options options = options_of(invocation, letters, NULL);
    size_t count = 0;
    for (int code; (code = options_next(&options)) != OPTION_END;) {
        if (code == OPTION_OPERAND) {
            flags->naming |= pbs_add_operand(call, options.value);
            continue;
        }
        if (code < 0 || code > CHAR_MAX || count + 1 == sizeof flags->letters)
            return false;
        /* Tools write `-f ID -f ID ...`. */
        if (!options.value && count && flags->letters[count - 1] == code)
            continue;
        flags->letters[count++] = (char)code;
        flags->values[code] = options.value;
    }
    return true;
}

bool has_any_flag(const Flags *flags, const char *letters)
{
    return strpbrk(flags->letters, letters) != NULL;
}

bool has_only_flags(const Flags *flags, const char *letters)
{
    return flags->letters[strspn(flags->letters, letters)] == '\0';
}

size_t count_flags(const Flags *flags, const char *letters)
{
    size_t count = 0;
    for (; *letters; letters++)
        count += strchr(flags->letters, *letters) != NULL;
    return count;
}

void add_flags(const Flags *flags, const char *letters, Words *args)
{
    for (; *letters; letters++)
        if (strchr(flags->letters, *letters))
            words_adopt(args, formatted("-%c", *letters));
}

bool selects_caller(const Invocation *invocation, const Flags *flags)
{
    const char *user = flags->values['u'];
    return user && strchr(flags->letters, 'u') == strrchr(flags->letters, 'u') &&
           strcmp(user, invocation->user) == 0;
}

Listing listing_of(const Invocation *invocation, const Flags *flags, const char *filters)
{
    if (flags->naming != NAMES_NOTHING || has_any_flag(flags, filters))
        return LISTS_SOME_JOBS;
    if (!flags->values['u'])
        return LISTS_ALL_JOBS;
    return selects_caller(invocation, flags) ? LISTS_MY_JOBS : LISTS_SOME_JOBS;
}
