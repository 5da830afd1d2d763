/* `qshield serve`: the proxy, in the foreground or as a shim started it. */
#ifndef QSHIELD_CLI_SERVE_H
#define QSHIELD_CLI_SERVE_H

int serve_main(int argc, char **argv);

#endif
