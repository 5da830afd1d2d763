#include "proxy/usage/usage_directory.h"

#include "common/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_under(const char *parent)
{
    char path[64];
    int directory = -1;
    snprintf(path, sizeof path, "%s/qshield-%u", parent, (unsigned)geteuid());
    private_directory_open(path, &directory);
    return directory;
}

int usage_directory_open(void)
{
    int directory = access(LASTING_USAGE_PARENT, W_OK) == 0 ? open_under(LASTING_USAGE_PARENT) : -1;
    return directory >= 0 ? directory : open_under(USUAL_USAGE_PARENT);
}

int private_file_open(int directory, const char *name)
{
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = openat(directory, name, flags, 0600);
    if (fd < 0 && errno == EACCES && fchmodat(directory, name, 0600, 0) == 0)
        fd = openat(directory, name, flags, 0600);
    return fd;
}

bool write_record(int fd, const void *record, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return false;
    return pwrite(fd, record, size, 0) == (ssize_t)size;
}
