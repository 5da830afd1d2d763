/* The census for people, for scripts and for node_exporter. */
#include "proxy/site/census.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading;
    const char *key; /* in JSON and in the metric's name */
    const char *help;
} COLUMNS[USAGE_COUNTERS] = {
    [USAGE_CALLS] = {"CALLS", "calls", "Status calls through the shims."},
    [USAGE_REAL_COMMANDS] = {"REAL", "real_commands", "Real status commands run."},
    [USAGE_WAITED] = {"WAITED", "waited_seconds", "Time that callers spent waiting for an answer."},
    [USAGE_THROTTLED] = {"THROTTLED", "throttled", "Real commands that had to wait for the budget."},
    [USAGE_BYPASSED] = {"BYPASSED", "bypassed", "Calls that went round the cache by QSHIELD_BYPASS."},
    [USAGE_BYPASS_REFUSED] = {"REFUSED", "bypass_refused", "Calls whose QSHIELD_BYPASS the site refused."},
};

static double waited_seconds(const UserUsage *user)
{
    return in_seconds((Duration)user->record.counts[USAGE_WAITED]);
}

static const char *top_or_dash(const Tally *tally)
{
    return *tally_top(tally) ? tally_top(tally) : "-";
}

static void add_row(const UserUsage *user, int name_width, Buffer *text)
{
    buffer_printf(text, "%-*s", name_width, user->name);
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        if (column == USAGE_WAITED)
            buffer_printf(text, " %8.1fs", waited_seconds(user));
        else
            buffer_printf(text, " %9" PRIu64, user->record.counts[column]);
    buffer_printf(text, "  %-9s %s\n", top_or_dash(&user->record.commands),
                  top_or_dash(&user->record.programs));
}

void census_as_table(const Census *census, Buffer *text)
{
    size_t name_width = strlen("USER");
    for (size_t i = 0; i < census->count; i++)
        if (strlen(census->users[i].name) > name_width)
            name_width = strlen(census->users[i].name);
    buffer_printf(text, "%-*s", (int)name_width, "USER");
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        buffer_printf(text, " %9s", COLUMNS[column].heading);
    buffer_printf(text, "  %-9s %s\n", "COMMAND", "PROGRAM");
    for (size_t i = 0; i < census->count; i++)
        add_row(&census->users[i], (int)name_width, text);
}

static json_t *top_or_null(const Tally *tally)
{
    return *tally_top(tally) ? json_string(tally_top(tally)) : json_null();
}

static json_t *user_as_json(const UserUsage *user)
{
    json_t *object = json_pack("{s:s, s:I}", "user", user->name, "uid", (json_int_t)user->uid);
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        json_object_set_new(object, COLUMNS[column].key,
                            column == USAGE_WAITED ? json_real(waited_seconds(user))
                                                   : json_integer((json_int_t)user->record.counts[column]));
    json_object_set_new(object, "top_command", top_or_null(&user->record.commands));
    json_object_set_new(object, "top_program", top_or_null(&user->record.programs));
    return object;
}

void census_as_json(const Census *census, Buffer *text)
{
    json_t *users = json_array();
    for (size_t i = 0; i < census->count; i++)
        json_array_append_new(users, user_as_json(&census->users[i]));
    json_t *report = json_pack("{s:o}", "users", users);
    char *dumped = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    buffer_printf(text, "%s\n", dumped ? dumped : "");
    free(dumped);
    json_decref(report);
}

/* The uid keeps two series apart where two accounts have one name. */
static void add_user_labels(const UserUsage *user, Buffer *text)
{
    buffer_printf(text, "{uid=\"%u\",user=\"", (unsigned)user->uid);
    for (const char *letter = user->name; *letter; letter++)
        buffer_printf(text, *letter == '\\' || *letter == '"' ? "\\%c" : "%c", *letter);
    buffer_add_char(text, '"');
}

static void add_counter(const Census *census, size_t column, Buffer *text)
{
    const char *key = COLUMNS[column].key;
    buffer_printf(text, "# HELP qshield_user_%s_total %s\n", key, COLUMNS[column].help);
    buffer_printf(text, "# TYPE qshield_user_%s_total counter\n", key);
    for (size_t i = 0; i < census->count; i++) {
        const UserUsage *user = &census->users[i];
        buffer_printf(text, "qshield_user_%s_total", key);
        add_user_labels(user, text);
        if (column == USAGE_WAITED)
            buffer_printf(text, "} %.3f\n", waited_seconds(user));
        else
            buffer_printf(text, "} %" PRIu64 "\n", user->record.counts[column]);
    }
}

void census_as_prometheus(const Census *census, Buffer *text)
{
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        add_counter(census, column, text);
    buffer_add_text(text, "# HELP qshield_user_top_info The most frequent command and calling program.\n"
                          "# TYPE qshield_user_top_info gauge\n");
    for (size_t i = 0; i < census->count; i++) {
        const UsageRecord *record = &census->users[i].record;
        buffer_add_text(text, "qshield_user_top_info");
        add_user_labels(&census->users[i], text);
        buffer_printf(text, ",command=\"%s\",program=\"%s\"} 1\n", tally_top(&record->commands),
                      tally_top(&record->programs));
    }
}
