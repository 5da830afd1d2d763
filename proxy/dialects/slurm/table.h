/* Reads which jobs a table of squeue or sacct shows, in the caller's own format, as far as that lets it. */
#ifndef QSHIELD_DIALECTS_SLURM_TABLE_H
#define QSHIELD_DIALECTS_SLURM_TABLE_H

#include "proxy/dialects/slurm/sightings.h"

typedef struct {
    size_t header_lines;
    bool id_first;   /* each row begins with its id, after any blanks */
    size_t id_width; /* the column at which a right-aligned id ends; else 0 */
    bool shows_state;
} SlurmTable;

/* Reads all of stdout. The jobs of a listing go to `judging`, and those of a call with operands to `seen`. */
void slurm_read_table(const SlurmTable *table, const Call *call, Reader *reader, Sightings *seen,
                      Judging *judging);

#endif
