/* `qshield doctor`: what was detected, what is wrong and how to mend it. */
#ifndef QSHIELD_CLI_DOCTOR_H
#define QSHIELD_CLI_DOCTOR_H

int doctor_main(int argc, char **argv);

#endif
