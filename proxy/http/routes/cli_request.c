#include "proxy/http/routes/cli_request.h"

void cli_request_encode(const Words *operands, const char *const *environment, Buffer *body)
{
    for (size_t i = 0; i < operands->count; i++)
        buffer_printf(body, "%s%c", operands->items[i], '\0');
    buffer_add_char(body, '\0');
    for (; *environment; environment++)
        buffer_printf(body, "%s%c", *environment, '\0');
}

void cli_request_decode(Bytes body, Words *operands, Words *environment)
{
    Bytes field;
    while (bytes_take_field(&body, '\0', &field) && field.size)
        words_add_bytes(operands, field);
    while (bytes_take_field(&body, '\0', &field))
        words_add_bytes(environment, field);
}
