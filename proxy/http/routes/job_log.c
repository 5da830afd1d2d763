#include "proxy/http/routes/job_log.h"

#include "common/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Looks before it opens, as merely opening a device or a pipe can have effects. */
static const char *open_regular(JobLog *log, const char *path)
{
    static const char NOT_REGULAR[] = "it is not a regular file";
    struct stat status;
    errno = 0;
    if (lstat(path, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return NOT_REGULAR;
    log->fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (log->fd < 0 || fstat(log->fd, &status) != 0)
        return strerror(errno);
    log->size = status.st_size;
    return S_ISREG(status.st_mode) ? NULL : NOT_REGULAR;
}

LogOpening job_log_open(JobLog *log, Bytes path, Buffer *problem)
{
    *log = (JobLog){.fd = -1};
    char *name = bytes_copy(path);
    bool is_absolute = name[0] == '/' && strlen(name) == path.size;
    const char *cause = is_absolute ? open_regular(log, name) : "it is not an absolute path";
    LogOpening opening = !cause ? LOG_OPENED : is_absolute && errno == ENOENT ? LOG_MISSING : LOG_REFUSED;
    if (cause) {
        buffer_resize(problem, 0);
        buffer_printf(problem, "cannot read %s: %s", name, cause);
        job_log_close(log);
    }
    free(name);
    return opening;
}

void job_log_close(JobLog *log)
{
    if (log->fd >= 0)
        close(log->fd);
    log->fd = -1;
}

bool job_log_read(const JobLog *log, int64_t offset, size_t most, Buffer *text)
{
    size_t left = offset < log->size ? (size_t)(log->size - offset) : 0;
    size_t size = left < most ? left : most;
    buffer_resize(text, 0);
    ssize_t got = pread(log->fd, buffer_reserve(text, size), size, offset);
    buffer_resize(text, got > 0 ? (size_t)got : 0);
    return got >= 0;
}

int64_t job_log_tail(const JobLog *log, uint64_t lines, int64_t most)
{
    const int64_t step = 16 * KIB;
    int64_t first = log->size > most ? log->size - most : 0;
    int64_t start = lines ? first : log->size;
    Buffer chunk = {0};
    /* The file's last byte ends the last line, whether it is a newline or not. */
    for (int64_t end = log->size - 1; lines && end > first; end -= step) {
        int64_t offset = end - first > step ? end - step : first;
        job_log_read(log, offset, (size_t)(end - offset), &chunk);
        for (size_t at = chunk.size; lines && at > 0; at--)
            if (chunk.data[at - 1] == '\n' && --lines == 0)
                start = offset + (int64_t)at;
    }
    buffer_release(&chunk);
    return start;
}

Bytes whole_characters(Bytes text)
{
    for (size_t back = 1; back <= 3 && back <= text.size; back++) {
        unsigned char byte = (unsigned char)text.data[text.size - back];
        size_t size = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if ((byte & 0xc0) != 0x80)
            return size > back ? bytes_head(text, text.size - back) : text;
    }
    return text;
}

const char *why_no_log(bool has_ended)
{
    return has_ended ? "the scheduler no longer gives its path, and qshield had not asked while the job lived"
                     : "the scheduler has not given its path";
}
