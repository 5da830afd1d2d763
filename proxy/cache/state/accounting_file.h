/*
 * Follows an accounting file, so that a job's lines are found without reading all of it. The file may be on a
 * network: this is for workers, outside any transaction.
 */
#ifndef QSHIELD_CACHE_ACCOUNTING_FILE_H
#define QSHIELD_CACHE_ACCOUNTING_FILE_H

#include "proxy/cache/run/command.h"

typedef struct AccountingFile AccountingFile;

AccountingFile *accounting_file_open(void);
void accounting_file_close(AccountingFile *accounting);

typedef enum { ACCOUNTING_UNREADABLE, ACCOUNTING_HAS_NONE, ACCOUNTING_HAS_LINES } AccountingFinding;

/* Writes the lines about the numbers of the sorted `keys` to the file `output`, in order, and rewinds it. */
AccountingFinding accounting_file_copy_lines(AccountingFile *accounting, const Request *request,
                                             const JobKeys *keys, const atomic_bool *cancelled, int output);
/* Adds those of the sorted plain `keys` that have a record of the last day near the end of the file. */
void accounting_file_find_recent(const Request *request, const JobKeys *keys, JobKeys *found);

/*
 * Like command_run(). A command that is `fed_by_accounting_file` gets the lines about the sorted `keys`; it
 * gives VERDICT_DATA unread if there is none, and VERDICT_DOUBTFUL if there is no file.
 */
Verdict accounting_file_run(AccountingFile *accounting, Task *task, CommandRun run, const JobKeys *keys);

#endif
