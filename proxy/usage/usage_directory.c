#include "proxy/usage/usage_directory.h"

#include "common/runtime.h"

#include <sys/resource.h>
#include <unistd.h>

static int open_under(const char *parent)
{
    char path[PATH_MAX];
    int directory = -1;
    user_directory_open(parent, path, &directory);
    return directory;
}

int usage_directory_open(void)
{
    int directory = access(LASTING_USAGE_PARENT, W_OK) == 0 ? open_under(LASTING_USAGE_PARENT) : -1;
    return directory >= 0 ? directory : open_under(USUAL_USAGE_PARENT);
}

bool write_record(int fd, const void *record, size_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return false;
    return pwrite(fd, record, size, 0) == (ssize_t)size;
}
