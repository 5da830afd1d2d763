/* `qshield jobs`: the user's jobs, in the same form for every scheduler. */
#ifndef QSHIELD_CLI_JOBS_H
#define QSHIELD_CLI_JOBS_H

int jobs_main(int argc, char **argv);

#endif
