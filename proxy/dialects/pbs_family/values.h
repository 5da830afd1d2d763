/* The values of a job's attributes. Whatever is not understood gives 0, or leaves a path empty. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_VALUES_H
#define QSHIELD_DIALECTS_PBS_FAMILY_VALUES_H

#include "common/buffer.h"
#include "common/job.h"

int64_t pbs_read_count(Bytes text);
/* `200mb`, in bytes. */
int64_t pbs_read_size(Bytes text);
/* `01:30:00`, in seconds. */
int64_t pbs_read_duration(Bytes text);

/* One of a job's two output streams. */
typedef struct {
    JobKey job;
    Bytes full_id;
    Bytes name;
    char letter; /* `o` or `e` */
    Bytes path;  /* Output_Path or Error_Path */
    Bytes keep_files;
    Bytes job_dir;
} PbsStream;

/* Where the stream's file is once the job has ended. */
void pbs_stream_path(const PbsStream *stream, Buffer *path);

#endif
