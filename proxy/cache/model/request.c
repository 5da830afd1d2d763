#include "proxy/cache/model/request.h"

#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/version.h"

#include <stdlib.h>
#include <string.h>

Request *request_open(Buffer *body)
{
    Request *request = allocate(sizeof *request);
    request->holders = 1;
    request->body = *body;
    *body = (Buffer){0};
    if (wire_decode_request(buffer_bytes(&request->body), &request->wire))
        request->command = shimmed_command(NULL, request->wire.command);
    if (request->command)
        return request;
    request_release(request);
    return NULL;
}

Request *request_for_program(const char *name, const RealProgram *real, const char *const *environment)
{
    static const char *const NO_ARGUMENTS[] = {NULL};
    Request *request = allocate(sizeof *request);
    Words *strings = &request->strings;
    words_add(strings, real->path);
    for (; *environment; environment++)
        words_add(strings, *environment);
    request->command = shimmed_command(NULL, name);
    request->wire = (WireRequest){.command = request->command->name,
                                  .real_path = strings->items[0],
                                  .real_identity = real->identity,
                                  .args = NO_ARGUMENTS,
                                  .environment = (const char *const *)strings->items + 1};
    return request_hold(request);
}

Request *request_hold(Request *request)
{
    request->holders++;
    return request;
}

void request_release(Request *request)
{
    if (!request || --request->holders)
        return;
    call_release(&request->call);
    wire_release_request(&request->wire);
    buffer_release(&request->body);
    words_release(&request->strings);
    free(request->version);
    free(request);
}

Invocation request_bare_invocation(const Request *request)
{
    Invocation invocation = request->invocation;
    invocation.args += invocation.arg_count;
    invocation.arg_count = 0;
    return invocation;
}

Tariff request_tariff(const Request *request, QueryKind kind)
{
    if (kind == QUERY_OWN || kind == QUERY_BULK)
        return request->dialect->tariff(&request->invocation, &request->call, kind);
    Invocation invocation = request_bare_invocation(request);
    return request->dialect->tariff(&invocation, NULL, kind);
}

Streams request_streams(const Request *request)
{
    unsigned flags = request->wire.flags;
    return !(flags & WIRE_ONE_DESTINATION) ? STREAMS_APART
           : flags & WIRE_TERMINAL         ? STREAMS_ONE_TERMINAL
                                           : STREAMS_ONE_FILE;
}

void describe_command(Buffer *text, const char *name, const char *const *args, size_t count)
{
    enum { LONGEST = 120 };
    size_t end = text->size + LONGEST;
    add_printable(text, bytes_of(name));
    for (size_t i = 0; i < count && text->size <= end; i++) {
        buffer_add_char(text, ' ');
        add_printable(text, bytes_head(bytes_of(args[i]), LONGEST));
    }
    if (text->size > end) {
        buffer_resize(text, end);
        buffer_add_text(text, "...");
    }
}

uint64_t cluster_id(const char *dialect, uint64_t variables)
{
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (command->role == ROLE_SUBMIT && strcmp(command->dialect, dialect) == 0)
            return bytes_hash(bytes_of(command->name), variables);
    return variables;
}

static bool is_named_by(const char *entry, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        const char *pattern = *patterns;
        const char *name = entry;
        while (*pattern && *pattern == *name)
            pattern++, name++;
        if (*pattern == '*' || (!*pattern && *name == '='))
            return true;
    }
    return false;
}

/* A sum, as shells order the environment as they like. */
uint64_t output_variables_hash(const Dialect *dialect, const char *const *environment)
{
    uint64_t sum = 0;
    for (; *environment; environment++)
        if (is_named_by(*environment, dialect->output_variables) &&
            !is_named_by(*environment, dialect->idle_variables))
            sum += bytes_hash(bytes_of(*environment), 0);
    return sum;
}

static uint64_t words_hash(const char *const *words, size_t count, uint64_t hash)
{
    for (size_t i = 0; i < count; i++)
        hash = bytes_hash(bytes_of(words[i]), hash);
    return hash;
}

/* Another version of qshield may cut and tag records in another way, so it shares none. */
void request_identify(Request *request, uint64_t files)
{
    const WireRequest *wire = &request->wire;
    const Words *view = &request->call.view;
    uint64_t source =
        number_hash(output_variables_hash(request->dialect, wire->environment), request->cluster);
    const char *const product[] = {QSHIELD_VERSION, request->dialect->name, request->version};
    source = words_hash(product, COUNT_OF(product), source + files);
    uint64_t program = bytes_hash(bytes_of(wire->real_path), source + wire->real_identity);
    request->whole_id = words_hash(wire->args, wire->arg_count, program);
    request->view_id =
        words_hash((const char *const *)view->items, view->count, number_hash(request->call.scope, program));
}

void request_classify(Request *request, const Dialect *dialect, const char *version, const char *user,
                      const char *home)
{
    const WireRequest *wire = &request->wire;
    request->dialect = dialect;
    request->version = duplicate(version);
    request->invocation = (Invocation){wire->command, wire->args, wire->arg_count, wire->environment,
                                       user,          home,       request->version};
    Call *call = &request->call;
    dialect_classify(dialect, &request->invocation, call);
    if (call->kind >= CALL_WHOLE && call->operand_count > LIMIT_IDS_PER_CALL)
        call->kind = CALL_PASS;
    request->cluster = cluster_id(dialect->name, cluster_of(wire->environment));
    if (call->cluster.size)
        request->cluster = bytes_hash(call->cluster, request->cluster);
}
