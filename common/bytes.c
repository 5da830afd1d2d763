#include "common/bytes.h"

#include "common/memory.h"

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

Bytes bytes_trim(Bytes bytes)
{
    while (bytes.size && is_space(bytes.data[0]))
        bytes = bytes_after(bytes, 1);
    while (bytes.size && is_space(bytes.data[bytes.size - 1]))
        bytes.size--;
    return bytes;
}

char *bytes_copy(Bytes bytes)
{
    char *text = allocate(bytes.size + 1);
    if (bytes.size)
        memcpy(text, bytes.data, bytes.size);
    return text;
}

bool bytes_ends(Bytes bytes, const char *suffix)
{
    Bytes wanted = bytes_of(suffix);
    return bytes.size >= wanted.size && bytes_equal(bytes_after(bytes, bytes.size - wanted.size), wanted);
}

size_t bytes_find(Bytes bytes, const char *needle)
{
    const char *found = bytes.size ? memmem(bytes.data, bytes.size, needle, strlen(needle)) : NULL;
    return found ? (size_t)(found - bytes.data) : bytes.size;
}

bool bytes_has(Bytes bytes, const char *needle)
{
    return bytes_find(bytes, needle) < bytes.size;
}

bool bytes_take_line(Bytes *rest, Bytes *line)
{
    Bytes all = *rest;
    if (!bytes_take_field(rest, '\n', line))
        return false;
    *line = bytes_head(all, line->size + 1);
    return true;
}

bool bytes_take_word(Bytes *rest, Bytes *word)
{
    size_t start = 0;
    while (start < rest->size && is_space(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && !is_space(rest->data[end]))
        end++;
    if (end == start)
        return false;
    *word = (Bytes){rest->data + start, end - start};
    *rest = bytes_after(*rest, end);
    return true;
}

bool bytes_take_number(Bytes *rest, uint64_t *number)
{
    enum { MOST_DIGITS = 18 };
    uint64_t value = 0;
    size_t digits = 0;
    for (; digits < rest->size && rest->data[digits] >= '0' && rest->data[digits] <= '9'; digits++)
        value = value * 10 + (uint64_t)(rest->data[digits] - '0');
    if (digits == 0 || digits > MOST_DIGITS)
        return false;
    *number = value;
    *rest = bytes_after(*rest, digits);
    return true;
}

/* Each step is a bijection of the state, so inputs that differ in one word never collide. */
static uint64_t absorb(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    state = (state ^ (state >> 32)) * 0xd6e8feb86659fd93U;
    return state ^ (state >> 29);
}

uint64_t number_hash(uint64_t number, uint64_t seed)
{
    return absorb(absorb(0x243f6a8885a308d3U, seed), number);
}

uint64_t bytes_hash(Bytes bytes, uint64_t seed)
{
    uint64_t state = number_hash(bytes.size, seed);
    uint64_t other = ~state; /* a second lane keeps the multiplier busy */
    uint64_t words[2];
    size_t at = 0;
    for (; at + sizeof words <= bytes.size; at += sizeof words) {
        memcpy(words, bytes.data + at, sizeof words);
        state = absorb(state, words[0]);
        other = absorb(other, words[1]);
    }
    words[0] = words[1] = 0;
    if (at < bytes.size)
        memcpy(words, bytes.data + at, bytes.size - at);
    return absorb(absorb(state, words[0]), number_hash(words[1], other));
}
