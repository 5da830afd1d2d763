/* A session on a stand-in scheduler of its own. Its PATH leads to no real scheduler. */
#ifndef QSHIELD_TESTS_STANDIN_SESSION_H
#define QSHIELD_TESTS_STANDIN_SESSION_H

#include "tests/system/session.h"

/* `source` is "sge", "pbs" or the path of a recording. The interval starts at 10 minutes, with no watch. */
void standin_session_begin(const char *dialect, const char *source);
/* Where the product under test is: TEST_TREE, or the build that this program is part of. */
const char *product_tree(void);

/* Such as standin(ARGV("set", "outage=1")). */
void standin(const char *const *args);
/* Puts a shell script in the place of one of its commands. */
void replace_real_command(const char *name, const char *body);
/* The same, and the script gets the stand-in's command as $real. */
void wrap_real_command(const char *name, const char *body);
/* Creates its folder too. */
void write_text(const char *path, const char *text);
bool file_has(const char *path, const char *text);

#endif
