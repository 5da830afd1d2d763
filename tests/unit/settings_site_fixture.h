/* A folder with a site file and a user's file, and a clock that the test moves. */
#ifndef QSHIELD_TESTS_SETTINGS_SITE_FIXTURE_H
#define QSHIELD_TESTS_SETTINGS_SITE_FIXTURE_H

#include "proxy/settings/settings.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>

/* For a suite's .init and .fini. The folder is the working directory meanwhile. */
void scratch_begin(void);
void scratch_end(void);
const char *scratch_path(const char *name);
void scratch_write(const char *name, const char *text);
void pass_time(Duration duration);

/* Writes site.conf and qshield/config, unless NULL, and reads them. */
SettingsSources *open_files(const char *site, const char *own);
/* Replaces site.conf, and lets the open sources notice. */
void edit_site(const char *text);
Settings resolved(const char *const *variables);
/* The problems of the open sources, a line each, without the folder's name. */
const char *problems_with(const char *const *variables);

#endif
