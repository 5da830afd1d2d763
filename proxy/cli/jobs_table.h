/* What `GET /v1/jobs` and `GET /v1/steps` give, as tables for a terminal. */
#ifndef QSHIELD_CLI_JOBS_TABLE_H
#define QSHIELD_CLI_JOBS_TABLE_H

#include <jansson.h>
#include <stdbool.h>

enum { TABLE_COLUMNS = 11 };

/* {0} is valid. */
typedef struct {
    bool has_heading;
    size_t widths[TABLE_COLUMNS];
} Table;

/* A later page may widen the columns. */
void print_jobs(Table *table, const json_t *jobs);
void print_steps(Table *table, const json_t *steps);

#endif
