#include "proxy/cache/programs.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Request *program_named(const Programs *programs, const char *name)
{
    for (size_t i = 0; i < programs->count; i++)
        if (strcmp(programs->items[i]->wire.command, name) == 0)
            return programs->items[i];
    return NULL;
}

void programs_search(Programs *found, const char *const *environment)
{
    const char *path = environment_get(environment, "PATH");
    for (const Dialect *const *dialect = DIALECTS; *dialect && path && found->count < MOST_SOURCES;
         dialect++) {
        const char *name = (*dialect)->probe_program;
        RealProgram real;
        if (!program_named(found, name) && real_program_on_path(path, name, &real))
            found->items[found->count++] = request_for_program(name, &real, environment);
    }
}

void programs_release(Programs *programs)
{
    while (programs->count)
        request_release(programs->items[--programs->count]);
}

/* A site's wrapper may refuse the option by which a scheduler is recognised. */
void programs_describe_absence(const Programs *programs, char *problem, size_t size)
{
    Buffer probes = {0};
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        const Request *request = program_named(programs, (*dialect)->probe_program);
        char *probe =
            request ? formatted("`%s %s`", request->wire.real_path, (*dialect)->probe_argument) : NULL;
        if (probe && !bytes_has(buffer_bytes(&probes), probe))
            buffer_printf(&probes, "%s%s", probes.size ? " or " : "", probe);
        free(probe);
    }
    if (probes.size)
        snprintf(problem, size,
                 "No scheduler that qshield knows is named by %s. A wrapper must pass such a call on.",
                 buffer_text(&probes));
    else
        snprintf(problem, size, "No scheduler's commands were found on PATH.");
    buffer_release(&probes);
}
