/* `qshield run` and `qshield env`: the shims first on PATH. */
#ifndef QSHIELD_CLI_RUN_H
#define QSHIELD_CLI_RUN_H

int run_main(int argc, char **argv);
int env_main(int argc, char **argv);

#endif
