/* The options of subcommands that have one at most. */
#ifndef QSHIELD_CLI_ARGUMENTS_H
#define QSHIELD_CLI_ARGUMENTS_H

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

bool asks_for_help(const char *argument);
/* Whether `flag`, which may be NULL, was given. For --help or any other argument, it prints and exits. */
bool read_only_flag(int argc, char **argv, const char *help, const char *flag);

#endif
