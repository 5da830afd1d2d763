/* Commits the fault that its argument names, to show that the sanitizers' reports are heard. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static volatile int number = INT_MAX;

int main(int argc, char **argv)
{
    block = malloc(1);
    if (strcmp(argv[argc - 1], "overflow") == 0)
        number += argc;
    if (strcmp(argv[argc - 1], "overrun") == 0)
        memset(block, 0, (size_t)argc);
    if (strcmp(argv[argc - 1], "leak") != 0)
        free(block);
    block = NULL;
    return 0;
}
