#include "shims/turn.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Helper turn_ask(const Shim *shim, const char *mode)
{
    char parent[16];
    snprintf(parent, sizeof parent, "%d", (int)getppid());
    const char *const head[] = {"qshield", "pass", mode, parent};
    const char **argv = allocate(sizeof head + (shim->arg_count + 2) * sizeof *argv);
    memcpy(argv, head, sizeof head);
    memcpy(argv + COUNT_OF(head), shim->argv, (shim->arg_count + 1) * sizeof *argv);
    Helper helper = helper_start(argv, streams_are_terminals());
    free(argv);
    return helper;
}

Turn turn_await(const Helper *helper)
{
    Buffer output = {0};
    helper_finish(helper, &output);
    Turn turn = output.size == 1 ? (Turn)output.data[0] : TURN_UNKNOWN;
    buffer_release(&output);
    return turn;
}

Turn turn_take(const Shim *shim, const char *mode)
{
    Helper helper = turn_ask(shim, mode);
    return turn_await(&helper);
}
