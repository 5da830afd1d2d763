/* The lines that syslog gets: for each user and host, one of each kind a minute at most. */
#ifndef QSHIELD_USAGE_NOTICES_H
#define QSHIELD_USAGE_NOTICES_H

#include "proxy/usage/usage_record.h"

typedef struct Notices Notices;

Notices *notices_open(const char *syslog_socket);
/* `name` is the command, or for a trial the limit. It may be NULL. */
void notices_note(Notices *notices, Notice kind, const char *name, Duration waited);
/* Sends what was noted, unless `record` says that it is too soon, and marks that there. Never blocks. */
void notices_send(Notices *notices, UsageRecord *record, bool summarise);
void notices_close(Notices *notices);

#endif
