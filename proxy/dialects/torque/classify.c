#include "proxy/dialects/pbs_family/flags.h"
#include "proxy/dialects/torque/torque.h"

#include <string.h>

/* Without -W, whose value is more options, and -E, whose value goes to the server as it is. */
#define QSTAT_LETTERS "acCefiln1pqrstu:xGMQRB"
#define QSELECT_LETTERS "a:A:ec:h:l:N:p:q:r:s:u:"
#define LONG_TABLE_LETTERS "ainrsGM"

const char *const TORQUE_FILTER_VARIABLES[] = {"PBS_QSTAT_EXECONLY", "PBS_QSTAT_NO_COMPLETE", NULL};

static bool has_filter_variable(const Invocation *invocation)
{
    for (const char *const *name = TORQUE_FILTER_VARIABLES; *name; name++)
        if (environment_get(invocation->environment, *name))
            return true;
    return false;
}

static bool is_usage_error(const Flags *flags)
{
    const char *last_full = strrchr(flags->letters, 'f');
    const char *first_other = strpbrk(flags->letters, LONG_TABLE_LETTERS "qR1");
    return (last_full && first_other && first_other < last_full) || count_flags(flags, "airq") > 1 ||
           count_flags(flags, "GM") > 1 || (has_any_flag(flags, "1") && !has_any_flag(flags, "fn")) ||
           has_any_flag(flags, "p");
}

static TorqueLayout layout_of(const Flags *flags)
{
    if (has_any_flag(flags, "R"))
        return TORQUE_UNREAD;
    if (has_any_flag(flags, LONG_TABLE_LETTERS) || (has_any_flag(flags, "u") && !has_any_flag(flags, "f")))
        return has_any_flag(flags, "1") && !has_any_flag(flags, "n") ? TORQUE_UNREAD : TORQUE_LONG_TABLE;
    if (has_any_flag(flags, "x"))
        return TORQUE_XML;
    if (!has_any_flag(flags, "f"))
        return TORQUE_SHORT_TABLE;
    return has_any_flag(flags, "1") ? TORQUE_UNWRAPPED : TORQUE_FULL;
}

/* Without -t, qstat answers `17[]` with a listing of all jobs. */
static bool names_an_array(const Call *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (job_is_array(call->operands[i].key))
            return true;
    return false;
}

static bool make_view(const Flags *flags, Call *call)
{
    bool is_long_table = call->options == TORQUE_LONG_TABLE;
    if (names_an_array(call) || !has_only_flags(flags, is_long_table ? LONG_TABLE_LETTERS "ut1" : "fxt1"))
        return false;
    if (is_long_table)
        words_add(&call->view, "-a");
    add_flags(flags, call->options == TORQUE_XML ? "x" : "fnsGM1", &call->view);
    call->scope = is_long_table ? SCOPE_USER : SCOPE_CLUSTER;
    call->keyed_by_task = true;
    call->tabular = is_long_table || call->options == TORQUE_SHORT_TABLE;
    return true;
}

static CallKind classify_job_status(const Invocation *invocation, const Flags *flags, Call *call)
{
    bool is_filtered = has_filter_variable(invocation);
    call->options = layout_of(flags);
    if (flags->naming == NAMES_NOTHING || flags->naming == NAMES_DESTINATIONS) {
        call->listing = is_filtered ? LISTS_SOME_JOBS : listing_of(invocation, flags, "ire");
        if (call->options == TORQUE_UNREAD)
            call->listing = LISTS_UNREAD_JOBS;
        return CALL_WHOLE;
    }
    if (flags->naming & (NAMES_DESTINATIONS | NAMES_UNREAD))
        return CALL_PASS;
    return flags->naming == NAMES_JOBS && !is_filtered && make_view(flags, call) ? CALL_SLICED : CALL_WHOLE;
}

static CallKind classify_qstat(const Invocation *invocation, Call *call)
{
    Flags flags = {0};
    if (!read_flags(invocation, QSTAT_LETTERS, &flags, call) || is_usage_error(&flags))
        return CALL_PASS;
    if (!has_any_flag(&flags, "qQB"))
        return classify_job_status(invocation, &flags, call);
    call->operand_count = 0;
    call->listing = LISTS_NO_JOBS;
    return CALL_WHOLE;
}

static CallKind classify_qselect(const Invocation *invocation, Call *call)
{
    Flags flags = {0};
    if (!read_flags(invocation, QSELECT_LETTERS, &flags, call) || flags.naming != NAMES_NOTHING)
        return CALL_PASS;
    call->options = TORQUE_ID_LINES;
    call->listing = LISTS_SOME_JOBS; /* completed jobs are among them, and look no different */
    return CALL_WHOLE;
}

void torque_classify(const Invocation *invocation, Call *call)
{
    bool is_qstat = strcmp(invocation->command, "qstat") == 0;
    if (is_qstat && invocation->arg_count == 1 &&
        list_has((const char *const[]){"--version", "--about", NULL}, invocation->args[0]))
        call->kind = CALL_FREE;
    else if (is_qstat)
        call->kind = classify_qstat(invocation, call);
    else if (strcmp(invocation->command, "qselect") == 0)
        call->kind = classify_qselect(invocation, call);
}
