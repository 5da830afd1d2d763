#include "proxy/site/report_formats.h"

#include "proxy/site/suggestion.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *heading; /* NULL if the table lacks it */
    const char *key;     /* in JSON and in the metric's name */
    const char *help;
} COLUMNS[USAGE_COUNTERS] = {
    [USAGE_CALLS] = {"CALLS", "calls", "Status calls through the shims."},
    [USAGE_REAL_COMMANDS] = {"REAL", "real_commands", "Real status commands run."},
    [USAGE_WAITED] = {"WAITED", "waited_seconds", "Time that callers spent waiting for an answer."},
    [USAGE_THROTTLED] = {"THROTTLED", "throttled", "Real commands that had to wait for the budget."},
    [USAGE_BYPASSED] = {"BYPASSED", "bypassed", "Calls that went round the cache by QSHIELD_BYPASS."},
    [USAGE_BYPASS_REFUSED] = {"REFUSED", "bypass_refused", "Calls whose QSHIELD_BYPASS the site refused."},
    [USAGE_WOULD_THROTTLE] = {"WOULD_THROTTLE", "would_throttle",
                              "Commands that limits on trial would have delayed."},
    [USAGE_WOULD_WAIT] = {"WOULD_WAIT", "would_wait_seconds", "Time that limits on trial would have added."},
    [USAGE_WOULD_SKIP] = {"WOULD_SKIP", "would_skip",
                          "Real commands that limits on trial would have saved by giving older answers."},
    [USAGE_SUBMITS] = {NULL, "submits", "Submits, counted while there is a max_submit_rate."},
};

enum { NUMBER_WIDTH = 9, MOST_NAMED_USERS = 10 };

static bool is_time(size_t column)
{
    return column == USAGE_WAITED || column == USAGE_WOULD_WAIT;
}

static uint64_t count_of(const ProgramUsage *program, size_t column)
{
    const uint64_t counts[PROGRAM_COUNTERS] = {program->calls, program->real_commands,
                                               (uint64_t)program->waited};
    return counts[column];
}

static int wider(int width, const char *text)
{
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static const char *or_dash(const char *name)
{
    return *name ? name : "-";
}

typedef struct {
    int name_width;
    size_t columns;
    Buffer *text;
} Table;

static void add_headings(const Table *table)
{
    buffer_printf(table->text, "%-*s", table->name_width, "USER");
    for (size_t column = 0; column < table->columns; column++)
        buffer_printf(table->text, " %*s", NUMBER_WIDTH, COLUMNS[column].heading);
    buffer_printf(table->text, "  %-9s %s\n", "COMMAND", "PROGRAM");
}

static void add_row(const Table *table, const char *name, const uint64_t *counts, const ProgramUsage *program)
{
    buffer_printf(table->text, "%-*s", table->name_width, name);
    for (size_t column = 0; column < table->columns; column++) {
        int width = wider(NUMBER_WIDTH, COLUMNS[column].heading);
        if (is_time(column))
            buffer_printf(table->text, " %*.1fs", width - 1, in_seconds((Duration)counts[column]));
        else
            buffer_printf(table->text, " %*" PRIu64, width, counts[column]);
    }
    buffer_printf(table->text, "  %-9s %s\n", or_dash(program->command), or_dash(program->program));
}

static void add_program_rows(const Table *table, const UserUsage *user)
{
    ProgramRanking ranking = usage_record_programs(&user->record);
    for (const ProgramUsage *row = ranking.rows; row < ranking.rows + ranking.count; row++)
        add_row(table, user->name, (uint64_t[]){row->calls, row->real_commands, (uint64_t)row->waited}, row);
}

void report_as_table(const UsageReport *report, ReportRows rows, Buffer *text)
{
    Table table = {wider(0, "USER"), USAGE_BYPASS_REFUSED + 1, text};
    for (const UserUsage *user = report->users; user < report->users + report->count; user++) {
        table.name_width = wider(table.name_width, user->name);
        if (user->record.counts[USAGE_WOULD_THROTTLE] || user->record.counts[USAGE_WOULD_SKIP])
            table.columns = USAGE_WOULD_SKIP + 1;
    }
    if (rows == ROWS_OF_PROGRAMS)
        table.columns = PROGRAM_COUNTERS;
    add_headings(&table);
    for (const UserUsage *user = report->users; user < report->users + report->count; user++) {
        ProgramUsage top = usage_record_top(&user->record);
        if (rows == ROWS_OF_PROGRAMS)
            add_program_rows(&table, user);
        else
            add_row(&table, user->name, user->record.counts, &top);
    }
}

static void name_users_above(const UsageReport *report, SuggestionKind kind, unsigned rate, Buffer *text)
{
    size_t above = 0;
    for (const UserUsage *user = report->users; user < report->users + report->count; user++)
        if (rate_needed_by(user, kind) > rate && above++ < MOST_NAMED_USERS)
            buffer_printf(text, "# %s would have waited, and needs %u\n", user->name,
                          rate_needed_by(user, kind));
    if (above > MOST_NAMED_USERS)
        buffer_printf(text, "# %zu more would have waited\n", above - MOST_NAMED_USERS);
}

void report_suggestions(const UsageReport *report, Buffer *text)
{
    size_t before = text->size;
    for (SuggestionKind kind = 0; kind < SUGGESTION_KINDS; kind++) {
        unsigned rate = suggested_rate(report, kind);
        if (!rate)
            continue;
        if (text->size == before)
            buffer_add_text(text, "# Suggested from this host's usage so far\n[limits]\n");
        buffer_printf(text, "%s = %u\n%s = %u\n", SUGGESTED_RATE_NAMES[kind], rate,
                      SUGGESTED_BURST_NAMES[kind], rate);
        name_users_above(report, kind, rate, text);
    }
    if (text->size == before)
        buffer_add_text(text, "# No limits to suggest yet, as no real command was counted on this host\n");
}

static json_t *name_or_null(const char *name)
{
    return *name ? json_string(name) : json_null();
}

static void set_count(json_t *object, size_t column, uint64_t count)
{
    json_object_set_new(object, COLUMNS[column].key,
                        is_time(column) ? json_real(in_seconds((Duration)count))
                                        : json_integer((json_int_t)count));
}

static json_t *programs_as_json(const UserUsage *user)
{
    json_t *programs = json_array();
    ProgramRanking ranking = usage_record_programs(&user->record);
    for (const ProgramUsage *row = ranking.rows; row < ranking.rows + ranking.count; row++) {
        json_t *object =
            json_pack("{s:s, s:o}", "program", row->program, "top_command", name_or_null(row->command));
        for (size_t column = 0; column < PROGRAM_COUNTERS; column++)
            set_count(object, column, count_of(row, column));
        json_array_append_new(programs, object);
    }
    return programs;
}

static json_t *user_as_json(const UserUsage *user, ReportRows rows)
{
    json_t *object = json_pack("{s:s, s:I}", "user", user->name, "uid", (json_int_t)user->uid);
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        set_count(object, column, user->record.counts[column]);
    ProgramUsage top = usage_record_top(&user->record);
    json_object_set_new(object, "top_command", name_or_null(top.command));
    json_object_set_new(object, "top_program", name_or_null(top.program));
    if (rows == ROWS_OF_PROGRAMS)
        json_object_set_new(object, "programs", programs_as_json(user));
    return object;
}

static json_t *suggestions_as_json(const UsageReport *report)
{
    json_t *limits = json_object();
    for (SuggestionKind kind = 0; kind < SUGGESTION_KINDS; kind++) {
        unsigned rate = suggested_rate(report, kind);
        json_object_set_new(limits, SUGGESTED_RATE_NAMES[kind], rate ? json_integer(rate) : json_null());
        json_object_set_new(limits, SUGGESTED_BURST_NAMES[kind], rate ? json_integer(rate) : json_null());
    }
    return limits;
}

void report_as_json(const UsageReport *report, ReportRows rows, Buffer *text)
{
    json_t *users = json_array();
    for (size_t i = 0; i < report->count; i++)
        json_array_append_new(users, user_as_json(&report->users[i], rows));
    json_t *whole = json_pack("{s:o, s:o}", "users", users, "suggested_limits", suggestions_as_json(report));
    char *dumped = json_dumps(whole, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    buffer_printf(text, "%s\n", dumped ? dumped : "");
    free(dumped);
    json_decref(whole);
}

/* The uid keeps two series apart where two accounts have one name. The caller closes the labels. */
static void begin_series(const char *whose, const char *key, const char *suffix, const UserUsage *user,
                         Buffer *text)
{
    buffer_printf(text, "qshield_%s_%s_%s{uid=\"%u\",user=\"", whose, key, suffix, (unsigned)user->uid);
    for (const char *letter = user->name; *letter; letter++)
        buffer_printf(text, *letter == '\\' || *letter == '"' ? "\\%c" : "%c", *letter);
    buffer_add_char(text, '"');
}

static void end_series(size_t column, uint64_t count, Buffer *text)
{
    if (is_time(column))
        buffer_printf(text, "} %.3f\n", in_seconds((Duration)count));
    else
        buffer_printf(text, "} %" PRIu64 "\n", count);
}

static void describe_counter(const char *whose, size_t column, Buffer *text)
{
    buffer_printf(text, "# HELP qshield_%s_%s_total %s\n", whose, COLUMNS[column].key, COLUMNS[column].help);
    buffer_printf(text, "# TYPE qshield_%s_%s_total counter\n", whose, COLUMNS[column].key);
}

static void add_user_counter(const UsageReport *report, size_t column, Buffer *text)
{
    describe_counter("user", column, text);
    for (const UserUsage *user = report->users; user < report->users + report->count; user++) {
        begin_series("user", COLUMNS[column].key, "total", user, text);
        end_series(column, user->record.counts[column], text);
    }
}

static void add_program_counter(const UsageReport *report, size_t column, Buffer *text)
{
    describe_counter("program", column, text);
    for (const UserUsage *user = report->users; user < report->users + report->count; user++) {
        ProgramRanking ranking = usage_record_programs(&user->record);
        for (const ProgramUsage *row = ranking.rows; row < ranking.rows + ranking.count; row++) {
            begin_series("program", COLUMNS[column].key, "total", user, text);
            buffer_printf(text, ",program=\"%s\"", row->program);
            end_series(column, count_of(row, column), text);
        }
    }
}

void report_as_prometheus(const UsageReport *report, ReportRows rows, Buffer *text)
{
    for (size_t column = 0; column < USAGE_COUNTERS; column++)
        add_user_counter(report, column, text);
    for (size_t column = 0; column < PROGRAM_COUNTERS && rows == ROWS_OF_PROGRAMS; column++)
        add_program_counter(report, column, text);
    buffer_add_text(text, "# HELP qshield_user_top_info The program that costs the most, and its command.\n"
                          "# TYPE qshield_user_top_info gauge\n");
    for (const UserUsage *user = report->users; user < report->users + report->count; user++) {
        ProgramUsage top = usage_record_top(&user->record);
        begin_series("user", "top", "info", user, text);
        buffer_printf(text, ",command=\"%s\",program=\"%s\"} 1\n", top.command, top.program);
    }
}
