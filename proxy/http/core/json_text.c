#include "proxy/http/core/json_text.h"

/* Of the character that `text` starts with, by RFC 3629's table; 0 if it starts with none. */
static size_t character_size(Bytes text)
{
    unsigned char first = (unsigned char)text.data[0];
    size_t size = first < 0x80   ? 1
                  : first < 0xc2 ? 0
                  : first < 0xe0 ? 2
                  : first < 0xf0 ? 3
                  : first < 0xf5 ? 4
                                 : 0;
    unsigned char lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned char highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++, lowest = 0x80, highest = 0xbf)
        if (i == text.size || (unsigned char)text.data[i] < lowest || (unsigned char)text.data[i] > highest)
            return 0;
    return size;
}

static size_t plain_run(Bytes text)
{
    size_t size = 0;
    while (size < text.size) {
        unsigned char c = (unsigned char)text.data[size];
        if (c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<')
            break;
        size++;
    }
    return size;
}

/* Returns how many bytes it took. C1 controls are escaped too, as JSON is often printed on a terminal. */
static size_t add_special(Buffer *json, Bytes text)
{
    size_t size = character_size(text);
    unsigned char first = (unsigned char)text.data[0];
    if (size == 0)
        buffer_add_text(json, "\\ufffd");
    else if (first == '"' || first == '\\')
        buffer_printf(json, "\\%c", first);
    else if (size == 1 || (first == 0xc2 && (unsigned char)text.data[1] < 0xa0))
        buffer_printf(json, "\\u%04x", (unsigned char)text.data[size - 1]);
    else
        buffer_add(json, bytes_head(text, size));
    return size ? size : 1;
}

void add_json_string(Buffer *json, Bytes text)
{
    buffer_add_char(json, '"');
    while (text.size) {
        size_t plain = plain_run(text);
        buffer_add(json, bytes_head(text, plain));
        text = bytes_after(text, plain ? plain : add_special(json, text));
    }
    buffer_add_char(json, '"');
}

json_t *json_text(Bytes text)
{
    Buffer valid = {0};
    while (text.size) {
        size_t size = character_size(text);
        buffer_add(&valid, size ? bytes_head(text, size) : bytes_of("\xef\xbf\xbd"));
        text = bytes_after(text, size ? size : 1);
    }
    json_t *value = json_stringn(buffer_text(&valid), valid.size);
    buffer_release(&valid);
    return value;
}
