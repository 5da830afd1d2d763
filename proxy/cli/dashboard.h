/* `qshield dashboard`: opens or closes the loopback port, and prints the page's address. */
#ifndef QSHIELD_CLI_DASHBOARD_H
#define QSHIELD_CLI_DASHBOARD_H

int dashboard_main(int argc, char **argv);

#endif
