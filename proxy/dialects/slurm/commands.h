/* The parts of the dialect, by command. slurm.c joins them. */
#ifndef QSHIELD_DIALECTS_SLURM_COMMANDS_H
#define QSHIELD_DIALECTS_SLURM_COMMANDS_H

#include "proxy/dialects/dialect.h"

void squeue_classify(const Invocation *invocation, Call *call);
Verdict squeue_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);
size_t squeue_bulk(const Invocation *invocation, const Call *call, const JobKey *keys, size_t key_count,
                   Command *command);
Verdict squeue_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting);
Assembly squeue_assemble(const Invocation *invocation, const Call *call, Selection *selection,
                         Answer *answer);

void sacct_classify(const Invocation *invocation, Call *call);
Verdict sacct_judge(const Call *call, Reader *reader, Judging *judging);
size_t sacct_bulk(const Call *call, const JobKey *keys, size_t key_count, Command *command);
Verdict sacct_cut(const Call *call, Reader *reader, Cutting *cutting);
Assembly sacct_assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer);

void scontrol_classify(const Invocation *invocation, Call *call);
bool scontrol_changed_jobs(const Invocation *invocation, Call *named);
Verdict scontrol_judge(const Call *call, Reader *reader, Judging *judging);
size_t scontrol_bulk(const Call *call, const JobKey *keys, size_t key_count, Command *command);
Verdict scontrol_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting);
Assembly scontrol_assemble(const Invocation *invocation, const Call *call, Selection *selection,
                           Answer *answer);
size_t scontrol_tasks_bulk(const Call *call, const JobKey *keys, Command *command);
Verdict scontrol_tasks_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting);
Assembly scontrol_tasks_assemble(const Invocation *invocation, const Call *call, const Selection *selection,
                                 Answer *answer);

void sinfo_classify(const Invocation *invocation, Call *call);

void slurm_submitted_jobs(const char *command, Bytes output, JobKeys *jobs);
bool slurm_changed_jobs(const Invocation *invocation, JobKeys *jobs);

void slurm_job_list_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict slurm_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
BulkBuilder slurm_watch_command;
Verdict slurm_read_watch(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);

BulkBuilder slurm_outcome_command;
void slurm_history_command(const Invocation *invocation, int64_t since, Command *command);
Verdict slurm_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);
BulkBuilder slurm_details_command;
Verdict slurm_read_details(const Invocation *invocation, Reader *reader, JobSink *sink);

Tariff slurm_tariff(const Invocation *invocation, const Call *call, QueryKind kind);
void slurm_count_command(const Invocation *invocation, Command *command);
Verdict slurm_read_counts(const Invocation *invocation, Reader *reader, JobCounts *counts);

#endif
