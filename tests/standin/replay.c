/*
 * Answers from the directory's `recording`. Nobody can record every id list that the proxy may ask for, so a
 * bulk command that was not recorded is cut from a recorded one with the same flags and more ids.
 */
#include "tests/support/replay.h"
#include "common/files.h"
#include "tests/standin/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_NOT_RECORDED = 97 };

static int play(Output output)
{
    write_all(STDERR_FILENO, output.err);
    write_all(STDOUT_FILENO, output.out);
    return output.status < 0 ? 255 : output.status;
}

static const Dialect *recognise(const Recording *recording, Buffer *version)
{
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        const Recorded *probe =
            recording_find(recording, NULL, ARGV((*dialect)->probe_program, (*dialect)->probe_argument));
        if (probe &&
            (*dialect)->recognise(probe->output.out, probe->output.err, probe->output.status, version))
            return *dialect;
    }
    return NULL;
}

static bool is_bulk_command(const Classified *asked)
{
    JobKeys keys = operand_keys(asked);
    Words bulk = asked->call.kind == CALL_SLICED ? bulk_argv(asked, 0, &keys) : (Words){0};
    return words_are(&bulk, words_list(&asked->argv));
}

static bool cut_from_recorded(const Recording *recording, const Classified *asked, Answer *answer)
{
    for (size_t i = 0; i < recording->count; i++) {
        const Recorded *recorded = &recording->calls[i];
        Classified wider = classify_recorded(asked->dialect, asked->invocation.version, recorded);
        if (!same_view(asked, &wider) || asked->call.options != wider.call.options)
            continue;
        JobKeys keys = operand_keys(&wider);
        Cut cut = cut_output(&wider, 0, &keys, recorded->output);
        if (assemble_from(asked, &cut, answer) == ASSEMBLED)
            return true;
        answer_release(answer);
    }
    return false;
}

int replay_main(int argc, char **argv)
{
    (void)argc;
    server_answers_query();
    argv[0] = basename(argv[0]);
    const char *const *asked = (const char *const *)argv;
    Recording recording = recording_load_path(cluster_path("recording"));
    const Recorded *recorded = recording_find(&recording, "user1", asked);
    if (recorded)
        return play(recorded->output);

    Buffer version = {0};
    const Dialect *dialect = recognise(&recording, &version);
    if (dialect) {
        Classified classified = classify_argv(dialect, buffer_text(&version), asked, NULL);
        Answer answer = {0};
        if (is_bulk_command(&classified) && cut_from_recorded(&recording, &classified, &answer))
            return play(answer_output(&answer));
    }
    fprintf(stderr, "%s: the stand-in has no recording of this call\n", argv[0]);
    return STATUS_NOT_RECORDED;
}
