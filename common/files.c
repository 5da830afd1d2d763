#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool write_all(int fd, Bytes bytes)
{
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written >= 0)
            bytes = bytes_after(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool read_all(int fd, size_t limit, Buffer *content)
{
    enum { STEP = 16384 };
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(fd, buffer_reserve(content, STEP), STEP);
        size_t added = got > 0 ? (size_t)got : 0;
        buffer_resize(content, content->size + added);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return false;
        total += added;
    }
    errno = EFBIG;
    return false;
}

bool read_file(const char *path, size_t limit, Buffer *content)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = read_all(fd, limit, content);
    int cause = errno;
    close(fd);
    errno = cause;
    return whole;
}
