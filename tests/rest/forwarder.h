/* A TCP forwarder on loopback that stands for `ssh -L`. */
#ifndef QSHIELD_TESTS_FORWARDER_H
#define QSHIELD_TESTS_FORWARDER_H

#include <sys/types.h>

/* {0} takes any free port, and keeps it when started again. */
typedef struct {
    int port;
    pid_t pid;
} Forwarder;

/* A listening socket on `*port`, which it fills in if it is 0. */
int listen_on_loopback(int *port);

/* Forwards to `target_port` in the network of process `neighbour`, which may be in a lab. */
void forwarder_start(Forwarder *forwarder, int target_port, pid_t neighbour);
/* Ends it and its connections. */
void forwarder_cut(Forwarder *forwarder);

#endif
