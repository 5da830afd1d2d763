#include "common/runtime.h"

#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

DirectoryCheck private_directory_open(const char *path, int *fd)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    *fd = -1;
    if (path[0] != '/')
        return DIRECTORY_RELATIVE;
    int directory = open(path, flags);
    if (directory < 0 && errno == ENOENT && (mkdir(path, 0700) == 0 || errno == EEXIST))
        directory = open(path, flags);
    if (directory < 0)
        return DIRECTORY_UNAVAILABLE;
    struct stat status;
    bool ours = fstat(directory, &status) == 0 && status.st_uid == geteuid();
    if (ours && (status.st_mode & 077) == 0) {
        *fd = directory;
        return DIRECTORY_PRIVATE;
    }
    close(directory);
    return ours ? DIRECTORY_EXPOSED : DIRECTORY_FOREIGN;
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

void runtime_locate(Runtime *runtime)
{
    const char *chosen = getenv("QSHIELD_DIR");
    runtime->fd = -1;
    if (chosen && *chosen)
        snprintf(runtime->path, sizeof runtime->path, "%s", chosen);
    else
        snprintf(runtime->path, sizeof runtime->path, "/tmp/qshield-%u", (unsigned)geteuid());
    /* A trailing slash would make open() follow a symbolic link. */
    for (size_t end = strlen(runtime->path); end > 1 && runtime->path[end - 1] == '/'; end--)
        runtime->path[end - 1] = '\0';
}

DirectoryCheck runtime_open(Runtime *runtime)
{
    runtime_locate(runtime);
    return private_directory_open(runtime->path, &runtime->fd);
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
    if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, INT_MAX) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

Claim runtime_claim(const Runtime *runtime, int *lock_fd, int *socket_fd)
{
    int lock = openat(runtime->fd, RUNTIME_LOCK, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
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
