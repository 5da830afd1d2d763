/*
 * Grid Engine: Sun's, Son of Grid Engine, Open Grid Scheduler, Univa/Altair, and Open/Gridware Cluster
 * Scheduler. This header joins the folder's files.
 */
#ifndef QSHIELD_DIALECTS_SGE_H
#define QSHIELD_DIALECTS_SGE_H

#include "proxy/dialects/common.h"

extern const Dialect SGE_DIALECT;

/* Starts each record of `qstat -j` and `qacct -j`. */
#define SGE_SEPARATOR "==============================================================\n"

/* Call.options */
enum {
    SGE_DETAILS = 1 << 0,     /* qstat -j with a list, or qacct -j with one job or name */
    SGE_XML = 1 << 1,         /* by the arguments; a defaults file can turn it on as well */
    SGE_OTHER_USERS = 1 << 2, /* a listing whose arguments ask for more than the caller's jobs */
    SGE_JSON = 1 << 3,
};

typedef enum { SGE_CLASSIC, SGE_SON, SGE_UNIVA, SGE_CLUSTER_SCHEDULER } SgeProduct;

/* product.c */
bool sge_recognise(Bytes out, Bytes err, int status, Buffer *version);
SgeProduct sge_product(const Invocation *invocation);
/* Cluster Scheduler from 9.2 on, whose qstat was rewritten, and shows ended jobs for a while. */
bool sge_retains_jobs(const Invocation *invocation);
/* Adds the path of a file in the cell's `common` directory. */
void sge_add_common_path(const Invocation *invocation, const char *name, Words *paths);
/* VERDICT_DATA for a silent success; otherwise what kind of failure it was. */
Verdict sge_verdict(Ending ending);
/* For qshield's own queries, whose bytes no caller gets: a site's wrapper may add to stderr. */
Verdict sge_verdict_despite_notices(Ending ending);

/* defaults.c. All but the first read the files. */
void sge_default_files(const Invocation *invocation, Words *paths);
bool sge_has_default(const Invocation *invocation, const char *option);
bool sge_defaults_may_hide_jobs(const Invocation *invocation);
/* Adds what cancels the defaults that would hide jobs from a listing, but for -s, -u and -qs. */
void sge_undo_defaults(const Invocation *invocation, Words *args);

/* syntax.c */
/* The text of a line that is exactly one element named `tag`, still escaped. */
bool sge_xml_value(Bytes line, const char *tag, Bytes *value);
void sge_xml_unescape(Bytes text, Buffer *plain);
/* Whether the output starts as an XML document. Leaves the reader where it was. */
bool sge_starts_xml(Reader *reader);
/* Whether a line of a job in `qstat -xml -j` belongs to the job itself, not to one of its lists. */
bool sge_starts_member(Bytes line);
bool sge_is_silent(Reader *reader);
/* Skips what a site's wrapper prints before the line that starts in one of these ways. False if none does. */
bool sge_skip_notices(Reader *reader, const char *start, const char *other_start);
/* A whole, positive job or task number in its canonical spelling. */
bool sge_number(Bytes text, uint64_t *number);
/* In any of the products' layouts, printed under TZ=UTC0; 0 if there is none. */
int64_t sge_time(Bytes text);
int64_t sge_whole_seconds(uint64_t time);

typedef struct {
    uint64_t first;
    uint64_t last;
    uint64_t step;
} SgeRange;

/* Takes `N`, `N-M` or `N-M:STEP`, and a comma after it. */
bool sge_take_range(Bytes *rest, SgeRange *range);
/* `12` or `12.1-4:1`. PBS's `12.server` is neither. */
bool sge_job_spec(Bytes spec, uint64_t *number);
JobKey sge_parse_id(Bytes id);
void sge_add_id(Buffer *text, JobKey key);
/* Reports `job` under this key and its id. */
void sge_report(JobSink *sink, JobKey key, JobInfo job);

/* What a job asked for with -l; memory and CPU time are for each slot. Zero where it did not. */
typedef struct {
    int64_t wall_milliseconds;
    int64_t cpu_milliseconds;
    int64_t memory_limit;
    int64_t memory_wish; /* what a host must have free, which nothing enforces */
} SgeRequests;

/* requests.c. The first two take `90`, `0:1:30` or `1.5s`, and `2G` or `5.863MB`; else they give 0. */
int64_t sge_milliseconds(Bytes text);
int64_t sge_bytes(Bytes text);
void sge_add_request(SgeRequests *requests, Bytes name, Bytes value);
JobResources sge_resources(const SgeRequests *requests, Bytes slots);

/* classify.c */
void sge_classify(const Invocation *invocation, Call *call);

/* details.c and details_xml.c: qstat -j */
Verdict sge_cut_details(const Invocation *invocation, Reader *reader, Cutting *cutting);
Verdict sge_cut_miss(Ending ending, Cutting *cutting);
Verdict sge_cut_xml_details(Reader *reader, Verdict (*judge_ending)(Ending), Cutting *cutting);
Assembly sge_assemble_details(const Invocation *invocation, const Call *call, Selection *selection,
                              Answer *answer);
Assembly sge_assemble_xml_details(const Call *call, Selection *selection, Answer *answer);
bool sge_line_ticks(const Call *call, Bytes line);

/* listing.c: qstat without -j, and qhost */
Verdict sge_judge_listing(const Call *call, Reader *reader, Judging *judging);

/* job_list.c, outcomes.c and job_details.c */
void sge_job_list_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict sge_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
Verdict sge_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);
Verdict sge_read_details(const Invocation *invocation, Reader *reader, JobSink *sink);

/* accounting.c: qacct */
void sge_accounting_command(const Invocation *invocation, Command *command);
Verdict sge_cut_accounting(const Invocation *invocation, Reader *reader, Cutting *cutting);
Assembly sge_assemble_accounting(const Call *call, const Selection *selection, Answer *answer);

/* accounting_file.c */
extern const AccountingFormat SGE_ACCOUNTING_FILE;

/* judge.c */
Verdict sge_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);

/* changes.c */
void sge_submitted_jobs(const char *command, Bytes output, JobKeys *jobs);
bool sge_changed_jobs(const Invocation *invocation, JobKeys *jobs);

#endif
