/*
 * IBM Spectrum LSF and the OpenLava family, which volclava belongs to. What is said here of OpenLava was seen
 * on volclava; what is said of IBM LSF comes from its manual and from published output.
 */
#ifndef QSHIELD_DIALECTS_LSF_LSF_H
#define QSHIELD_DIALECTS_LSF_LSF_H

#include "proxy/dialects/dialect.h"

extern const Dialect LSF_DIALECT;

/* Call.options: the call names two or more different ids, which takes another path through bjobs. */
enum { LSF_SEVERAL_IDS = 1 };

#define LSF_RULE "------------------------------------------------------------------------------\n"
/* Where a long record stood in the bulk output. Only those whose bytes depend on it have a tag. */
#define LSF_TAG_FIRST "first"
#define LSF_TAG_LATER "later"

bool lsf_is_ibm(const Invocation *invocation);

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
BulkBuilder lsf_outcome_command;
Verdict lsf_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);

Tariff lsf_tariff(const Invocation *invocation, const Call *call, QueryKind kind);
void lsf_count_command(const Invocation *invocation, Command *command);
Verdict lsf_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts);

#endif
