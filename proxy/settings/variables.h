/* Settings from QSHIELD_<NAME> variables. */
#ifndef QSHIELD_SETTINGS_VARIABLES_H
#define QSHIELD_SETTINGS_VARIABLES_H

#include "proxy/settings/table.h"

/*
 * Applies the good variables of `environment`, which may be NULL, and adds a line to `problems` for each bad
 * one. `origins`, unless NULL, gets the name of each variable that counted.
 */
void variables_apply(const char *const *environment, Settings *settings, Buffer origins[SETTING_COUNT],
                     Words *problems);
/* Adds a line for each variable that looks like a misspelt setting. */
void variables_check_spelling(const char *const *environment, Words *problems);

#endif
