/* What the arguments of a status command ask for. */
#ifndef QSHIELD_DIALECTS_LSF_REQUEST_H
#define QSHIELD_DIALECTS_LSF_REQUEST_H

#include "proxy/dialects/call.h"

typedef enum { PROGRAM_BJOBS, PROGRAM_BHIST, PROGRAM_BACCT, PROGRAM_CLUSTER_INFO } LsfProgram;

typedef enum {
    LAYOUT_OTHER,  /* summaries, queues, hosts: no job is read from it */
    LAYOUT_TABLE,  /* bjobs by default, -w, -W */
    LAYOUT_CUSTOM, /* bjobs -o */
    LAYOUT_JSON,   /* bjobs -o -json */
    LAYOUT_LONG,   /* -l, -UF, bhist -b */
    LAYOUT_TIMES,  /* bhist by default, -w */
} LsfLayout;

typedef struct {
    LsfProgram program;
    bool ibm;
    LsfLayout layout;

    bool invalid;
    bool help;
    bool filtered; /* may hide a live job of the user's */
    bool altered;  /* has an option that no bulk command repeats */
    bool summary;
    bool has_operands;
    const char *user; /* -u, or NULL */

    bool wide;        /* -w */
    bool with_usage;  /* -W */
    bool detailed;    /* -l */
    bool unformatted; /* -UF */
    bool json;
    bool no_header;
    const char *fields;    /* -o, or NULL */
    const char *log_count; /* bhist -n, or NULL */
} LsfRequest;

/* Adds the jobs named to `call`, unless that is NULL. */
LsfRequest lsf_request(const Invocation *invocation, Call *call);
/* Adds the options that choose the request's layout, with `fields` as the value of -o. */
void lsf_add_layout_options(const LsfRequest *request, const char *fields, Words *args);

#endif
