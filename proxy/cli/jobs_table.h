/* Pages of `GET /v1/jobs` as a table for a terminal. */
#ifndef QSHIELD_CLI_JOBS_TABLE_H
#define QSHIELD_CLI_JOBS_TABLE_H

#include <jansson.h>
#include <stdbool.h>

enum { JOB_TABLE_COLUMNS = 9 };

/* {0} is valid. */
typedef struct {
    bool has_heading;
    size_t widths[JOB_TABLE_COLUMNS];
} JobTable;

/* A later page may widen the columns. */
void job_table_print(JobTable *table, const json_t *jobs);

#endif
