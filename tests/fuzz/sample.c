#include "tests/fuzz/sample.h"

#include "shims/commands.h"

#include <stdio.h>
#include <stdlib.h>

enum { HEAD_BYTES = 3, KILLED = 0x80, VARIANTS = 2 };
#define SECTION_END '\xfe'

static Bytes take_section(Bytes *rest)
{
    Bytes section = {0};
    bytes_take_field(rest, SECTION_END, &section);
    return section;
}

static Words take_list(Bytes *rest)
{
    Words list = {0};
    Bytes word;
    for (Bytes section = take_section(rest); bytes_take_field(&section, '\0', &word);)
        words_add_bytes(&list, word);
    return list;
}

static const Dialect *dialect_at(size_t index)
{
    size_t count = 1;
    while (DIALECTS[count])
        count++;
    return DIALECTS[index % count];
}

bool sample_read(Bytes input, Sample *sample)
{
    if (input.size < HEAD_BYTES)
        return false;
    const uint8_t *head = (const uint8_t *)input.data;
    const Dialect *dialect = dialect_at(head[0]);
    Bytes rest = bytes_after(input, HEAD_BYTES);
    Bytes version = take_section(&rest);
    Words environment = take_list(&rest);
    Words argv = take_list(&rest);
    bool known = argv.count && shimmed_command(dialect->name, argv.items[0]);
    if (known) {
        *sample = (Sample){.version = bytes_copy(version), .variant = head[2] % VARIANTS};
        sample->classified =
            classify_argv(dialect, sample->version, words_list(&argv), words_list(&environment));
        sample->output.status = head[1] == KILLED ? -1 : head[1];
        sample->output.err = take_section(&rest);
        sample->output.out = rest;
    }
    words_release(&environment);
    words_release(&argv);
    return known;
}

static void add_list(const Words *list, Buffer *input)
{
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(input, "%s%c", list->items[i], '\0');
    buffer_add_char(input, SECTION_END);
}

void sample_write(size_t dialect_index, const char *version, const Recorded *recorded, Buffer *input)
{
    int status = recorded->output.status;
    buffer_printf(input, "%c%c%c%s%c", (int)dialect_index, status < 0 ? KILLED : status, 0, version,
                  SECTION_END);
    add_list(&recorded->environment, input);
    add_list(&recorded->argv, input);
    buffer_add(input, recorded->output.err);
    buffer_add_char(input, SECTION_END);
    buffer_add(input, recorded->output.out);
}

void sample_release(Sample *sample)
{
    classified_release(&sample->classified);
    free(sample->version);
}

void require(bool holds, const char *property)
{
    if (holds)
        return;
    fprintf(stderr, "broken property: %s\n", property);
    abort();
}

void touch(Bytes bytes)
{
    volatile uint64_t hash = bytes_hash(bytes, 0);
    (void)hash;
}
