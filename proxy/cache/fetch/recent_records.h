/* Which of the user's jobs have lately been added to an accounting file. It may block, so never on the event
 * loop. */
#ifndef QSHIELD_CACHE_RECENT_RECORDS_H
#define QSHIELD_CACHE_RECENT_RECORDS_H

#include "common/table.h"
#include "proxy/dialects/dialect.h"

typedef enum {
    RECORDS_ALL,
    RECORDS_SOME, /* only the file's last 64 MiB are read */
    RECORDS_UNREADABLE,
} RecordsFound;

/*
 * Fills `ends` with the plain keys of the jobs that ended after `since`, and the latest end of each, which is
 * 0 if it never started. A few may be other users'.
 */
RecordsFound find_recent_records(const AccountingFormat *format, const Invocation *invocation, int64_t since,
                                 NumberTable *ends);

#endif
