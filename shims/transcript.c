#include "shims/transcript.h"

#include "common/commands.h"
#include "common/limits.h"

#include <ctype.h>

/* Where no phrase shows that the job's own output has begun, its size has to. */
#define WATCHED_ON_TERMINAL (4 * KIB)
#define WATCHED_ELSEWHERE (1 * MIB)
#define LONGEST_WATCHED_LINE (4 * KIB)
#define LONGEST_OPENING (4 * KIB)
#define LONGEST_ERRORS (16 * KIB)

static bool has_digit(Bytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (isdigit((unsigned char)line.data[i]))
            return true;
    return false;
}

static bool may_hold_id(Transcript *transcript, bool is_watched)
{
    Bytes rest = buffer_bytes(&transcript->lines);
    if (shows_trait(rest, TRAIT_ID_LINE, transcript->command)) {
        transcript->is_past_id = true;
        return true;
    }
    for (Bytes line; is_watched && !transcript->is_past_id && bytes_take_line(&rest, &line);)
        if (has_digit(line) && !shows_trait(line, TRAIT_UNREACHED, transcript->command))
            return true;
    return false;
}

static void keep_unfinished_line(Buffer *lines)
{
    const char *newline = lines->size ? memrchr(lines->data, '\n', lines->size) : NULL;
    Bytes rest = bytes_after(buffer_bytes(lines), newline ? (size_t)(newline + 1 - lines->data) : 0);
    size_t size = rest.size > LONGEST_WATCHED_LINE ? 0 : rest.size;
    if (size)
        memmove(lines->data, rest.data, size);
    buffer_resize(lines, size);
}

Bytes transcript_add_output(Transcript *transcript, Bytes output, bool on_terminal)
{
    keep_unfinished_line(&transcript->lines);
    buffer_add(&transcript->lines, output);
    bool is_watched = transcript->offered <= (on_terminal ? WATCHED_ON_TERMINAL : WATCHED_ELSEWHERE);
    if (!may_hold_id(transcript, is_watched))
        return (Bytes){0};
    transcript->offered += output.size;
    if (transcript->opening.size < LONGEST_OPENING) {
        /* Its unfinished line comes again, at the start of `lines`. */
        Buffer *opening = &transcript->opening;
        const char *newline = opening->size ? memrchr(opening->data, '\n', opening->size) : NULL;
        buffer_resize(opening, newline ? (size_t)(newline + 1 - opening->data) : 0);
        buffer_add(opening, buffer_bytes(&transcript->lines));
    }
    return buffer_bytes(&transcript->lines);
}

Bytes transcript_finish(Transcript *transcript)
{
    keep_unfinished_line(&transcript->lines);
    return transcript->lines.size ? transcript_add_output(transcript, bytes_of("\n"), false) : (Bytes){0};
}

void transcript_add_errors(Transcript *transcript, Bytes errors)
{
    if (transcript->errors.size <= LONGEST_ERRORS)
        buffer_add(&transcript->errors, errors);
}

/* With `qdel 1.a 2.b`, one server may have done its part while the other is down. */
static bool may_name_several_servers(const char *const *args)
{
    const char *server = NULL;
    for (; *args; args++) {
        if (!isdigit((unsigned char)**args))
            continue;
        const char *named = *args + strcspn(*args, ".@");
        if (server && strcmp(server, named) != 0)
            return true;
        server = named;
    }
    return false;
}

bool transcript_shows_unreached(const Transcript *transcript, const char *const *args)
{
    static const char *const DOUBTS[] = {"time out",      "timed out", "timeout",
                                         "reset by peer", "End of ",   "Zero Bytes"};
    Bytes errors = buffer_bytes(&transcript->errors);
    if (transcript->offered || errors.size > LONGEST_ERRORS || (args && may_name_several_servers(args)))
        return false;
    for (size_t i = 0; i < sizeof DOUBTS / sizeof *DOUBTS; i++)
        if (bytes_has(errors, DOUBTS[i]))
            return false;
    return shows_trait(errors, TRAIT_UNREACHED, transcript->command);
}
