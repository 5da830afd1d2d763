/*
 * Slurm escapes nothing, and a job's name or comment may hold any delimiter, newlines too. So our own
 * commands mark their fields with a word that was not known when the jobs were submitted.
 */
#ifndef QSHIELD_DIALECTS_SLURM_DELIMITER_H
#define QSHIELD_DIALECTS_SLURM_DELIMITER_H

#include "proxy/dialects/reader.h"

/* Random, and the same for as long as the process lives. */
const char *slurm_delimiter(void);
/* Another, which is never put into arguments, where other users could read it. */
const char *slurm_secret_delimiter(void);
/* Takes up to the next delimiter, and drops that. False if there is none. */
bool slurm_take_field(Bytes *rest, const char *delimiter, Bytes *field);
size_t slurm_count_fields(Bytes row, const char *delimiter);

typedef enum { ROW_READ, ROW_NONE_LEFT, ROW_MALFORMED } RowOutcome;

/* Reads `field_count` fields that each end in the delimiter, and the newline after them. */
RowOutcome slurm_read_row(Reader *reader, const char *delimiter, size_t field_count, Buffer *row);

#endif
