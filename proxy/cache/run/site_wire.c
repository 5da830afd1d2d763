#include "proxy/cache/run/site_wire.h"

#include "common/memory.h"

#include <ctype.h>

static void add_numbers(Buffer *body, const uint64_t *numbers, size_t count, char end)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_number(body, numbers[i]);
        buffer_add_char(body, i + 1 < count ? ' ' : end);
    }
}

bool site_take_number(Bytes *rest, uint64_t *number)
{
    size_t size = 0;
    for (*number = 0; size < rest->size && isdigit((unsigned char)rest->data[size]); size++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, rest->data[size] - '0', number))
            return false;
    if (!size || size == rest->size || (rest->data[size] != ' ' && rest->data[size] != '\n'))
        return false;
    *rest = bytes_after(*rest, size + 1);
    return true;
}

static bool take_numbers(Bytes *rest, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!site_take_number(rest, &numbers[i]))
            return false;
    return true;
}

/* Leaves room for sums of moments and durations. */
static bool is_time(uint64_t number)
{
    return number <= INT64_MAX / 8;
}

static void add_field(Buffer *body, const char *text)
{
    buffer_add_text(body, text);
    buffer_add_char(body, '\0');
}

void site_encode_request(const SiteRequest *request, Buffer *body)
{
    const uint64_t numbers[] = {(uint64_t)later_of(request->oldest, 0), request->identity, request->known,
                                request->calls, request->waits};
    add_numbers(body, numbers, COUNT_OF(numbers), '\n');
    add_field(body, request->dialect);
    add_field(body, request->command);
    for (size_t i = 0; i < request->arg_count; i++)
        add_field(body, request->args[i]);
}

bool site_decode_request(Bytes body, SiteRequest *request)
{
    uint64_t numbers[5];
    Bytes dialect;
    Bytes command;
    if (!body.size || body.size > SITE_REQUEST_BYTES || body.data[body.size - 1] ||
        !take_numbers(&body, numbers, COUNT_OF(numbers)) || !is_time(numbers[0]) ||
        !bytes_take_field(&body, '\0', &dialect) || !bytes_take_field(&body, '\0', &command))
        return false;
    *request = (SiteRequest){(Moment)numbers[0], numbers[1],   numbers[2],   numbers[3],
                             numbers[4] != 0,    dialect.data, command.data, .arg_count = 0};
    for (Bytes word; request->arg_count < SITE_MOST_ARGUMENTS && bytes_take_field(&body, '\0', &word);)
        request->args[request->arg_count++] = word.data;
    return !body.size;
}

void site_encode_reply(const SiteReply *reply, Buffer *body)
{
    const uint64_t numbers[] = {reply->outcome,       (uint64_t)reply->now, (uint64_t)reply->began,
                                (uint64_t)reply->gap, reply->version,       (uint64_t)reply->changed};
    add_numbers(body, numbers, COUNT_OF(numbers), '\n');
    buffer_add(body, reply->content);
}

bool site_decode_reply(Bytes body, SiteReply *reply)
{
    uint64_t numbers[6];
    if (!take_numbers(&body, numbers, COUNT_OF(numbers)) || numbers[5] > numbers[1] ||
        numbers[0] > SITE_NOT_SHARED || !is_time(numbers[1]) || numbers[2] > numbers[1] ||
        !is_time(numbers[3]))
        return false;
    *reply = (SiteReply){(SiteOutcome)numbers[0], (Moment)numbers[1], (Moment)numbers[2],
                         (Duration)numbers[3],    numbers[4],         body,
                         (Moment)numbers[5]};
    return true;
}

void site_add_state(Buffer *content, JobKey key, JobState state)
{
    add_numbers(content, (const uint64_t[]){(uint64_t)key, state}, 2, '\n');
}

bool site_take_state(Bytes *rest, JobKey *key, JobState *state)
{
    uint64_t numbers[2];
    if (!take_numbers(rest, numbers, COUNT_OF(numbers)) || numbers[0] > INT64_MAX ||
        numbers[1] >= JOB_STATE_COUNT)
        return false;
    *key = (JobKey)numbers[0];
    *state = (JobState)numbers[1];
    return true;
}
