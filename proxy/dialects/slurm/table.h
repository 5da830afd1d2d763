/* Reads which jobs a table of squeue or sacct shows, in the caller's own format, as far as that lets it. */
#ifndef QSHIELD_DIALECTS_SLURM_TABLE_H
#define QSHIELD_DIALECTS_SLURM_TABLE_H

#include "proxy/dialects/dialect.h"

typedef struct {
    size_t header_lines;
    bool id_first;   /* each row begins with its id, after any blanks */
    size_t id_width; /* the column at which a right-aligned id ends; else 0 */
    bool shows_state;
    bool filtered; /* a job that is named may be left out although it is live */
} SlurmTable;

/* Reads all of stdout. Returns the number of lines after the header. */
size_t slurm_report_table(const SlurmTable *table, const Call *call, Reader *reader, Judging *judging);

#endif
