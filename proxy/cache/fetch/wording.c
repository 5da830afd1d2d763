#include "proxy/cache/fetch/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char NUMBER_MARK = '\1';
enum { NUMBER_BYTES = 24 };

static bool learn_text(Bytes text, Bytes number, char pattern[WORDING_BYTES])
{
    size_t size = 0;
    while (text.size) {
        size_t digits = 0;
        while (digits < text.size && isdigit((unsigned char)text.data[digits]))
            digits++;
        Bytes part = bytes_head(text, digits ? digits : 1);
        if (part.data[0] == '\0' || part.data[0] == NUMBER_MARK || size + part.size >= WORDING_BYTES)
            return false;
        text = bytes_after(text, part.size);
        if (bytes_equal(part, number))
            part = (Bytes){&NUMBER_MARK, 1};
        memcpy(pattern + size, part.data, part.size);
        size += part.size;
    }
    return true;
}

bool wording_learn(const Whole *real, uint64_t number, Wording *wording)
{
    char digits[NUMBER_BYTES];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    *wording = (Wording){.status = real->status};
    return !real->file_size && learn_text(buffer_bytes(&real->out), bytes_of(digits), wording->out) &&
           learn_text(buffer_bytes(&real->err), bytes_of(digits), wording->err) &&
           (real->status || strchr(wording->out, NUMBER_MARK) || strchr(wording->err, NUMBER_MARK));
}

static void say_text(const char *pattern, uint64_t number, void (*add)(Answer *, Bytes), Answer *answer)
{
    Buffer text = {0};
    for (; *pattern; pattern++) {
        if (*pattern == NUMBER_MARK)
            buffer_printf(&text, "%" PRIu64, number);
        else
            buffer_add_char(&text, *pattern);
    }
    add(answer, buffer_bytes(&text));
    buffer_release(&text);
}

void wording_say(const Wording *wording, uint64_t number, Answer *answer)
{
    say_text(wording->out, number, answer_out, answer);
    say_text(wording->err, number, answer_err, answer);
    answer->status = wording->status;
}
