/* Settings, from their weakest source to their strongest, and the site's limits that then cap them. */
#ifndef QSHIELD_SETTINGS_SETTINGS_H
#define QSHIELD_SETTINGS_SETTINGS_H

#include "common/words.h"
#include "proxy/settings/fields.h"

#include <sys/types.h>

/* The settings files as last read. Use from one thread. */
typedef struct SettingsSources SettingsSources;

/* An environment that locates no file of the user's. */
#define SITE_FILE_ALONE ((const char *const[]){"XDG_CONFIG_HOME=/dev/null", NULL})

/*
 * Reads the site's file and the user's, which `environment` locates. Never fails: defaults stand in. Root
 * takes nothing from a file that is not root's, or from an environment that sudo or su brought along.
 */
SettingsSources *settings_open(const char *const *environment);
/* The same for any user and site file, which `site_owner` must own: for previews and tests. */
SettingsSources *settings_open_at(const char *site_path, uid_t site_owner, uid_t user,
                                  const char *const *environment);
/* Reads the files again if they changed, and logs their problems. Looks once a second at most. */
void settings_reload(SettingsSources *sources);
/*
 * The same in two steps, as a home may hang. The first may run on another thread, beside anything but
 * settings_apply() and settings_close(), and returns NULL if nothing changed. The second takes that over.
 */
typedef struct SettingsUpdate SettingsUpdate;
SettingsUpdate *settings_read_changes(const SettingsSources *sources);
void settings_apply(SettingsSources *sources, SettingsUpdate *update);
/*
 * The settings under the QSHIELD_ variables of `environment`, then of `stronger`; either may be NULL. It runs
 * for every call, so it reads no file. A bad variable is logged once.
 */
void settings_resolve(SettingsSources *sources, const char *const *environment, const char *const *stronger,
                      Settings *settings);
/* The same values, and where each came from. The caller releases `origins`. */
void settings_explain(SettingsSources *sources, const char *const *environment, Settings *settings,
                      Buffer origins[SETTING_COUNT]);
/* Adds a line for each problem in the files or `environment`, with its place and cause. */
void settings_problems(SettingsSources *sources, const char *const *environment, Words *problems);
void settings_close(SettingsSources *sources);

#endif
