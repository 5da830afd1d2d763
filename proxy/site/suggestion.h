/* Limits that would have delayed nothing of nine users in ten. */
#ifndef QSHIELD_SITE_SUGGESTION_H
#define QSHIELD_SITE_SUGGESTION_H

#include "proxy/site/usage_report.h"

typedef enum { SUGGEST_FOR_STATUS, SUGGEST_FOR_SUBMITS, SUGGESTION_KINDS } SuggestionKind;

/* The keys in site.conf. */
extern const char *const SUGGESTED_RATE_NAMES[SUGGESTION_KINDS];
extern const char *const SUGGESTED_BURST_NAMES[SUGGESTION_KINDS];

/* The rate, and burst, that would have delayed nothing of this user's; 0 if they ran no such command. */
unsigned rate_needed_by(const UserUsage *user, SuggestionKind kind);
/* The rate, and burst, to set; 0 if nobody ran such a command. */
unsigned suggested_rate(const UsageReport *report, SuggestionKind kind);

#endif
