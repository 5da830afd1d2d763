#include "proxy/cache/run/probe.h"

#include "common/commands.h"
#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

#define PROBE_TIMEOUT (10 * SECOND)
#define PROBE_OUTPUT_BYTES (64 * KIB)

struct Probed {
    struct Probed *next;
    uint64_t id;
    Answer answer;
};

static const Answer *run_probe(Prober *prober, const Dialect *dialect, const char *path)
{
    uint64_t id = bytes_hash(bytes_of(dialect->probe_argument), bytes_hash(bytes_of(path), 0));
    for (const struct Probed *probed = prober->done; probed; probed = probed->next)
        if (probed->id == id)
            return &probed->answer;
    struct Probed *probed = allocate(sizeof *probed);
    *probed = (struct Probed){.next = prober->done, .id = id};
    prober->done = probed;
    prober->runs++;

    const char *const argv[] = {dialect->probe_program, dialect->probe_argument, NULL};
    ChildSpec spec = {path, argv, prober->environment, -1, false, PROBE_TIMEOUT, prober->cancelled};
    Reader reader = prober->runner->start(&spec);
    for (Bytes line; probed->answer.out.size < PROBE_OUTPUT_BYTES && reader_line(&reader, &line);)
        buffer_add(&probed->answer.out, line);
    Ending ending = reader_finish(&reader);
    buffer_add(&probed->answer.err, ending.errors);
    probed->answer.status = ending.status;
    prober->runner->close(&reader);
    return &probed->answer;
}

bool probe_recognises(Prober *prober, const Dialect *dialect, const char *path, Buffer *version)
{
    const Answer *answer = run_probe(prober, dialect, path);
    buffer_resize(version, 0);
    return answer->status >= 0 && dialect->recognise(buffer_bytes(&answer->out), buffer_bytes(&answer->err),
                                                     answer->status, version);
}

void prober_release(Prober *prober)
{
    while (prober->done) {
        struct Probed *probed = prober->done;
        prober->done = probed->next;
        answer_release(&probed->answer);
        free(probed);
    }
}

bool find_sibling(const char *real_path, const char *const *environment, const char *name, RealProgram *found)
{
    const char *slash = strrchr(real_path, '/');
    char *folder = bytes_copy((Bytes){real_path, slash ? (size_t)(slash - real_path) : 0});
    bool exists = real_program_in(folder, name, found) ||
                  real_program_on_path(environment_get(environment, "PATH"), name, found);
    free(folder);
    return exists;
}

size_t each_scheduler(const char *const *environment,
                      void (*visit)(void *context, const FoundScheduler *found), void *context)
{
    Prober prober = {.runner = &PROCESS_RUNNER, .environment = environment};
    FoundScheduler found = {0};
    size_t count = 0;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        found.dialect = *dialect;
        if (real_program_on_path(environment_get(environment, "PATH"), found.dialect->probe_program,
                                 &found.program) &&
            probe_recognises(&prober, found.dialect, found.program.path, &found.version)) {
            visit(context, &found);
            count++;
        }
    }
    buffer_release(&found.version);
    prober_release(&prober);
    return count;
}

typedef enum { SIGN_NONE, SIGN_ON_PATH, SIGN_BESIDE } Sign;

/* Where a program is that only this scheduler has, as seen from its probe program. */
static Sign find_sign(const Dialect *dialect, const char *search_path, RealProgram *program)
{
    if (!real_program_on_path(search_path, dialect->probe_program, program))
        return SIGN_NONE;
    char *folder = bytes_copy((Bytes){program->path, (size_t)(basename(program->path) - program->path)});
    Sign sign = SIGN_NONE;
    RealProgram other;
    for (const Trait *trait = TRAITS; trait->dialect && sign != SIGN_BESIDE; trait++) {
        if (trait->kind != TRAIT_KNOWN_BY || strcmp(trait->dialect, dialect->name) != 0)
            continue;
        if (real_program_in(folder, trait->text, &other))
            sign = SIGN_BESIDE;
        else if (real_program_on_path(search_path, trait->text, &other))
            sign = SIGN_ON_PATH;
    }
    free(folder);
    return sign;
}

/* Three schedulers have a qstat. The first with the best sign gets it. */
static bool owns_probe_program(const Dialect *dialect, const char *search_path)
{
    const Dialect *owner = NULL;
    Sign best = SIGN_NONE;
    RealProgram program;
    for (const Dialect *const *rival = DIALECTS; *rival; rival++) {
        bool competes = strcmp((*rival)->probe_program, dialect->probe_program) == 0;
        Sign sign = competes ? find_sign(*rival, search_path, &program) : SIGN_NONE;
        if (sign > best) {
            best = sign;
            owner = *rival;
        }
    }
    return owner == dialect;
}

size_t each_scheduler_by_files(const char *const *environment,
                               void (*visit)(void *context, const FoundScheduler *found), void *context)
{
    const char *search_path = environment_get(environment, "PATH");
    FoundScheduler found = {0};
    size_t count = 0;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        found.dialect = *dialect;
        if (real_program_on_path(search_path, found.dialect->probe_program, &found.program) &&
            owns_probe_program(found.dialect, search_path)) {
            visit(context, &found);
            count++;
        }
    }
    return count;
}
