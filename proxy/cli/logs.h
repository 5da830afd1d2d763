/* `qshield logs`: what a job wrote, found by its id. */
#ifndef QSHIELD_CLI_LOGS_H
#define QSHIELD_CLI_LOGS_H

int logs_main(int argc, char **argv);

#endif
