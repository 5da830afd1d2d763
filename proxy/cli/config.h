/* `qshield config`: the effective settings and their origins, or the faults of a settings file. */
#ifndef QSHIELD_CLI_CONFIG_H
#define QSHIELD_CLI_CONFIG_H

int config_main(int argc, char **argv);

#endif
