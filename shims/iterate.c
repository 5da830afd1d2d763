#include "shims/iterate.h"

#include "common/files.h"
#include "shims/child.h"
#include "shims/turn.h"

#include <stdio.h>
#include <stdlib.h>

/* The value of -i or --iterate, if `args` begins with that, also abbreviated or after other letters. */
static const char *iterate_value(const char *plain_letters, const char *const *args)
{
    const char *option = args[0];
    if (option[0] != '-')
        return NULL;
    if (option[1] != '-') {
        const char *letter = option + 1 + strspn(option + 1, plain_letters);
        return *letter != 'i' ? NULL : letter[1] ? letter + 1 : args[1];
    }
    size_t length = strcspn(option, "=");
    if (length < strlen("--i") || strncmp(option, "--iterate", length) != 0)
        return NULL;
    return option[length] ? option + length + 1 : args[1];
}

Duration iteration_period(const char *command, const char *const *args)
{
    const Trait *iterates = next_trait(NULL, TRAIT_ITERATES, command);
    long seconds = 0;
    for (; iterates && *args; args++) {
        const char *value = iterate_value(iterates->text, args);
        seconds = value ? strtol(value, NULL, 10) : seconds;
    }
    return seconds > 0 && seconds <= INT_MAX ? seconds * SECOND : 0;
}

/* A command that is stopped while it waits for the server would hold a connection there. */
static bool is_in_a_query(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/wchan", (int)pid);
    Buffer place = {0};
    read_file(path, PATH_MAX, &place);
    bool is_polling = bytes_has(buffer_bytes(&place), "poll");
    buffer_release(&place);
    return is_polling;
}

/* From `hold_at` on, the command is held until the token is there. */
static void pay_for_iteration(const Shim *shim, Child *child, Moment hold_at)
{
    Helper helper = turn_ask(shim, PASS_ITERATION);
    struct pollfd paid = {.fd = helper.output, .events = POLLIN};
    while (helper.output >= 0 && !paid.revents) {
        if (child->has_ended)
            child_end_alike(child);
        if (!child->is_held && clock_now() >= hold_at && !is_in_a_query(child->pid))
            child_hold(child);
        bool was_held = child->is_held;
        child_poll(child, &paid, 1,
                   child->is_held ? MOMENT_NEVER_DUE : later_of(hold_at, clock_now() + 50 * MILLISECOND));
        if (was_held && !child->is_held) /* to let it act on a signal */
            hold_at = clock_now() + 200 * MILLISECOND;
    }
    turn_await(&helper);
    child_release(child);
}

/* The next token is due in the middle of each sleep, which keeps counting while the command is held. */
_Noreturn void relay_iterations(const Shim *shim, Duration period)
{
    turn_take(shim, PASS_CALL);
    Child child;
    if (!child_start(&child, shim, -1, -1))
        shim_become_real(shim);
    for (Moment began = clock_now(); !child_wait(&child, began + period / 2);) {
        pay_for_iteration(shim, &child, began + period * 3 / 4);
        began = later_of(began + period, clock_now());
    }
    child_end_alike(&child);
}
