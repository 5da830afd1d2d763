#include "tests/bench/server.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/words.h"

#include <dirent.h>
#include <err.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *const DAEMONS[] = {"sge_qmaster\n", "slurmctld\n",      "slurmdbd\n", "mariadbd\n",
                                      "pbs_server\n",  "pbs_server.bin\n", "mbatchd\n",  NULL};

static Buffer process_file(pid_t pid, const char *name)
{
    char *path = formatted("/proc/%d/%s", (int)pid, name);
    Buffer content = {0};
    read_file(path, 64 * KIB, &content);
    free(path);
    return content;
}

static char *network_of(pid_t pid)
{
    char *path = formatted("/proc/%d/ns/net", (int)pid);
    char target[64] = "";
    bool found = readlink(path, target, sizeof target - 1) > 0;
    free(path);
    return duplicate(found ? target : "");
}

static bool is_daemon_in(pid_t pid, const char *network)
{
    Buffer name = process_file(pid, "comm");
    char *its_network = network_of(pid);
    bool found = list_has(DAEMONS, buffer_text(&name)) && strcmp(its_network, network) == 0;
    buffer_release(&name);
    free(its_network);
    return found;
}

Server server_find(const char *network)
{
    char *own = network_of(getpid());
    Server server = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid && server.count < COUNT_OF(server.daemons) && is_daemon_in(pid, network ? network : own))
            server.daemons[server.count++] = pid;
    }
    if (!processes || !server.count)
        errx(1, "found no scheduler daemon in the lab");
    closedir(processes);
    free(own);
    return server;
}

/* The word at `index` after the last `mark` in one of a process's files. */
static double figure_after(pid_t pid, const char *file, const char *mark, int index)
{
    Buffer content = process_file(pid, file);
    Bytes rest = buffer_bytes(&content);
    while (bytes_has(rest, mark))
        rest = bytes_after(rest, bytes_find(rest, mark) + strlen(mark));
    Bytes word = {0};
    for (int i = 0; i <= index; i++)
        bytes_take_word(&rest, &word);
    uint64_t figure = 0;
    bytes_take_number(&word, &figure);
    buffer_release(&content);
    return (double)figure;
}

/* LSF's daemon answers each query in a child. */
static double cpu_with_children(pid_t pid)
{
    enum { CHILDREN_USER = 13, CHILDREN_SYSTEM };
    clockid_t clock = 0;
    struct timespec used = {0};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    double ticks =
        figure_after(pid, "stat", ")", CHILDREN_USER) + figure_after(pid, "stat", ")", CHILDREN_SYSTEM);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9 + ticks / (double)sysconf(_SC_CLK_TCK);
}

Work server_work(const Server *server)
{
    Work work = {.bytes = figure_after(server->daemons[0], "net/dev", " lo:", 0)};
    for (size_t i = 0; i < server->count; i++)
        work.cpu_seconds += cpu_with_children(server->daemons[i]);
    return work;
}

Work work_since(const Server *server, Work before)
{
    Work now = server_work(server);
    return (Work){now.bytes - before.bytes, now.cpu_seconds - before.cpu_seconds};
}
