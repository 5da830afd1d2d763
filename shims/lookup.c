#include "shims/lookup.h"

#include "common/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { FOUND_NOTHING, FOUND_SHIM, FOUND_REAL } Found;

static bool is_shim(const char *path)
{
    char head[2048]; /* linkers put notes straight after the program headers */
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, head, sizeof head);
    close(fd);
    Bytes start = {head, size > 0 ? (size_t)size : 0};
    return bytes_starts(start, "\177ELF") && bytes_has(start, SHIM_NOTE_NAME);
}

static Found examine(Bytes directory, const char *folder, const char *name, RealProgram *real)
{
    int length = snprintf(real->path, sizeof real->path, "%.*s/%s%s", BYTES_ARG(directory), folder, name);
    struct stat file;
    if ((size_t)length >= sizeof real->path || stat(real->path, &file) != 0 || !S_ISREG(file.st_mode))
        return FOUND_NOTHING;
    if (!(file.st_mode & S_IXOTH) && access(real->path, X_OK) != 0)
        return FOUND_NOTHING;
    const int64_t traits[] = {(int64_t)file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
    real->identity = bytes_hash((Bytes){(const char *)traits, sizeof traits}, 0);
    return is_shim(real->path) ? FOUND_SHIM : FOUND_REAL;
}

/* The proxy runs the program from another working directory. */
static bool make_absolute(RealProgram *real)
{
    char here[PATH_MAX];
    char relative[PATH_MAX];
    if (real->path[0] == '/')
        return true;
    memcpy(relative, real->path, sizeof relative);
    return getcwd(here, sizeof here) &&
           (size_t)snprintf(real->path, sizeof real->path, "%s/%s", here, relative) < sizeof real->path;
}

static Found look_in(Bytes directory, const char *name, RealProgram *real)
{
    Found found = examine(directory, "", name, real);
    if (found == FOUND_SHIM && examine(directory, DISPLACED_FOLDER "/", name, real) == FOUND_REAL)
        found = FOUND_REAL;
    return found == FOUND_REAL && !make_absolute(real) ? FOUND_NOTHING : found;
}

bool real_program_in(const char *directory, const char *name, RealProgram *real)
{
    return look_in(bytes_of(directory), name, real) == FOUND_REAL;
}

static bool was_displaced(const RealProgram *real)
{
    return strstr(real->path, "/" DISPLACED_FOLDER "/") != NULL;
}

/* A program before the shim may be a site's wrapper that calls the shim, so running it could loop. */
bool real_program_on_path(const char *search_path, const char *name, RealProgram *real)
{
    Bytes rest = bytes_of(search_path ? search_path : DEFAULT_SEARCH_PATH);
    Bytes first_real = {0};
    bool past_shim = false;
    for (Bytes directory; bytes_take_field(&rest, ':', &directory);) {
        if (!directory.size)
            directory = bytes_of(".");
        Found found = look_in(directory, name, real);
        if (found == FOUND_REAL && (past_shim || was_displaced(real)))
            return true;
        if (found == FOUND_REAL && !first_real.size)
            first_real = directory;
        past_shim |= found == FOUND_SHIM;
    }
    return !past_shim && first_real.size && look_in(first_real, name, real) == FOUND_REAL;
}

bool shim_comes_first(const char *search_path, const char *name)
{
    Bytes rest = bytes_of(search_path ? search_path : DEFAULT_SEARCH_PATH);
    Found found = FOUND_NOTHING;
    RealProgram program;
    for (Bytes directory; found == FOUND_NOTHING && bytes_take_field(&rest, ':', &directory);)
        found = examine(directory.size ? directory : bytes_of("."), "", name, &program);
    return found == FOUND_SHIM;
}

bool real_program_behind_shim(const char *name, RealProgram *real)
{
    const char *called_as = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    const char *slash = called_as ? strrchr(called_as, '/') : NULL;
    Bytes directory = slash ? (Bytes){called_as, (size_t)(slash - called_as)} : bytes_of(".");
    if (examine(directory, DISPLACED_FOLDER "/", name, real) == FOUND_REAL)
        return make_absolute(real);
    return real_program_on_path(getenv("PATH"), name, real);
}

_Noreturn void exit_unable_to_run(const char *path, int cause)
{
    fprintf(stderr, "qshield: cannot run %s: %s\n", path, strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

_Noreturn void become_real_program(const char *path, char *const *argv)
{
    execvp(path, argv); /* unlike execv, this also runs a script without a #! line, as shells do */
    exit_unable_to_run(path, errno);
}

bool path_from_executable(const char *relative, char path[PATH_MAX])
{
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    char *slash = strrchr(path, '/');
    for (; slash && strncmp(relative, "../", 3) == 0; relative += 3) {
        *slash = '\0';
        slash = strrchr(path, '/');
    }
    if (!slash)
        return false;
    size_t room = PATH_MAX - (size_t)(slash + 1 - path);
    return (size_t)snprintf(slash + 1, room, "%s", relative) < room;
}
