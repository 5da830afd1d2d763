/* `qshield report`: what each user of this host asks of the scheduler. */
#ifndef QSHIELD_CLI_REPORT_H
#define QSHIELD_CLI_REPORT_H

int report_main(int argc, char **argv);

#endif
