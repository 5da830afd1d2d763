/* `qshield wait`: blocks until jobs end, and exits by their outcome. */
#ifndef QSHIELD_CLI_WAIT_H
#define QSHIELD_CLI_WAIT_H

int wait_main(int argc, char **argv);

#endif
