/* Grid Engine, PBS, Torque and LSF print their listings as plain tables, so rows of data describe them. */
#include "proxy/dialects/sharings.h"

#include "common/limits.h"
#include "common/memory.h"

#include <ctype.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A command, and what it may be called with, each a whole list of arguments joined by blanks. */
typedef struct {
    const char *command;
    const char *const *forms;
} NodeListing;

typedef struct {
    const char *titles; /* how the line of titles begins */
    /* The title of a late column. A line that ends before it is a piece of a row with a newline in it. */
    const char *late_title;
    int owner_word; /* from 0, or if negative from the end */
    bool has_rule;  /* dashes follow the titles */
    bool rows_continue;
} Table;

static bool arguments_are(const Invocation *invocation, Bytes form)
{
    Bytes word;
    for (size_t i = 0; i < invocation->arg_count; i++)
        if (!bytes_take_word(&form, &word) || !bytes_is(word, invocation->args[i]))
            return false;
    return !form.size;
}

static bool plan_node_listing(const NodeListing *listing, const Invocation *invocation, SharedCall *call)
{
    while (listing->command && strcmp(listing->command, invocation->command) != 0)
        listing++;
    for (const char *const *form = listing->forms; form && *form; form++) {
        if (!arguments_are(invocation, bytes_of(*form)))
            continue;
        call->command.program = listing->command;
        for (size_t i = 0; i < invocation->arg_count; i++)
            words_add(&call->command.args, invocation->args[i]);
        return true;
    }
    return false;
}

/* Takes `-u NAME` once, and copies the flags that are listed. */
static bool read_selection(const Invocation *invocation, const char *program, const char *const *flags,
                           SharedCall *call)
{
    call->command.program = program;
    for (size_t i = 0; i < invocation->arg_count; i++) {
        const char *word = invocation->args[i];
        if (strcmp(word, "-u") == 0 && !call->user && i + 1 < invocation->arg_count)
            call->user = invocation->args[++i];
        else if (list_has(flags, word) && !list_has((const char *const *)call->command.args.items, word))
            words_add(&call->command.args, word);
        else
            return false;
    }
    return strcmp(invocation->command, program) == 0;
}

/* For a program that lists the caller's jobs unless -u names another user, or `everybody`. */
static void select_by_user(const Invocation *invocation, const char *everybody, SharedCall *call)
{
    call->user = call->user ? call->user : invocation->user;
    call->rows = strcmp(call->user, everybody) == 0 ? ROWS_OF_EVERYBODY : ROWS_OF_ONE_USER;
    words_add(&call->command.args, "-u");
    words_add(&call->command.args, everybody);
}

static Bytes owner_in(const Table *table, Bytes line)
{
    Bytes word = {0};
    int index = table->owner_word;
    for (Bytes rest = line; table->owner_word < 0 && bytes_take_word(&rest, &word);)
        index++;
    for (; index >= 0 && bytes_take_word(&line, &word); index--)
        if (index == 0)
            return word;
    return (Bytes){0};
}

/* Returns how long a row is at least, or 0 if the output has no such table. */
static size_t cut_header(const Table *table, Reader *reader, RowSink *sink, bool *is_empty)
{
    enum { MOST_LINES = 5 };
    Buffer header = {0};
    size_t reach = 0;
    Bytes line;
    for (unsigned count = 0; !reach && count < MOST_LINES && reader_line(reader, &line); count++) {
        buffer_add(&header, line);
        if (bytes_starts(line, table->titles) && bytes_has(line, table->late_title))
            reach = bytes_find(line, table->late_title) + 2;
    }
    if (reach && table->has_rule && reader_line(reader, &line) && bytes_starts(line, "---"))
        buffer_add(&header, line);
    else if (table->has_rule)
        reach = 0;
    *is_empty = !header.size;
    sink->header(sink, buffer_bytes(&header));
    buffer_release(&header);
    return reach;
}

static void hand_over(const Table *table, Buffer *row, RowSink *sink)
{
    Bytes rest = buffer_bytes(row);
    Bytes first_line;
    if (bytes_take_line(&rest, &first_line))
        sink->row(sink, owner_in(table, first_line), (Bytes){0}, buffer_bytes(row));
    buffer_resize(row, 0);
}

static bool cut_table(const Table *table, Reader *reader, RowSink *sink)
{
    bool is_empty;
    size_t reach = cut_header(table, reader, sink, &is_empty);
    bool is_understood = reach > 0;
    Buffer row = {0};
    for (Bytes line; is_understood && reader_line(reader, &line);) {
        if (!table->rows_continue || line.data[0] != ' ' || !row.size) {
            hand_over(table, &row, sink);
            Bytes text = bytes_trim(line);
            is_understood = line.size >= reach && text.size && isdigit((unsigned char)text.data[0]);
        }
        buffer_add(&row, line);
        is_understood = is_understood && bytes_ends(line, "\n") && row.size <= LIMIT_RECORD_BYTES;
    }
    if (is_understood)
        hand_over(table, &row, sink);
    buffer_release(&row);
    return is_understood || is_empty;
}

static bool sge_plan(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    const NodeListing listings[] = {
        {"qhost", WORDS("", "-q", "-F", "-xml", "-q -xml", "-xml -q", "-ncb")},
        {"qstat", WORDS("-g c", "-g c -ext", "-g c -xml")},
        {0},
    };
    (void)visibility;
    if (plan_node_listing(listings, invocation, call))
        return true;
    if (!read_selection(invocation, "qstat", NULL, call))
        return false;
    select_by_user(invocation, "*", call);
    call->longest_owner = 11;
    call->empty = EMPTY_IS_NOTHING;
    return true;
}

static bool sge_cut(const Command *command, Reader *reader, RowSink *sink)
{
    (void)command;
    return cut_table(&(Table){"job-ID", "slots", 3, .has_rule = true}, reader, sink);
}

static bool has_flag(const Command *command, const char *flag)
{
    return list_has((const char *const *)command->args.items, flag);
}

/* With -u, qstat prints the table of -a. */
static bool plan_pbs_jobs(const Invocation *invocation, const char *const *flags, SharedCall *call)
{
    if (!read_selection(invocation, "qstat", flags, call))
        return false;
    if (call->user && !has_flag(&call->command, "-a"))
        words_add(&call->command.args, "-a");
    call->rows = call->user ? ROWS_OF_ONE_USER : ROWS_OF_EVERYBODY;
    call->empty = EMPTY_IS_NOTHING;
    return true;
}

/* The full forms are left out, as they show more to an operator. */
static bool pbs_plan(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    const NodeListing listings[] = {
        {"qstat", WORDS("-Q", "-q", "-B")}, {"pbsnodes", WORDS("-l", "-aS", "-a -S")}, {0}};
    (void)visibility;
    if (plan_node_listing(listings, invocation, call))
        return true;
    if (!plan_pbs_jobs(invocation, WORDS("-a", "-w"), call))
        return false;
    call->longest_owner = has_flag(&call->command, "-a") && !has_flag(&call->command, "-w") ? 7 : 14;
    return true;
}

static bool torque_plan(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    const NodeListing listings[] = {{"qstat", WORDS("-Q", "-q", "-B")}, {"pbsnodes", WORDS("-l")}, {0}};
    (void)visibility;
    if (plan_node_listing(listings, invocation, call))
        return true;
    call->longest_owner = 10;
    return plan_pbs_jobs(invocation, WORDS("-a"), call);
}

static bool pbs_cut(const Command *command, Reader *reader, RowSink *sink)
{
    static const Table LONG = {"Job ID ", "Memory", 1, .has_rule = true};
    static const Table SHORT = {"Job ", "Queue", -4, .has_rule = true};
    return cut_table(has_flag(command, "-a") ? &LONG : &SHORT, reader, sink);
}

static bool pbs_visibility_command(unsigned step, Command *command)
{
    if (step > 0)
        return false;
    command->program = "qstat";
    words_add(&command->args, "-B");
    words_add(&command->args, "-f");
    return true;
}

static bool pbs_read_visibility(unsigned step, Reader *reader, Visibility *visibility)
{
    (void)step;
    bool is_server = false;
    visibility->private_jobs = true;
    for (Bytes line; reader_line(reader, &line);) {
        is_server |= bytes_starts(line, "Server: ");
        if (bytes_is(line, "    query_other_jobs = True\n"))
            visibility->private_jobs = false;
    }
    return is_server;
}

/* Not `bjobs -w`: it prints all of a job's name, which could pass for another user's row. */
static bool lsf_plan(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    const char *const *layouts = WORDS("", "-w");
    const NodeListing listings[] = {{"bhosts", layouts},  {"bqueues", layouts}, {"lsload", layouts},
                                    {"lshosts", layouts}, {"lsid", WORDS("")},  {0}};
    (void)visibility;
    if (plan_node_listing(listings, invocation, call))
        return true;
    if (!read_selection(invocation, "bjobs", WORDS("-a"), call))
        return false;
    select_by_user(invocation, "all", call);
    call->longest_owner = 6;
    call->empty = EMPTY_IS_UNKNOWN;
    return true;
}

static bool lsf_cut(const Command *command, Reader *reader, RowSink *sink)
{
    (void)command;
    return cut_table(&(Table){"JOBID ", "SUBMIT_TIME", 1, .rows_continue = true}, reader, sink);
}

const Sharing *sharing_of(const Dialect *dialect)
{
    static const Sharing TABLES[] = {
        {"sge", NULL, NULL, sge_plan, sge_cut},
        {"pbs", pbs_visibility_command, pbs_read_visibility, pbs_plan, pbs_cut},
        {"torque", pbs_visibility_command, pbs_read_visibility, torque_plan, pbs_cut},
        {"lsf", NULL, NULL, lsf_plan, lsf_cut},
    };
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        if (strcmp(TABLES[i].dialect, dialect->name) == 0)
            return &TABLES[i];
    return strcmp(SLURM_SHARING.dialect, dialect->name) == 0 ? &SLURM_SHARING : NULL;
}
