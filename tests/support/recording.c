#include "tests/support/recording.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static _Noreturn void refuse(const char *path, size_t line, const char *cause)
{
    fprintf(stderr, "cannot load the recording %s:%zu: %s\n", path, line, cause);
    abort();
}

/* jansson refuses a lone \udcXX, so it passes through the parser as the private character U+EFXX. */
static void disguise_raw_bytes(char *line)
{
    for (char *at = strchr(line, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        bool starts_pair = strncasecmp(at, "\\ud", 3) == 0 && at[3] && strchr("89abAB", at[3]);
        if (starts_pair && strnlen(at, 12) == 12) {
            at += 6;
        } else if (strncasecmp(at, "\\udc", 4) == 0) {
            at[2] = 'e';
            at[3] = 'f';
        }
    }
}

static Bytes raw_bytes(const json_t *string)
{
    const unsigned char *text = (const unsigned char *)json_string_value(string);
    size_t size = json_string_length(string);
    char *raw = allocate(size + 1);
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == 0xee && text[i + 1] >= 0xbe) {
            raw[count++] = (char)((text[i + 1] & 0x03) << 6 | (text[i + 2] & 0x3f));
            i += 2;
        } else {
            raw[count++] = (char)text[i];
        }
    }
    return (Bytes){raw, count};
}

static Recorded read_call(json_t *object)
{
    const char *user = json_string_value(json_object_get(object, "user"));
    int status = (int)json_integer_value(json_object_get(object, "exit"));
    Recorded call = {
        .user = duplicate(user ? user : "user1"),
        .output = {raw_bytes(json_object_get(object, "stdout")), raw_bytes(json_object_get(object, "stderr")),
                   status < 0 ? -1 : status},
    };
    const json_t *argv = json_object_get(object, "argv");
    for (size_t i = 0; i < json_array_size(argv); i++)
        words_adopt(&call.argv, (char *)raw_bytes(json_array_get(argv, i)).data);
    json_t *variables = json_object_get(object, "env");
    for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at))
        words_adopt(&call.environment, formatted("%s=%s", json_object_iter_key(at),
                                                 json_string_value(json_object_iter_value(at))));
    return call;
}

static void add_line(Recording *recording, Bytes line, const char *path, size_t number)
{
    char *text = bytes_copy(line);
    disguise_raw_bytes(text);
    json_error_t error;
    json_t *object = json_loads(text, JSON_ALLOW_NUL, &error);
    if (!json_array_size(json_object_get(object, "argv")))
        refuse(path, number, object ? "it has no argv" : error.text);
    Recorded call = read_call(object);
    char *command = words_joined(&call.argv);
    call.label = formatted("%s:%zu: %.200s", path, number, command);
    recording->calls = make_room(recording->calls, recording->count, &recording->capacity, sizeof call);
    recording->calls[recording->count++] = call;
    free(command);
    json_decref(object);
    free(text);
}

Recording recording_load_path(const char *path)
{
    Buffer content = {0};
    if (!read_file(path, 256 * MIB, &content))
        refuse(path, 0, strerror(errno));
    Recording recording = {0};
    Bytes rest = buffer_bytes(&content);
    Bytes line;
    for (size_t number = 1; bytes_take_line(&rest, &line); number++)
        if (bytes_trim(line).size)
            add_line(&recording, line, path, number);
    buffer_release(&content);
    return recording;
}

Recording recording_load(const char *name)
{
    char *path = formatted("tests/recordings/%s", name);
    Recording recording = recording_load_path(path);
    free(path);
    return recording;
}

const Recorded *recording_find(const Recording *recording, const char *user, const char *const *argv)
{
    for (size_t i = 0; i < recording->count; i++) {
        const Recorded *call = &recording->calls[i];
        if ((!user || strcmp(user, call->user) == 0) && !call->environment.count &&
            words_are(&call->argv, argv))
            return call;
    }
    return NULL;
}

void recording_release(Recording *recording)
{
    for (size_t i = 0; i < recording->count; i++) {
        Recorded *call = &recording->calls[i];
        words_release(&call->argv);
        words_release(&call->environment);
        free(call->user);
        free(call->label);
        free((char *)call->output.out.data);
        free((char *)call->output.err.data);
    }
    free(recording->calls);
    *recording = (Recording){0};
}

Output output_of(const char *out, const char *err, int status)
{
    return (Output){bytes_of(out), bytes_of(err), status};
}

static char *stream_difference(const char *stream, Bytes expected, Bytes actual)
{
    enum { BEFORE = 60, SHOWN = 200 };
    size_t at = 0;
    while (at < expected.size && at < actual.size && expected.data[at] == actual.data[at])
        at++;
    size_t from = at > BEFORE ? at - BEFORE : 0;
    Buffer text = {0};
    buffer_printf(&text, "%s differs at byte %zu\n  expected: ", stream, at);
    add_printable(&text, bytes_head(bytes_after(expected, from), SHOWN));
    buffer_add_text(&text, "\n  actual:   ");
    add_printable(&text, bytes_head(bytes_after(actual, from), SHOWN));
    return text.data;
}

char *output_difference(Output expected, Output actual)
{
    if (!bytes_equal(expected.err, actual.err))
        return stream_difference("stderr", expected.err, actual.err);
    if (!bytes_equal(expected.out, actual.out))
        return stream_difference("stdout", expected.out, actual.out);
    if (expected.status != actual.status)
        return formatted("exit status %d, expected %d", actual.status, expected.status);
    return NULL;
}

const char *const *words_list(const Words *words)
{
    static const char *const EMPTY[] = {NULL};
    return words->count ? (const char *const *)words->items : EMPTY;
}

Words words_from(const char *const *list)
{
    Words words = {0};
    for (; list && *list; list++)
        words_add(&words, *list);
    return words;
}

bool words_are(const Words *words, const char *const *list)
{
    for (size_t i = 0; i < words->count; i++)
        if (!list[i] || strcmp(list[i], words->items[i]) != 0)
            return false;
    return !list[words->count];
}

char *words_joined(const Words *words)
{
    Buffer text = {0};
    buffer_reserve(&text, 1)[0] = '\0';
    for (size_t i = 0; i < words->count; i++)
        buffer_printf(&text, "%s%s", i ? " " : "", words->items[i]);
    return text.data;
}
