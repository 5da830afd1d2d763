#include "tests/rest/forwarder.h"

#include "common/files.h"
#include "common/memory.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int listen_on_loopback(int *port)
{
    struct sockaddr_in address = loopback(*port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                  bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0 &&
                  getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0,
              "cannot listen on port %d", *port);
    *port = ntohs(address.sin_port);
    return fd;
}

static _Noreturn void carry(int client, int target_port)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct sockaddr_in address = loopback(target_port);
    struct pollfd ends[] = {{client, POLLIN, 0}, {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0}};
    bool is_open = connect(ends[1].fd, (struct sockaddr *)&address, sizeof address) == 0;
    while (is_open && poll(ends, COUNT_OF(ends), -1) > 0) {
        char part[65536];
        size_t from = ends[0].revents ? 0 : 1;
        ssize_t size = read(ends[from].fd, part, sizeof part);
        is_open = size > 0 && write_all(ends[1 - from].fd, (Bytes){part, (size_t)size});
    }
    _exit(0);
}

static _Noreturn void forward(int listening, int target_port, int network)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    setns(network, CLONE_NEWNET); /* only root may, and only a lab needs it */
    for (;;) {
        int client = accept(listening, NULL, NULL);
        if (client >= 0 && fork() == 0) {
            close(listening);
            carry(client, target_port);
        }
        close(client);
    }
}

void forwarder_start(Forwarder *forwarder, int target_port, pid_t neighbour)
{
    int listening = listen_on_loopback(&forwarder->port);
    int network = open(formatted("/proc/%d/ns/net", (int)neighbour), O_RDONLY | O_CLOEXEC);
    forwarder->pid = fork();
    if (forwarder->pid == 0)
        forward(listening, target_port, network);
    setpgid(forwarder->pid, forwarder->pid);
    close(listening);
    close(network);
}

void forwarder_cut(Forwarder *forwarder)
{
    if (forwarder->pid <= 0)
        return;
    kill(-forwarder->pid, SIGKILL);
    waitpid(forwarder->pid, NULL, 0);
    forwarder->pid = 0;
}
