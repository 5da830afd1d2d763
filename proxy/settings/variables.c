#include "proxy/settings/variables.h"

#include "common/log.h"
#include "common/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char PREFIX[] = "QSHIELD_";

/* The name comes without the prefix. */
static bool split_variable(const char *entry, Bytes *name, Bytes *value)
{
    if (entry[0] != PREFIX[0] || strncmp(entry, PREFIX, sizeof PREFIX - 1) != 0)
        return false;
    *value = bytes_of(entry + sizeof PREFIX - 1);
    return bytes_take_field(value, '=', name);
}

static bool apply_value(const Setting *setting, Bytes value, Settings *settings, Buffer *cause)
{
    if (!is_for_users(setting)) {
        buffer_printf(cause, "only the site can set %s, in " SITE_FILE, setting->name);
        return false;
    }
    char *text = bytes_copy(bytes_trim(value));
    bool applied = *text && setting_parse(setting, text, settings, cause);
    free(text);
    return applied;
}

void variables_apply(const char *const *environment, Settings *settings, Buffer origins[SETTING_COUNT],
                     Words *problems)
{
    for (; environment && *environment; environment++) {
        Bytes name = {0};
        Bytes value = {0};
        const Setting *setting =
            split_variable(*environment, &name, &value) ? setting_named(name, false) : NULL;
        if (!setting)
            continue;
        Buffer cause = {0};
        if (apply_value(setting, value, settings, &cause) && origins)
            buffer_set(&origins[setting - SETTINGS], (Bytes){*environment, sizeof PREFIX - 1 + name.size});
        if (cause.size)
            words_adopt(problems, formatted("%s%.*s: %s", PREFIX, BYTES_ARG(name), cause.data));
        buffer_release(&cause);
    }
}

void variables_check_spelling(const char *const *environment, Words *problems)
{
    for (; environment && *environment; environment++) {
        Bytes name = {0};
        Bytes value = {0};
        if (!split_variable(*environment, &name, &value) || setting_named(name, false))
            continue;
        /* QSHIELD_DIR and QSHIELD_BYPASS are no settings, so a name that is like none may well be right. */
        const Setting *meant = setting_like(name, false);
        if (!meant || !is_for_users(meant))
            continue;
        Buffer problem = {0};
        buffer_add_text(&problem, PREFIX);
        add_printable(&problem, name);
        buffer_printf(&problem, ": unknown setting; did you mean %s", PREFIX);
        for (const char *letter = meant->name; *letter; letter++)
            buffer_add_char(&problem, (char)toupper((unsigned char)*letter));
        buffer_add_char(&problem, '?');
        words_adopt(problems, problem.data);
    }
}
