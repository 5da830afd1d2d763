#include "common/wire.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/version.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIELD_VERSION,
    FIELD_FLAGS,
    FIELD_PARENT,
    FIELD_COMMAND,
    FIELD_PATH,
    FIELD_IDENTITY,
    FIELD_COUNT,
    FIELDS
};

enum { ACTION, STATUS, OVERDUE, OUT_SIZE, ERR_SIZE, NUMBERS };
enum { LONGEST_REPLY_LINE = 64 };

bool bypass_wanted(void)
{
    const char *value = getenv("QSHIELD_BYPASS");
    return value && *value && strcmp(value, "0") != 0;
}

static void add_field(Buffer *body, const char *text)
{
    buffer_add(body, (Bytes){text, strlen(text) + 1});
}

static void add_number(Buffer *body, uint64_t number)
{
    buffer_add_number(body, number);
    buffer_add_char(body, '\0');
}

void wire_encode_request(const WireRequest *request, Buffer *body)
{
    /* Pages cost only once they are touched, and growing would touch more. */
    buffer_reserve(body, 32 * KIB);
    add_field(body, request->version);
    add_number(body, request->flags);
    add_number(body, (uint64_t)request->parent);
    add_field(body, request->command);
    add_field(body, request->real_path);
    add_number(body, request->real_identity);
    add_number(body, request->arg_count);
    for (size_t i = 0; i < request->arg_count; i++)
        add_field(body, request->args[i]);
    for (const char *const *entry = request->environment; *entry; entry++)
        add_field(body, *entry);
}

static size_t count_fields(Bytes body)
{
    size_t count = 0;
    for (Bytes field; bytes_take_field(&body, '\0', &field);)
        count++;
    return count;
}

bool wire_decode_request(Bytes body, WireRequest *request)
{
    *request = (WireRequest){0};
    size_t count = count_fields(body);
    if (count < FIELDS || body.data[body.size - 1] != '\0')
        return false;
    const char *fields[FIELDS];
    Bytes field = {0};
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = bytes_take_field(&body, '\0', &field) ? field.data : "";
    size_t arg_count = strtoull(fields[FIELD_COUNT], NULL, 10);
    if (arg_count > count - FIELDS || fields[FIELD_PATH][0] != '/')
        return false;
    const char **lists = allocate((count - FIELDS + 2) * sizeof *lists);
    for (size_t i = 0; bytes_take_field(&body, '\0', &field); i++)
        lists[i < arg_count ? i : i + 1] = field.data;
    *request = (WireRequest){
        .version = fields[FIELD_VERSION],
        .flags = (unsigned)strtoul(fields[FIELD_FLAGS], NULL, 10),
        .parent = (int)(strtoul(fields[FIELD_PARENT], NULL, 10) & INT_MAX),
        .command = fields[FIELD_COMMAND],
        .real_path = fields[FIELD_PATH],
        .real_identity = strtoull(fields[FIELD_IDENTITY], NULL, 10),
        .args = lists,
        .arg_count = arg_count,
        .environment = lists + arg_count + 1,
        .storage = lists,
    };
    return true;
}

void wire_release_request(WireRequest *request)
{
    free(request->storage);
    *request = (WireRequest){0};
}

bool wire_is_from_newer_shim(Bytes body)
{
    return body.size && memchr(body.data, '\0', body.size) && body.data[0] >= '0' && body.data[0] <= '9' &&
           strverscmp(body.data, QSHIELD_VERSION) > 0;
}

void wire_encode_reply(const Reply *reply, Buffer *body)
{
    const uint64_t numbers[NUMBERS] = {reply->action, (uint64_t)reply->status, reply->overdue_age,
                                       reply->out.size, reply->err.size};
    buffer_reserve(body, LONGEST_REPLY_LINE + reply->out.size + reply->err.size);
    for (size_t i = 0; i < NUMBERS; i++) {
        buffer_add_number(body, numbers[i]);
        buffer_add_char(body, i + 1 < NUMBERS ? ' ' : '\n');
    }
    buffer_add(body, reply->out);
    buffer_add(body, reply->err);
}

bool wire_decode_reply(Bytes body, Reply *reply)
{
    uint64_t numbers[NUMBERS] = {0};
    for (size_t i = 0; i < NUMBERS; i++)
        if (!bytes_take_number(&body, &numbers[i]) || !bytes_take_prefix(&body, i + 1 < NUMBERS ? " " : "\n"))
            return false;
    if (numbers[ACTION] > ACTION_NOTICE || numbers[STATUS] > UCHAR_MAX ||
        numbers[OUT_SIZE] + numbers[ERR_SIZE] != body.size)
        return false;
    *reply = (Reply){
        .action = (Action)numbers[ACTION],
        .status = (int)numbers[STATUS],
        .overdue_age = (unsigned)numbers[OVERDUE],
        .out = bytes_head(body, numbers[OUT_SIZE]),
        .err = bytes_after(body, numbers[OUT_SIZE]),
    };
    return true;
}
