/* What an admin should hear about a settings file before it goes live. */
#ifndef QSHIELD_SETTINGS_CHECK_H
#define QSHIELD_SETTINGS_CHECK_H

#include "common/words.h"

/*
 * A file called `config` is checked as a user's, any other as the site's. `warnings` gets what is valid but
 * will not do what it seems to. `redis_lack` says why this build can use no shared budget, or is NULL.
 */
void settings_check(const char *path, const char *redis_lack, Words *errors, Words *warnings);

#endif
