/* What the site service may share of squeue and sinfo. */
#include "common/limits.h"
#include "common/memory.h"
#include "proxy/dialects/options.h"
#include "proxy/dialects/sharings.h"
#include "proxy/dialects/slurm/squeue_request.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { ME = 256, LONGEST_NUMBER = 3 };

static const LongOption SQUEUE_OPTIONS[] = {
    {"all", VALUE_NONE, 'a'},        {"array", VALUE_NONE, 'r'},     {"Format", VALUE_REQUIRED, 'O'},
    {"format", VALUE_REQUIRED, 'o'}, {"long", VALUE_NONE, 'l'},      {"me", VALUE_NONE, ME},
    {"noheader", VALUE_NONE, 'h'},   {"sort", VALUE_REQUIRED, 'S'},  {"states", VALUE_REQUIRED, 't'},
    {"user", VALUE_REQUIRED, 'u'},   {"users", VALUE_REQUIRED, 'u'}, {0},
};

static const LongOption SINFO_OPTIONS[] = {
    {"all", VALUE_NONE, 'a'},           {"dead", VALUE_NONE, 'd'},       {"exact", VALUE_NONE, 'e'},
    {"Format", VALUE_REQUIRED, 'O'},    {"format", VALUE_REQUIRED, 'o'}, {"list-reasons", VALUE_NONE, 'R'},
    {"long", VALUE_NONE, 'l'},          {"Node", VALUE_NONE, 'N'},       {"noheader", VALUE_NONE, 'h'},
    {"partition", VALUE_REQUIRED, 'p'}, {"responding", VALUE_NONE, 'r'}, {"sort", VALUE_REQUIRED, 'S'},
    {"states", VALUE_REQUIRED, 't'},    {"summarize", VALUE_NONE, 's'},  {0},
};

/* Ends each row's key. Whoever knew it could forge others' rows in a job's name, so it is never an argument.
 */
static char secret_delimiter[sizeof "=0123456789abcdef="];
/* For -l, which takes no format from the environment. Its columns are too narrow to hold this. */
static const char PUBLIC_DELIMITER[] = "=end-of-key=";

static void make_secret(void)
{
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        abort();
    snprintf(secret_delimiter, sizeof secret_delimiter, "=%016" PRIx64 "=", random);
}

static const char *delimiter_for(bool long_list)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_secret);
    return long_list ? PUBLIC_DELIMITER : secret_delimiter;
}

/* A field's width multiplies the output, and a control character could break a row. */
static bool is_tame(const char *value)
{
    size_t digits = 0;
    for (; value && *value; value++) {
        digits = isdigit((unsigned char)*value) ? digits + 1 : 0;
        if (digits > LONGEST_NUMBER || (iscntrl((unsigned char)*value) && *value != '\t'))
            return false;
    }
    return true;
}

static void add_option(Command *command, const char *option, const char *value)
{
    words_add(&command->args, option);
    if (value)
        words_add(&command->args, value);
}

static bool has_only_known_options(const Invocation *invocation, SharedCall *call)
{
    Options options = options_of(invocation, "ahlO:o:rS:t:u:", SQUEUE_OPTIONS);
    bool is_long = false;
    bool has_format = false;
    for (int code; (code = options_next(&options)) != OPTION_END;) {
        if (code == OPTION_OPERAND || code == OPTION_INVALID)
            return false;
        call->shows_all_queues |= code == 'a';
        is_long |= code == 'l';
        has_format |= code == 'o' || code == 'O';
    }
    return !is_long || !has_format;
}

/* Each row gets its owner and partitions in front, and the caller's own format after them. */
static void set_format(const SqueueRequest *request, Command *command)
{
    bool is_named = request->named_fields;
    const char *delimiter = delimiter_for(request->long_list);
    char *format = is_named ? formatted("username:0 ,partition:0%s,%s", delimiter, request->format)
                            : formatted("%%u %%P%s%s", delimiter, request->format);
    if (request->long_list) {
        add_option(command, "-l", NULL);
        add_option(command, is_named ? "-O" : "-o", format);
    } else {
        words_adopt(&command->environment, formatted("SQUEUE_FORMAT%s=%s", is_named ? "2" : "", format));
        words_add(&command->environment, is_named ? "SQUEUE_FORMAT" : "SQUEUE_FORMAT2");
    }
    free(format);
}

static void build_squeue(const SqueueRequest *request, Command *command)
{
    command->program = "squeue";
    add_option(command, "-a", NULL);
    set_format(request, command);
    if (request->each_task)
        add_option(command, "-r", NULL);
    if (request->sort)
        add_option(command, "-S", request->sort);
    if (request->states)
        add_option(command, "-t", request->states);
    words_add(&command->environment, "SQUEUE_USERS");
}

static bool plan_squeue(const Invocation *invocation, SharedCall *call)
{
    if (!has_only_known_options(invocation, call))
        return false;
    SqueueRequest request = squeue_request_of(invocation);
    /* %all works only as the whole format, which leaves no room for the owner. */
    if (request.best_kind != CALL_SLICED || strcasestr(request.format, "%all") || !is_tame(request.format) ||
        !is_tame(request.sort) || !is_tame(request.states))
        return false;
    build_squeue(&request, &call->command);
    call->rows = request.users ? ROWS_OF_ONE_USER : ROWS_OF_EVERYBODY;
    call->user = request.users;
    call->omits_header = request.no_header;
    call->shows_all_queues |= environment_get(invocation->environment, "SQUEUE_ALL") != NULL;
    return true;
}

/*
 * Where partitions are restricted, the service lists the open ones, whatever its own account may see. A proxy
 * finds out that its user sees more by comparing, which works only if every partition has a line of its own.
 */
static bool keep_to_open_partitions(const Visibility *visibility, const char *letters, Command *command)
{
    if (!visibility->hides_some_queue)
        return true;
    if (letters[strspn(letters, "ehlNs")] || !visibility->open_queues.count)
        return false;
    Buffer list = {0};
    for (size_t i = 0; i < visibility->open_queues.count; i++)
        buffer_printf(&list, "%s%s", i ? "," : "", visibility->open_queues.items[i]);
    add_option(command, "-p", buffer_text(&list));
    buffer_release(&list);
    return true;
}

static bool plan_sinfo(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    Options options = options_of(invocation, "adehlNO:o:p:rRsS:t:", SINFO_OPTIONS);
    Buffer letters = {0};
    int code;
    while ((code = options_next(&options)) > 0 && is_tame(options.value)) {
        buffer_add_char(&letters, (char)code);
        add_option(&call->command, (const char[]){'-', (char)code, '\0'}, options.value);
    }
    call->command.program = "sinfo";
    bool is_shared = code == OPTION_END && !visibility->private_nodes &&
                     keep_to_open_partitions(visibility, buffer_text(&letters), &call->command);
    buffer_release(&letters);
    return is_shared;
}

static bool plan(const Invocation *invocation, const Visibility *visibility, SharedCall *call)
{
    if (strcmp(invocation->command, "squeue") == 0)
        return plan_squeue(invocation, call);
    return strcmp(invocation->command, "sinfo") == 0 && plan_sinfo(invocation, visibility, call);
}

/* Reads up to the next line with an owner. False at the end. */
static bool read_row(Reader *reader, const char *delimiter, Buffer *row)
{
    buffer_resize(row, 0);
    for (Bytes line; row->size <= LIMIT_RECORD_BYTES && reader_line(reader, &line);) {
        if (row->size && bytes_has(line, delimiter)) {
            reader_unread(reader);
            break;
        }
        buffer_add(row, line);
    }
    return row->size > 0;
}

static bool cut_row(Bytes row, const char *delimiter, bool is_header, RowSink *sink)
{
    Bytes key = bytes_head(row, bytes_find(row, delimiter));
    Bytes text = bytes_after(row, key.size + strlen(delimiter));
    Bytes owner;
    if (!bytes_ends(text, "\n") || !bytes_take_word(&key, &owner))
        return false;
    if (is_header)
        sink->header(sink, text);
    else
        sink->row(sink, owner, bytes_trim(key), text);
    return !is_header || bytes_is(owner, "USER");
}

static bool cut(const Command *command, Reader *reader, RowSink *sink)
{
    bool long_list = command->args.count > 1 && strcmp(command->args.items[1], "-l") == 0;
    const char *delimiter = delimiter_for(long_list);
    Bytes date;
    if (long_list && reader_line(reader, &date))
        sink->header(sink, date);
    Buffer row = {0};
    bool is_understood =
        read_row(reader, delimiter, &row) && cut_row(buffer_bytes(&row), delimiter, true, sink);
    while (is_understood && read_row(reader, delimiter, &row))
        is_understood = cut_row(buffer_bytes(&row), delimiter, false, sink);
    buffer_release(&row);
    return is_understood;
}

enum { STEP_CONFIG, STEP_PARTITIONS };

static bool visibility_command(unsigned step, Command *command)
{
    if (step > STEP_PARTITIONS)
        return false;
    command->program = "scontrol";
    add_option(command, "-a", "-o");
    add_option(command, "show", step == STEP_CONFIG ? "config" : "partition");
    return true;
}

static bool read_private_data(Reader *reader, Visibility *visibility)
{
    bool is_found = false;
    for (Bytes line; reader_line(reader, &line);) {
        if (!bytes_starts(line, "PrivateData "))
            continue;
        is_found = true;
        visibility->private_jobs = bytes_has(line, "jobs");
        visibility->private_nodes = bytes_has(line, "nodes") || bytes_has(line, "partitions");
    }
    return is_found;
}

static bool read_partitions(Reader *reader, Visibility *visibility)
{
    for (Bytes line, name; reader_line(reader, &line);) {
        bool is_open = bytes_has(line, " AllowGroups=ALL ") && bytes_has(line, " Hidden=NO ");
        if (!bytes_take_prefix(&line, "PartitionName=") || !bytes_take_word(&line, &name))
            continue;
        visibility->has_queues = true;
        visibility->hides_some_queue |= !is_open;
        if (is_open)
            words_add_bytes(&visibility->open_queues, name);
    }
    return visibility->has_queues;
}

static bool read_visibility(unsigned step, Reader *reader, Visibility *visibility)
{
    return step == STEP_CONFIG ? read_private_data(reader, visibility) : read_partitions(reader, visibility);
}

const Sharing SLURM_SHARING = {"slurm", visibility_command, read_visibility, plan, cut};
