/* OpenPBS and PBS Professional. */
#ifndef QSHIELD_DIALECTS_PBS_H
#define QSHIELD_DIALECTS_PBS_H

#include "proxy/dialects/pbs_family/judge.h"

extern const Dialect PBS_DIALECT;

typedef enum {
    PBS_UNREAD,
    PBS_SHORT_TABLE,
    PBS_LONG_TABLE,
    PBS_FULL,
    PBS_DSV,
    PBS_JSON,
    PBS_ID_LINES,
} PbsLayout;

/* Call.options holds a PbsLayout and these. */
enum {
    PBS_LAYOUT_BITS = 0x0f,
    PBS_HISTORY = 0x10, /* -x or -H: finished jobs are shown */
    PBS_EXPRESS = 0x20, /* -E: all ids go in one request */
    PBS_SUBJOBS = 0x40, /* -t: an array is followed by its subjobs */
    PBS_BY_USER = 0x80, /* -u with the caller's name: the server selects */
};

/* The variants of the proxy's own commands. The job list has the last two, for wrappers that take few
 * options. */
enum { PBS_WITH_HISTORY, PBS_WITHOUT_HISTORY, PBS_TABLE_OF_SUBJOBS, PBS_PLAIN_TABLE };

static inline PbsLayout pbs_layout(const Call *call)
{
    return (PbsLayout)(call->options & PBS_LAYOUT_BITS);
}

void pbs_classify(const Invocation *invocation, Call *call);

/* output.c */
enum { PBS_UNKNOWN_JOB, PBS_FINISHED_JOB };
extern const JobMessage PBS_MESSAGES[];
extern const Wording PBS_WORDING;
/* NULL for PBS_UNREAD. */
RecordReader *pbs_record_reader(PbsLayout layout);
Verdict pbs_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);
/* For the proxy's own commands. `is_understood` is what the RecordReader returned. */
Verdict pbs_judge_query(Ending ending, bool is_understood);

/* json.c. The header is what lies between the timestamp and the jobs. */
RecordReader pbs_read_json;
void pbs_open_json(Bytes header, bool has_jobs, Answer *answer);
void pbs_close_json(Bytes header, bool has_jobs, Answer *answer);
bool pbs_json_has_tabs(Bytes header);

/* servers.c: a bulk command's footer holds these facts, as qstat prints none of its own. */
typedef struct {
    Bytes configured; /* what qstat appends to a bare number */
    Bytes shown;      /* what the output's ids end in, which a table may have cut short */
    bool all_unknown; /* the server said that none of the ids exists */
} PbsServer;

void pbs_configuration_file(const Invocation *invocation, Words *paths);
/* Leaves `name` empty if neither the environment nor the file gives one. */
void pbs_configured_server(const Invocation *invocation, Buffer *name);
void pbs_write_server(const PbsServer *server, Buffer *footer);
PbsServer pbs_read_server(Bytes footer);
/* Whether qstat takes an id that ends in `typed` as it takes the bare number. */
bool pbs_is_default_server(const PbsServer *server, Bytes typed);
/* Whether an id that ends in `typed` is the same job as the bare number. */
bool pbs_is_same_server(const PbsServer *server, Bytes typed);

/* cut.c */
/* Adds as many of the ids as one command should take, and returns their number. */
size_t pbs_add_ids(Words *args, const JobKey *keys, size_t key_count);
BulkBuilder pbs_bulk_command;
Verdict pbs_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                Cutting *cutting);

Assembly pbs_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer);

Tariff pbs_tariff(const Invocation *invocation, const Call *call, QueryKind kind);

/* watch.c */
BulkBuilder pbs_watch_command;
Verdict pbs_read_watch(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);

/* job_list.c */
/* -x sends weeks of history with every listing. Past this much of it, the job list has only live jobs. */
enum { PBS_MOST_FINISHED_IN_JOB_LIST = 10000 };
void pbs_job_list_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict pbs_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
BulkBuilder pbs_outcome_command;
Verdict pbs_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);

#endif
