/* Which of the site's limits hold for a user, and what they do to that user's settings. */
#ifndef QSHIELD_SETTINGS_POLICY_H
#define QSHIELD_SETTINGS_POLICY_H

#include "proxy/settings/file.h"

/* Whether the entry's section covers the user. It asks the user database, so it may be slow. */
bool entry_covers(const Entry *entry, uid_t user);
/*
 * Fills in the limits that follow from the others. `site` holds the site's values only, so nothing that a
 * user sets can loosen them.
 */
void policy_complete(Settings *site);
void policy_enforce(Settings *settings);
/* In a trial, takes away the limits that the budget does not count, so that no reader can obey them. */
void policy_lift_for_trial(Settings *settings);

#endif
