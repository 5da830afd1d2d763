/* `qshield pass PATH NAME ARGUMENT...`: what a shim becomes with no proxy. It keeps to the budget. */
#ifndef QSHIELD_CLI_PASS_H
#define QSHIELD_CLI_PASS_H

int pass_main(int argc, char **argv);

#endif
