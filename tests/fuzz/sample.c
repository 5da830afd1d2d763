#include "tests/fuzz/sample.h"

#include "common/commands.h"
#include "common/files.h"
#include "common/memory.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { HEAD_BYTES = 3, KILLED = 0x80, VARIANTS = 4, SEED_BYTES = 16384 };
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

int seed_create(const char *corpus, const char *fuzzer, Bytes content)
{
    char *path = formatted("%s/%s/%016" PRIx64, corpus, fuzzer, bytes_hash(content, 0));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 && errno != EEXIST)
        err(1, "cannot write the seed %s", path);
    free(path);
    return fd;
}

void seed_save(const char *corpus, const char *fuzzer, Bytes content)
{
    int fd = seed_create(corpus, fuzzer, content);
    if (fd < 0)
        return;
    write_all(fd, content);
    close(fd);
}

void sample_save(const char *corpus, const Classified *call, unsigned variant, Output output)
{
    int dialect = 0;
    while (DIALECTS[dialect] && DIALECTS[dialect] != call->dialect)
        dialect++;
    Buffer input = {0};
    const char *version = call->invocation.version;
    buffer_printf(&input, "%c%c%c%s%c", dialect, output.status < 0 ? KILLED : output.status, (int)variant,
                  version ? version : "", SECTION_END);
    add_list(&call->environment, &input);
    add_list(&call->argv, &input);
    if (input.size <= SEED_BYTES)
        seed_save(corpus, "arguments", buffer_bytes(&input));
    buffer_add(&input, output.err);
    buffer_add_char(&input, SECTION_END);
    buffer_add(&input, output.out);
    if (input.size <= SEED_BYTES)
        seed_save(corpus, "outputs", buffer_bytes(&input));
    buffer_release(&input);
}

/* Slurm's rows carry a random mark. Fixed, it is the one in the recordings, and the same in every run. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    (void)flags;
    const uint64_t fixed = UINT64_C(0x0123456789abcdef);
    for (size_t i = 0; i < length; i++)
        ((char *)buffer)[i] = ((const char *)&fixed)[i % sizeof fixed];
    return (ssize_t)length;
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
