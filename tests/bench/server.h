/* The work of a lab's server, as the kernel counts it. A lab is known by its network namespace. */
#ifndef QSHIELD_BENCH_SERVER_H
#define QSHIELD_BENCH_SERVER_H

#include <stddef.h>
#include <sys/types.h>

/* The daemons that answer queries, with the accounting database. It holds no pointer. */
typedef struct {
    pid_t daemons[8];
    size_t count;
} Server;

typedef struct {
    double bytes; /* over the lab's loopback interface */
    double cpu_seconds;
} Work;

/* `network` is where /proc/self/ns/net points inside the lab, or NULL there. Needs the daemons' user. */
Server server_find(const char *network);
/* Since it started. */
Work server_work(const Server *server);
Work work_since(const Server *server, Work before);

#endif
