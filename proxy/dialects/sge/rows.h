/* The rows of qstat's tables, as text and XML. */
#ifndef QSHIELD_DIALECTS_SGE_ROWS_H
#define QSHIELD_DIALECTS_SGE_ROWS_H

#include "proxy/dialects/sge/sge.h"

/* A job, a running task, or a group of waiting or ended tasks. */
typedef struct {
    uint64_t number;
    Buffer name;
    Buffer owner;
    Buffer state;
    Buffer queue;
    Buffer tasks;
    Buffer slots;
    int64_t submit_time;
    int64_t start_time;
    bool has_requests; /* -r was given, so the next two are known */
    bool has_predecessor;
    SgeRequests requests;
} SgeRow;

typedef void SgeRowVisitor(const SgeRow *row, void *context);

/* Reads to the end of stdout. The verdict is on that alone; a document that is not about jobs is doubtful. */
Verdict sge_read_xml_rows(Reader *reader, SgeRowVisitor *visit, void *context);
/* The same for the default layout, from its heading on. */
Verdict sge_read_text_rows(Reader *reader, SgeRowVisitor *visit, void *context);

bool sge_state_has_ended(Bytes state);

/* Steps through a list such as `1-3:1,12`. {.rest = list} starts it. */
typedef struct {
    Bytes rest;
    SgeRange range;
} SgeTasks;

bool sge_next_task(SgeTasks *tasks, uint64_t *task);

#endif
