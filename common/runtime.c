#include "common/runtime.h"

#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The umask of the call that made the directory may have left its owner without access. */
static bool restore_access(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           chmod(path, (status.st_mode & ALLPERMS) | S_IRWXU) == 0;
}

static int open_or_make_directory(const char *path)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int directory = open(path, flags);
    if (directory < 0 && errno == ENOENT && (mkdir(path, 0700) == 0 || errno == EEXIST))
        directory = open(path, flags);
    if (directory >= 0 || errno != EACCES)
        return directory;
    restore_access(path);
    return open(path, flags);
}

DirectoryCheck private_directory_open(const char *path, int *fd)
{
    *fd = -1;
    if (path[0] != '/')
        return DIRECTORY_RELATIVE;
    int directory = open_or_make_directory(path);
    if (directory < 0)
        return DIRECTORY_UNAVAILABLE;
    struct stat status;
    bool ours = fstat(directory, &status) == 0 && status.st_uid == geteuid();
    if (ours && (status.st_mode & 077) == 0) {
        if ((status.st_mode & S_IRWXU) != S_IRWXU)
            fchmod(directory, S_IRWXU);
        *fd = directory;
        return DIRECTORY_PRIVATE;
    }
    close(directory);
    return ours ? DIRECTORY_EXPOSED : DIRECTORY_FOREIGN;
}

static void name_user_directory(const char *parent, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/qshield-%u", parent, (unsigned)geteuid());
}

bool user_directory_is_taken(const char *parent)
{
    char path[PATH_MAX];
    name_user_directory(parent, path);
    struct stat status;
    int cause = errno;
    bool is_taken = lstat(path, &status) == 0 && status.st_uid != geteuid();
    errno = cause;
    return is_taken;
}

/* The first by name, so that two processes which each made one agree from then on. */
static bool find_spare_directory(const char *parent, char path[PATH_MAX])
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "qshield-%u.", (unsigned)geteuid());
    DIR *folder = opendir(parent);
    if (!folder)
        return false;
    char first[NAME_MAX + 1] = "";
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (strlen(entry->d_name) == strlen(prefix) + strlen("XXXXXX") &&
            bytes_starts(bytes_of(entry->d_name), prefix) && (!*first || strcmp(entry->d_name, first) < 0) &&
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(status.st_mode) && status.st_uid == geteuid())
            snprintf(first, sizeof first, "%s", entry->d_name);
    }
    closedir(folder);
    if (*first)
        snprintf(path, PATH_MAX, "%s/%s", parent, first);
    return *first;
}

/* Its name is random, so nobody can take it first. Where `parent` cannot be listed, none could be found. */
static bool find_or_make_spare_directory(const char *parent, char path[PATH_MAX])
{
    if (find_spare_directory(parent, path))
        return true;
    char made[PATH_MAX];
    snprintf(made, sizeof made, "%s/qshield-%u.XXXXXX", parent, (unsigned)geteuid());
    return access(parent, R_OK) == 0 && mkdtemp(made) && find_spare_directory(parent, path);
}

DirectoryCheck user_directory_open(const char *parent, char path[PATH_MAX], int *fd)
{
    name_user_directory(parent, path);
    DirectoryCheck check = private_directory_open(path, fd);
    if (check == DIRECTORY_PRIVATE || !user_directory_is_taken(parent))
        return check;
    return find_or_make_spare_directory(parent, path) ? private_directory_open(path, fd) : DIRECTORY_FOREIGN;
}

int runtime_file_open(int directory, const char *name, int flags)
{
    flags |= O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(directory, name, flags);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    fd = openat(directory, name, flags | O_CREAT, 0600);
    if (fd >= 0)
        fchmod(fd, 0600);
    return fd;
}

bool runtime_file_write(int fd, Bytes bytes, off_t offset)
{
    sighandler_t before = signal(SIGXFSZ, SIG_IGN);
    bool is_whole = pwrite(fd, bytes.data, bytes.size, offset) == (ssize_t)bytes.size;
    signal(SIGXFSZ, before);
    return is_whole;
}

const char *directory_problem(DirectoryCheck check)
{
    switch (check) {
    case DIRECTORY_RELATIVE:
        return "the path is not absolute";
    case DIRECTORY_UNAVAILABLE:
        return errno == ELOOP || errno == ENOTDIR ? "it is a symbolic link or not a directory"
                                                  : strerror(errno);
    case DIRECTORY_FOREIGN:
        return "another user owns it";
    case DIRECTORY_EXPOSED:
        return "other users have access to it (its mode must be 700)";
    default:
        return "no problem";
    }
}

bool environment_is_borrowed(void)
{
    if (geteuid() != 0)
        return false;
    const char *caller = getenv("SUDO_UID");
    const char *home = getenv("HOME");
    struct stat folder;
    return (caller && strcmp(caller, "0") != 0) || (home && stat(home, &folder) == 0 && folder.st_uid != 0);
}

/* False if QSHIELD_DIR is not set, or does not count. */
static bool locate_chosen(Runtime *runtime)
{
    const char *chosen = getenv("QSHIELD_DIR");
    runtime->fd = -1;
    if (!chosen || !*chosen || environment_is_borrowed())
        return false;
    snprintf(runtime->path, sizeof runtime->path, "%s", chosen);
    /* A trailing slash would make open() follow a symbolic link. */
    for (size_t end = strlen(runtime->path); end > 1 && runtime->path[end - 1] == '/'; end--)
        runtime->path[end - 1] = '\0';
    return true;
}

void runtime_locate(Runtime *runtime)
{
    if (locate_chosen(runtime))
        return;
    name_user_directory(RUNTIME_PARENT, runtime->path);
    if (user_directory_is_taken(RUNTIME_PARENT))
        find_spare_directory(RUNTIME_PARENT, runtime->path);
}

DirectoryCheck runtime_open(Runtime *runtime)
{
    return locate_chosen(runtime) ? private_directory_open(runtime->path, &runtime->fd)
                                  : user_directory_open(RUNTIME_PARENT, runtime->path, &runtime->fd);
}

void runtime_close(Runtime *runtime)
{
    if (runtime->fd >= 0)
        close(runtime->fd);
    runtime->fd = -1;
}

struct sockaddr_un runtime_socket_address(const Runtime *runtime)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/" RUNTIME_SOCKET, runtime->path);
    if ((size_t)length >= sizeof address.sun_path)
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" RUNTIME_SOCKET, runtime->fd);
    return address;
}

static int listen_in(const Runtime *runtime)
{
    struct sockaddr_un address = runtime_socket_address(runtime);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    unlinkat(runtime->fd, RUNTIME_SOCKET, 0);
    /* The kernel lowers the backlog to its own limit. */
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        fchmodat(runtime->fd, RUNTIME_SOCKET, 0700, 0) == 0 && listen(fd, INT_MAX) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

Claim runtime_claim(const Runtime *runtime, int *lock_fd, int *socket_fd)
{
    int lock = runtime_file_open(runtime->fd, RUNTIME_LOCK, O_RDWR);
    if (lock < 0)
        return CLAIM_FAILED;
    bool locked = flock(lock, LOCK_EX | LOCK_NB) == 0;
    *socket_fd = locked && ftruncate(lock, 0) == 0 ? listen_in(runtime) : -1;
    if (*socket_fd >= 0) {
        *lock_fd = lock;
        return CLAIM_WON;
    }
    int cause = errno;
    close(lock);
    errno = cause;
    return !locked && cause == EWOULDBLOCK ? CLAIM_TAKEN : CLAIM_FAILED;
}

pid_t runtime_proxy_pid(const Runtime *runtime)
{
    int fd = openat(runtime->fd, RUNTIME_LOCK, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char text[16];
    ssize_t size = read(fd, text, sizeof text);
    close(fd);
    Bytes rest = {text, size > 0 ? (size_t)size : 0};
    uint64_t pid = 0;
    return bytes_take_number(&rest, &pid) && pid <= INT_MAX ? (pid_t)pid : 0;
}

char process_state(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    Buffer status = {0};
    const char *name_end = read_file(path, PATH_MAX, &status) ? strrchr(buffer_text(&status), ')') : NULL;
    char state = '\0';
    if (name_end && name_end[1])
        state = name_end[2];
    buffer_release(&status);
    return state;
}

ProcessName process_name(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", (int)pid);
    ProcessName name = {{0}};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return name;
    if (read(fd, name.text, sizeof name.text - 1) > 0)
        name.text[strcspn(name.text, "\n")] = '\0';
    close(fd);
    return name;
}
