/* What sacct_call.c tells sacct_slice.c. */
#ifndef QSHIELD_DIALECTS_SLURM_SACCT_H
#define QSHIELD_DIALECTS_SLURM_SACCT_H

/* Call.view is "-p", "-P" or "" for fixed widths, the delimiter, and then options for the bulk command. */
enum { SACCT_VIEW_STYLE, SACCT_VIEW_DELIMITER, SACCT_VIEW_REST };

/* Call.options. */
enum {
    SACCT_NO_HEADER = 1,
    SACCT_PARSABLE = 2,
    SACCT_ID_FIRST = 4,
    SACCT_SHOWS_STATE = 8,
    SACCT_FILTERED = 16,
    SACCT_OTHER_LAYOUT = 32,
    SACCT_NO_STEPS = 64,
    SACCT_OTHER_USERS = 128,
};

#endif
