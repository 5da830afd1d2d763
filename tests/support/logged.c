#include "tests/support/logged.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/log.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 200 };

bool log_command(const char *path, char *const *argv)
{
    Buffer line = {0};
    buffer_add_text(&line, basename(argv[0]));
    for (argv++; *argv && line.size < LINE_BYTES; argv++) {
        buffer_add_char(&line, ' ');
        add_printable(&line, bytes_head(bytes_of(*argv), LINE_BYTES - line.size));
    }
    buffer_add_char(&line, '\n');
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    bool written = fd >= 0 && write_all(fd, buffer_bytes(&line));
    if (fd >= 0)
        close(fd);
    buffer_release(&line);
    return written;
}

char *own_folder(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        err(1, "cannot resolve /proc/self/exe");
    *strrchr(path, '/') = '\0';
    return path;
}

void copy_self(const char *path)
{
    Buffer program = {0};
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);
    if (fd < 0 || !read_file("/proc/self/exe", 256 * MIB, &program) || !write_all(fd, buffer_bytes(&program)))
        err(1, "cannot copy this program to %s", path);
    close(fd);
    buffer_release(&program);
}
