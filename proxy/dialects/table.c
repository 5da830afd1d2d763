#include "common/commands.h"
#include "proxy/dialects/dialect.h"
#include "proxy/dialects/lsf/lsf.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/sge/sge.h"
#include "proxy/dialects/slurm/slurm.h"
#include "proxy/dialects/torque/torque.h"

#include <string.h>

const Dialect *const DIALECTS[] = {
    &SGE_DIALECT, &LSF_DIALECT, &SLURM_DIALECT, &PBS_DIALECT, &TORQUE_DIALECT, NULL,
};

const Dialect *dialect_named(const char *name)
{
    for (size_t i = 0; DIALECTS[i]; i++)
        if (strcmp(DIALECTS[i]->name, name) == 0)
            return DIALECTS[i];
    return NULL;
}

static const ShimmedCommand *generic_command(const Dialect *dialect, const Invocation *invocation)
{
    const ShimmedCommand *command = shimmed_command(dialect->name, invocation->command);
    return command && command->is_generic ? command : NULL;
}

static void classify_generic(const ShimmedCommand *command, const Invocation *invocation, Call *call)
{
    if (only_asks_for_help(command->name, invocation->args)) {
        call->kind = CALL_FREE;
    } else if (command->role == ROLE_STATUS ||
               (command->role == ROLE_MIXED && may_be_status_call(command, invocation->args))) {
        call->kind = CALL_WHOLE;
        call->listing = command->shows == SHOWS_JOBS ? LISTS_UNREAD_JOBS : LISTS_NO_JOBS;
        call->accounting = command->shows == SHOWS_ACCOUNTING;
    } else {
        call->kind = CALL_CHANGE;
    }
}

void dialect_classify(const Dialect *dialect, const Invocation *invocation, Call *call)
{
    const ShimmedCommand *generic = generic_command(dialect, invocation);
    if (generic)
        classify_generic(generic, invocation, call);
    else
        dialect->classify(invocation, call);
}

/* Some of these commands exit with 0 after an error, and stderr may have been joined to stdout. */
static Verdict judge_generic(const char *command, Reader *reader)
{
    bool has_error = false;
    bool is_unreached = false;
    for (Bytes line; reader_line(reader, &line);) {
        has_error |= bytes_has(line, "error: ");
        is_unreached |= shows_trait(line, TRAIT_UNREACHED, command);
    }
    Ending ending = reader_finish(reader);
    /* A node's comment on stdout may quote an outage, so there it proves none by itself. */
    if (ending.status < 0 || (ending.status && is_unreached) ||
        shows_trait(ending.errors, TRAIT_UNREACHED, command))
        return VERDICT_FAILED;
    return ending.status || ending.errors.size || has_error || is_unreached ? VERDICT_DOUBTFUL : VERDICT_DATA;
}

Verdict dialect_judge(const Dialect *dialect, const Invocation *invocation, const Call *call, Reader *reader,
                      Judging *judging)
{
    return generic_command(dialect, invocation) ? judge_generic(invocation->command, reader)
                                                : dialect->judge(invocation, call, reader, judging);
}
