/* Reads the bulk output of sacct, whose rows begin with key columns of ours. */
#ifndef QSHIELD_DIALECTS_SLURM_SACCT_ROWS_H
#define QSHIELD_DIALECTS_SLURM_SACCT_ROWS_H

#include "proxy/dialects/call.h"
#include "proxy/dialects/slurm/delimiter.h"

/* They get no widths: a width belongs to the field, and would also hold where the caller has that field. */
#define SACCT_KEY_FIELDS "JobIDRaw,JobID,State,ExitCode,TRESUsageInTot"
enum { SACCT_RAW, SACCT_ID, SACCT_STATE, SACCT_EXIT, SACCT_USAGE, SACCT_KEY_COUNT };

typedef struct {
    Reader *reader;
    const char *delimiter; /* the caller's; NULL for fixed widths */
    bool delimiter_ends_row;
    size_t field_count;
    size_t key_widths[SACCT_KEY_COUNT];
    size_t row_size;
    Buffer row;

    /* The last row: its keys without padding, and the rest as the caller's own command prints it. */
    Bytes keys[SACCT_KEY_COUNT];
    Buffer text;
} SacctRows;

SacctRows sacct_rows_of(const Call *call, Reader *reader);
/* Must come first, as the header tells the number and the widths of the fields. */
bool sacct_read_header(SacctRows *rows, Buffer *header);
RowOutcome sacct_read_row(SacctRows *rows);
void sacct_rows_release(SacctRows *rows);

#endif
