/* Finds programs: the real command behind a shim, and the parts of our own installed tree. */
#ifndef QSHIELD_SHIMS_LOOKUP_H
#define QSHIELD_SHIMS_LOOKUP_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Every shim carries this name and its version in an ELF note, so that copies and versions know each other.
 */
#define SHIM_NOTE_NAME "qshield-shim"
#define SHIM_NOTE_NAME_SIZE 16 /* with its padding */
/* Where a real binary goes when a shim takes its place. */
#define DISPLACED_FOLDER ".qshield-real"

#define DEFAULT_SEARCH_PATH "/usr/local/bin:/usr/bin:/bin"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

typedef struct {
    char path[PATH_MAX];
    uint64_t identity; /* changes when the file does */
} RealProgram;

typedef struct {
    char text[32];
} ShimVersion;

/* By its note. */
bool is_shim(const char *path, ShimVersion *version);

/* `name` in `directory`, or the program that a shim there displaced. */
bool real_program_in(const char *directory, const char *name, RealProgram *real);
/* The first `name` after the first shim on `search_path`; with no shim there, the first at all. */
bool real_program_on_path(const char *search_path, const char *name, RealProgram *real);
/* Whether a shell with this PATH would run a shim for `name`. */
bool shim_comes_first(const char *search_path, const char *name);
/* For the shim: what it stands in for, however it was called. */
bool real_program_behind_shim(const char *name, RealProgram *real);
/* Says why, and exits as a shell would. `cause` is an errno value. */
_Noreturn void exit_unable_to_run(const char *path, int cause);
/* Replaces this process. If that fails it says why and exits. */
_Noreturn void become_real_program(const char *path, char *const *argv);

/* `relative` to the folder of the running executable, as in "../../bin/qshield". */
bool path_from_executable(const char *relative, char path[PATH_MAX]);

#endif
