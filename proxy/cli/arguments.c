#include "proxy/cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

bool read_only_flag(int argc, char **argv, const char *help, const char *flag)
{
    for (int i = 1; i < argc; i++) {
        if (asks_for_help(argv[i])) {
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        }
        if (!flag || strcmp(argv[i], flag) != 0) {
            fprintf(stderr, "qshield %s: %s is not an option\n%s", argv[0], argv[i], help);
            exit(EXIT_USAGE);
        }
    }
    return argc > 1;
}
