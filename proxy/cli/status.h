/* `qshield status`: what the proxy has done. */
#ifndef QSHIELD_CLI_STATUS_H
#define QSHIELD_CLI_STATUS_H

int status_main(int argc, char **argv);

#endif
