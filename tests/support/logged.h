/* What the counting wrapper and the stand-in scheduler share: each is one program under many names. */
#ifndef QSHIELD_TESTS_LOGGED_H
#define QSHIELD_TESTS_LOGGED_H

#include <stdbool.h>

/* Appends the command's base name and its arguments as one printable line, cut to a few hundred bytes. */
bool log_command(const char *path, char *const *argv);
/* The folder of the running program, for the caller to free. */
char *own_folder(void);
/* Copies the running program to `path`, so that hard links to it can be made there. */
void copy_self(const char *path);

#endif
