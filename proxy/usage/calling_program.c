#include "proxy/usage/calling_program.h"

#include "common/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SHELLS = 4, HEAD_SIZE = 128 };

/* Empty if the process is gone. */
static void read_head(pid_t pid, const char *file, char head[HEAD_SIZE])
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, file);
    memset(head, 0, HEAD_SIZE);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    (void)!read(fd, head, HEAD_SIZE - 2);
    close(fd);
}

static bool is_shell(const ProcessName *name)
{
    static const char *const SHELLS[] = {"sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh"};
    for (size_t i = 0; i < COUNT_OF(SHELLS); i++)
        if (strcmp(name->text, SHELLS[i]) == 0)
            return true;
    return false;
}

static bool runs_a_command_string(pid_t shell)
{
    char words[HEAD_SIZE];
    read_head(shell, "cmdline", words);
    return strcmp(words + strlen(words) + 1, "-c") == 0;
}

/* The file begins "PID (NAME) STATE PARENT". Returns 0 if the process is gone. */
static pid_t parent_of(pid_t pid)
{
    char status[HEAD_SIZE];
    read_head(pid, "stat", status);
    const char *name_end = strrchr(status, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

ProcessName calling_program(pid_t parent)
{
    ProcessName name = process_name(parent);
    for (int i = 0; i < MOST_SHELLS && is_shell(&name) && runs_a_command_string(parent); i++) {
        parent = parent_of(parent);
        ProcessName above = parent > 1 ? process_name(parent) : (ProcessName){{0}};
        if (!above.text[0])
            break;
        name = above;
    }
    return name;
}
