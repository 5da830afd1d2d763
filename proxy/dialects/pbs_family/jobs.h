/* The parts of the neutral job model that OpenPBS, PBS Professional and Torque fill alike. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_JOBS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_JOBS_H

#include "proxy/dialects/pbs_family/records.h"

/* For a job that has not ended. */
JobState pbs_live_state(char state);
/* Turns `a/0*2+a/1+b/0` into `a,b`. */
void pbs_list_hosts(Bytes exec_host, Buffer *hosts);
/* What a row of qstat -a says, which has no times, and cuts names short. */
JobInfo pbs_describe_row(const Record *row, const char *user, const char *ended_states);

/* A job's attributes as qstat prints them. Those that it lacks are empty. */
typedef struct {
    Bytes full_id; /* with the server's name */
    Bytes exec_host;
    Bytes hold_types;
    Bytes depend;
    Bytes comment;
    Bytes exit_status;
    bool was_deleted;

    Bytes output_path;
    Bytes error_path;
    Bytes join_path;
    Bytes keep_files;
    Bytes job_dir;
    Bytes work_dir;

    Bytes cpus;
    Bytes memory;
    Bytes walltime;
    Bytes used_walltime;
    Bytes used_cput;
    Bytes used_memory;
} PbsAttributes;

/* A negative exit status, by which the node says that it ended the job itself. A list ends in {0}. */
typedef struct {
    int status;
    JobOutcome outcome;
    const char *name; /* in the manuals, after JOB_EXEC_ */
} PbsExitCode;

/*
 * Completes `job` from its attributes, and reports it. It comes with its key, names and times, and with
 * JOB_ENDED as its state if it has ended.
 */
void pbs_report_job(JobInfo job, const PbsAttributes *attributes, const PbsExitCode *codes, JobSink *sink);

#endif
