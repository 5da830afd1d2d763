/*
 * IBM Spectrum LSF and the OpenLava family, which volclava belongs to. What is said here of OpenLava was seen
 * on volclava; what is said of IBM LSF comes from its manual and from published output.
 */
#ifndef QSHIELD_DIALECTS_LSF_LSF_H
#define QSHIELD_DIALECTS_LSF_LSF_H

#include "proxy/dialects/dialect.h"

extern const Dialect LSF_DIALECT;

/* Call.options. */
enum {
    LSF_SEVERAL_IDS = 1, /* two or more different ids, which takes another path through bjobs */
    LSF_LONE_VIEW = 2,   /* OpenLava's bjobs with one id, which may be an array's */
};

#define LSF_RULE "------------------------------------------------------------------------------\n"
/* Where a long record stood in the bulk output. Only those whose bytes depend on it have a tag. */
#define LSF_TAG_FIRST "first"
#define LSF_TAG_LATER "later"

/* For a lone id, OpenLava's first bulk command keeps tasks in the order in which bsub got them. */
static inline bool lsf_lists_in_submit_order(const Call *call, unsigned variant)
{
    return call->options & LSF_LONE_VIEW && variant == 0;
}

bool lsf_is_ibm(const Invocation *invocation);
/* Whether the environment, or else lsf.conf, sets `name` to Y. */
bool lsf_setting_is_on(const Invocation *invocation, const char *name);

void lsf_classify(const Invocation *invocation, Call *call);
Verdict lsf_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);

BulkBuilder lsf_bulk_command;
Verdict lsf_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                Cutting *cutting);
Assembly lsf_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer);

void lsf_submitted_jobs(const char *command, Bytes output, JobKeys *jobs);
bool lsf_changed_jobs(const Invocation *invocation, JobKeys *jobs);

void lsf_job_list_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict lsf_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
BulkBuilder lsf_watch_command;
BulkBuilder lsf_details_command;
Verdict lsf_read_details(const Invocation *invocation, Reader *reader, JobSink *sink);
BulkBuilder lsf_outcome_command;
void lsf_history_command(const Invocation *invocation, int64_t since, Command *command);
Verdict lsf_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);

Tariff lsf_tariff(const Invocation *invocation, const Call *call, QueryKind kind);
void lsf_count_command(const Invocation *invocation, Command *command);
Verdict lsf_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts);

#endif
