/* Follows an accounting file, so that a job's lines are found without reading all of it. Safe on any thread.
 */
#ifndef QSHIELD_CACHE_LEDGER_H
#define QSHIELD_CACHE_LEDGER_H

#include "proxy/cache/request.h"

#include <stdatomic.h>

typedef struct Ledgers Ledgers;

Ledgers *ledgers_open(void);
void ledgers_close(Ledgers *ledgers);

typedef enum { LEDGER_UNREADABLE, LEDGER_HAS_NONE, LEDGER_HAS_LINES } LedgerFinding;

/* Writes the lines about the numbers of the sorted `keys` to the file `output`, in order, and rewinds it. */
LedgerFinding ledger_copy_lines(Ledgers *ledgers, const Request *request, const JobKeys *keys,
                                const atomic_bool *cancelled, int output);
/* Adds those of the sorted plain `keys` that have a record of the last day near the end of the file. */
void ledger_find_recent(const Request *request, const JobKeys *keys, JobKeys *found);

#endif
