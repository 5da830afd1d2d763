/* The shim. It links libc alone and holds no cache policy: it sorts calls by commands.def. */
#include "common/version.h"
#include "shims/in_job.h"
#include "shims/relay.h"
#include "shims/status.h"
#include "shims/turn.h"

#include <stdio.h>
#include <string.h>

__attribute__((section(".note.qshield"), used, aligned(4))) static const struct {
    uint32_t name_size;
    uint32_t description_size;
    uint32_t type;
    char name[SHIM_NOTE_NAME_SIZE];
    ShimVersion version;
} SHIM_NOTE = {sizeof SHIM_NOTE_NAME, sizeof(ShimVersion), 1, SHIM_NOTE_NAME, {QSHIELD_VERSION}};

static _Noreturn void run(const Shim *shim)
{
    if (only_asks_for_help(shim->argv[0], shim_args(shim)) || launches_step(shim))
        shim_become_real(shim);
    Role role = shim->command->role;
    if (role == ROLE_MIXED)
        role = may_be_status_call(shim->command, shim_args(shim)) ? ROLE_STATUS : ROLE_CHANGE;
    Policy policy =
        runs_in_hook(shim->argv[0]) ? (Policy){.caching = POLICY_EXEMPT} : policy_find(LOOK_QUICKLY);
    if (policy.caching == POLICY_EXEMPT && role == ROLE_STATUS)
        shim_become_real(shim);
    if (policy.caching == POLICY_EXEMPT)
        shim_become_real_unmarked(shim);
    if (role == ROLE_STATUS)
        answer_status_call(shim, policy.caching);
    if (role == ROLE_CHANGE)
        relay_change(shim);
    if (policy.paces_submits)
        turn_take(shim, PASS_SUBMIT);
    if (role == ROLE_INTERACTIVE)
        relay_interactive(shim);
    relay_submit(shim);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_NOT_FOUND;
    char *slash = strrchr(argv[0], '/');
    if (slash)
        argv[0] = slash + 1;
    Shim shim = {.command = shimmed_command(NULL, argv[0]), .argv = argv, .arg_count = (size_t)argc - 1};
    if (!shim.command) {
        fprintf(stderr, "qshield: cannot stand in for %s: it is not a scheduler command that qshield knows\n",
                argv[0]);
        return EXIT_NOT_FOUND;
    }
    if (!real_program_behind_shim(argv[0], &shim.real)) {
        fprintf(stderr, "qshield: cannot run %s: the real command was not found on PATH after the shim\n",
                argv[0]);
        return EXIT_NOT_FOUND;
    }
    run(&shim);
}
