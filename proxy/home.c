#include "proxy/home.h"

#include "common/list.h"
#include "common/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Neither SQLite's shared memory nor a Unix socket works between hosts. */
static const struct {
    uint32_t magic;
    const char *name;
} NETWORK_FILE_SYSTEMS[] = {
    {0x6969, "NFS"},        {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"},
    {0x00c36400, "CephFS"}, {0xff534d42, "CIFS"},   {0xfe534d42, "SMB"},  {0x5346414f, "AFS"},
};

static bool is_on_local_disk(const Runtime *runtime, Buffer *cause)
{
    struct statfs disk = {0};
    fstatfs(runtime->fd, &disk);
    for (size_t i = 0; i < COUNT_OF(NETWORK_FILE_SYSTEMS); i++) {
        if ((uint32_t)disk.f_type == NETWORK_FILE_SYSTEMS[i].magic) {
            buffer_printf(cause, "it is on %s, not on a local disk", NETWORK_FILE_SYSTEMS[i].name);
            return false;
        }
    }
    return true;
}

/* SQLite opens its files by path, so nobody else may be able to swap a folder on the way. */
static bool has_safe_parents(const Runtime *runtime, Buffer *cause)
{
    char *path = duplicate(runtime->path);
    bool is_safe = true;
    for (char *slash; is_safe && (slash = strrchr(path, '/')) && slash != path;) {
        *slash = '\0';
        struct stat folder;
        is_safe = stat(path, &folder) == 0 && (folder.st_mode & (S_IWOTH | S_ISVTX)) != S_IWOTH;
    }
    if (!is_safe)
        buffer_printf(cause, "anyone can rename what is in %s", path);
    free(path);
    return is_safe;
}

bool home_open(Runtime *runtime, Buffer *cause)
{
    DirectoryCheck check = runtime_open(runtime);
    if (check != DIRECTORY_PRIVATE)
        buffer_add_text(cause, directory_problem(check));
    else if (is_on_local_disk(runtime, cause) && has_safe_parents(runtime, cause))
        return true;
    runtime_close(runtime);
    return false;
}

/* By path, as shims find them. */
static uint64_t identify_files(const Runtime *runtime)
{
    static const char *const NAMES[] = {RUNTIME_SOCKET, RUNTIME_LOCK};
    uint64_t identity = 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        char *path = formatted("%s/%s", runtime->path, NAMES[i]);
        struct stat file;
        bool exists = stat(path, &file) == 0;
        free(path);
        if (!exists)
            return 0;
        identity = number_hash(file.st_ino, identity);
    }
    return identity;
}

static void look_at_files(LoopWatch *watch)
{
    HomeWatch *home = OWNER_OF(watch, HomeWatch, watch);
    char events[4096];
    while (read(home->fd, events, sizeof events) > 0)
        continue;
    home->is_lost = home->is_lost || identify_files(home->runtime) != home->files;
}

void home_watch(HomeWatch *home, Loop *loop, const Runtime *runtime)
{
    *home = (HomeWatch){
        .watch = {look_at_files}, .runtime = runtime, .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    if (inotify_add_watch(home->fd, runtime->path, IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF) >= 0)
        loop_watch(loop, home->fd, EPOLLIN, &home->watch);
    home->files = identify_files(runtime);
    home->is_lost = !home->files;
}

void home_leave(HomeWatch *home)
{
    if (home->files && identify_files(home->runtime) == home->files)
        unlinkat(home->runtime->fd, RUNTIME_SOCKET, 0);
    if (home->fd >= 0)
        close(home->fd);
}

void program_watch(ProgramWatch *program)
{
    *program = (ProgramWatch){0};
    struct stat file;
    if (readlink("/proc/self/exe", program->path, sizeof program->path - 1) > 0 &&
        stat(program->path, &file) == 0)
        program->inode = file.st_ino;
}

/* A running program cannot be written to, and keeps its inode number from being used again. */
bool program_was_replaced(ProgramWatch *program)
{
    Moment now = clock_now();
    if (!program->inode || now - program->looked < 20 * MILLISECOND)
        return false;
    program->looked = now;
    struct stat file;
    return stat(program->path, &file) == 0 ? file.st_ino != program->inode : errno == ENOENT;
}
