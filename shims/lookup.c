#include "shims/lookup.h"

#include "common/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { FOUND_NOTHING, FOUND_SHIM, FOUND_REAL } Found;

/* The file behind this process, if it is a shim. */
static struct stat own_file;

static bool find_shim_note(Bytes notes, ShimVersion *version)
{
    size_t at = bytes_find(notes, SHIM_NOTE_NAME);
    Bytes text = bytes_head(bytes_after(notes, at + SHIM_NOTE_NAME_SIZE), sizeof version->text - 1);
    *version = (ShimVersion){{0}};
    if (text.size)
        memcpy(version->text, text.data, text.size);
    return at < notes.size;
}

/* Linkers put notes in the first page, or near the end of the file; the program headers say where. */
static bool read_shim_note(int fd, ShimVersion *version)
{
    union {
        ElfW(Ehdr) file;
        char bytes[2048];
    } head;
    ssize_t size = read(fd, &head, sizeof head);
    if (size < (ssize_t)sizeof head || memcmp(head.bytes, ELFMAG, SELFMAG) != 0 ||
        head.file.e_phoff > sizeof head)
        return false;
    ElfW(Phdr) segment;
    for (size_t i = 0, at = head.file.e_phoff; i < head.file.e_phnum && at + sizeof segment <= sizeof head;
         i++, at += sizeof segment) {
        memcpy(&segment, head.bytes + at, sizeof segment);
        if (segment.p_type != PT_NOTE)
            continue;
        char far[1024];
        Bytes notes = bytes_after((Bytes){head.bytes, sizeof head}, segment.p_offset);
        if (notes.size < segment.p_filesz) {
            size = pread(fd, far, sizeof far, (off_t)segment.p_offset);
            notes = (Bytes){far, size > 0 ? (size_t)size : 0};
        }
        if (find_shim_note(bytes_head(notes, segment.p_filesz), version))
            return true;
    }
    return false;
}

bool is_shim(const char *path, ShimVersion *version)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_note = read_shim_note(fd, version);
    close(fd);
    return has_note;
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
    /* A shim knows itself even if it cannot be read or was stripped of its note. */
    bool is_own = own_file.st_ino && file.st_ino == own_file.st_ino && file.st_dev == own_file.st_dev;
    return is_own || is_shim(real->path, &(ShimVersion){{0}}) ? FOUND_SHIM : FOUND_REAL;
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
    if (!called_as || stat(called_as, &own_file) != 0)
        stat("/proc/self/exe", &own_file);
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
