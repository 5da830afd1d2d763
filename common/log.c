#include "common/log.h"

#include "common/files.h"
#include "common/memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char *log_path;
static bool log_echo;

void log_open(const char *path, bool echo)
{
    pthread_mutex_lock(&log_lock);
    free(log_path);
    log_path = path ? duplicate(path) : NULL;
    log_echo = echo;
    pthread_mutex_unlock(&log_lock);
}

void log_close(void)
{
    log_open(NULL, false);
}

void add_printable(Buffer *buffer, Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char c = (unsigned char)bytes.data[i];
        if (c < ' ' || c > '~')
            buffer_printf(buffer, "\\x%02x", c);
        else
            buffer_add_char(buffer, (char)c);
    }
}

/* A log that cannot be written is no reason to stop answering, so failures are dropped. */
static void append(const char *path, Bytes line)
{
    struct stat file;
    if (stat(path, &file) == 0 && (size_t)file.st_size + line.size > LOG_FILE_BYTES) {
        char *previous = formatted("%s.1", path);
        rename(path, previous);
        free(previous);
    }
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    write_all(fd, line);
    close(fd);
}

void log_line(const char *format, ...)
{
    char text[LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char stamp[32];
    struct tm utc;
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ ", gmtime_r(&now, &utc));
    Buffer line = {0};
    buffer_add_text(&line, stamp);
    add_printable(&line, bytes_of(text));
    buffer_add_char(&line, '\n');

    pthread_mutex_lock(&log_lock);
    if (log_path)
        append(log_path, buffer_bytes(&line));
    if (log_echo)
        write_all(STDERR_FILENO, buffer_bytes(&line));
    pthread_mutex_unlock(&log_lock);
    buffer_release(&line);
}
