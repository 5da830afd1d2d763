/* One job, as the proxy tells `qshield jobs ID` and `qshield logs` of it. */
#ifndef QSHIELD_CLI_JOB_REPLY_H
#define QSHIELD_CLI_JOB_REPLY_H

#include "proxy/cli/jobs_client.h"

#include <jansson.h>

/* {0} is valid. */
typedef struct {
    Contact contact;
    HttpResponse response;
    json_t *job; /* NULL if check_reply() would fail */
    Bytes json;
    Bytes stdout_path;
    Bytes stderr_path;
} JobReply;

/* Release it in every case. */
JobReply ask_for_job(const char *id);
/* Whether it has the job. If not, prints why and sets the exit status. */
bool check_job_reply(const char *subcommand, const JobReply *reply, int *status);
bool is_array(const JobReply *reply);
void job_reply_release(JobReply *reply);

/* Prints a part of a log as it is, or with what a terminal would obey spelled out. */
void print_log_text(Bytes text, bool for_terminal);

#endif
