/* What a command that asks the server goes through, faults included. */
#ifndef QSHIELD_STANDIN_SERVER_H
#define QSHIELD_STANDIN_SERVER_H

#include "tests/standin/cluster.h"

typedef int CommandMain(int argc, char **argv);

CommandMain sge_qstat, sge_qhost, sge_qacct, pbs_qstat, pbs_qselect, submit_main, change_main, replay_main;

/* Waits out a hang. False in an outage. */
bool server_answers(void);
/* The same for a status command, whose output then suffers the faults that are set. */
bool server_answers_query(void);
/* Ends every command: a slow one has read the jobs long before it returns. */
int server_finish(int status);

/* Prints to stdout. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Valid until the next call. */
const char *date_text(int64_t date, const char *format);
/* The exit status for an unknown job. */
int miss_status(int usual);
/* Brings a job's record to the size of a real one. */
extern const char LONG_PATH[];

#endif
