/*
 * Grid Engine: Sun's, Son of Grid Engine, Open Grid Scheduler, Univa/Altair, and Open/Gridware Cluster
 * Scheduler. This header joins the folder's files.
 *
 * qrsh, qlogin and qsh have no shim: they need the caller's terminal as their stdout, and print no id on it.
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
};

typedef enum { SGE_CLASSIC, SGE_SON, SGE_UNIVA, SGE_CLUSTER_SCHEDULER } SgeProduct;

/* product.c */
bool sge_recognise(Bytes out, Bytes err, int status, Buffer *version);
SgeProduct sge_product(const Invocation *invocation);
/* Adds the path of a file in the cell's `common` directory. */
void sge_add_common_path(const Invocation *invocation, const char *name, Words *paths);
/* VERDICT_DATA for a silent success; otherwise what kind of failure it was. */
Verdict sge_verdict(Ending ending);

/* syntax.c */
/* The text of a line that is exactly one element named `tag`, still escaped. */
bool sge_xml_value(Bytes line, const char *tag, Bytes *value);
void sge_xml_unescape(Bytes text, Buffer *plain);
/* Whether the output starts as an XML document. Leaves the reader where it was. */
bool sge_starts_xml(Reader *reader);
/* A whole, positive job or task number in its canonical spelling. */
bool sge_number(Bytes text, uint64_t *number);
/* In any of the products' layouts, printed under TZ=UTC0; 0 if there is none. */
int64_t sge_time(Bytes text);

typedef struct {
    uint64_t first;
    uint64_t last;
    uint64_t step;
} SgeRange;

/* Takes `N`, `N-M` or `N-M:STEP`, and a comma after it. */
bool sge_take_range(Bytes *rest, SgeRange *range);
JobKey sge_parse_id(Bytes id);

/* classify.c */
void sge_classify(const Invocation *invocation, Call *call);

/* details.c and details_xml.c: qstat -j */
Verdict sge_cut_details(const Invocation *invocation, Reader *reader, Cutting *cutting);
Verdict sge_cut_xml_details(Reader *reader, Cutting *cutting);
Assembly sge_assemble_details(const Invocation *invocation, const Call *call, Selection *selection,
                              Answer *answer);
Assembly sge_assemble_xml_details(const Call *call, Selection *selection, Answer *answer);
bool sge_line_ticks(const Call *call, Bytes line);

/* listing.c: qstat without -j, and qhost */
Verdict sge_judge_listing(const Call *call, Reader *reader, Judging *judging);
void sge_roster_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict sge_read_roster(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);

/* accounting.c: qacct */
void sge_accounting_command(const Invocation *invocation, Command *command);
Verdict sge_cut_accounting(const Invocation *invocation, Reader *reader, Cutting *cutting);
Assembly sge_assemble_accounting(const Call *call, const Selection *selection, Answer *answer);
Verdict sge_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);

/* ledger.c */
extern const AccountingFormat SGE_LEDGER;

/* judge.c */
Verdict sge_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);

/* changes.c */
void sge_submitted_jobs(const char *command, Bytes output, JobKeys *jobs);
bool sge_changed_jobs(const Invocation *invocation, JobKeys *jobs);

#endif
