#include "common/memory.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/flags.h"

#include <string.h>
#include <strings.h>

/* Without -W, whose value is more options. */
#define QSTAT_LETTERS "ainpqrstwxu:fGHJMQEBT1F:D:"
#define QSELECT_LETTERS "a:A:c:h:HJl:N:p:q:r:s:t:Tu:xP:"
#define LONG_TABLE_LETTERS "ainrsuGHMT1"

/* The narrowest table has room for this much of an id before it cuts it short. */
enum { NARROWEST_ID = 14 };

static bool has_format(const Flags *flags, const char *name)
{
    return flags->values['F'] && strcasecmp(flags->values['F'], name) == 0;
}

static bool is_usage_error(const Flags *flags)
{
    if (has_any_flag(flags, "F") &&
        (!has_any_flag(flags, "f") || has_any_flag(flags, "wq" LONG_TABLE_LETTERS) ||
         !(has_format(flags, "json") || has_format(flags, "dsv"))))
        return true;
    return count_flags(flags, "airqH") > 1 || count_flags(flags, "GM") > 1 ||
           (has_any_flag(flags, "1") && !has_any_flag(flags, "ns")) ||
           strchr(flags->letters, 'F') != strrchr(flags->letters, 'F');
}

static PbsLayout layout_of(const Flags *flags)
{
    if (has_any_flag(flags, "D"))
        return PBS_UNREAD;
    if (has_any_flag(flags, "F"))
        return has_format(flags, "json") ? PBS_JSON : PBS_DSV;
    if (!has_any_flag(flags, "f"))
        return has_any_flag(flags, LONG_TABLE_LETTERS) ? PBS_LONG_TABLE : PBS_SHORT_TABLE;
    if (has_any_flag(flags, "nspT")) /* what these make of -f depends on their order */
        return PBS_UNREAD;
    return has_any_flag(flags, LONG_TABLE_LETTERS) && !has_any_flag(flags, "w") ? PBS_LONG_TABLE : PBS_FULL;
}

/* Filters do not apply to ids, so they only choose the table. Each option resets what earlier ones added. */
static void add_long_table_view(const Flags *flags, Words *view)
{
    for (const char *letter = flags->letters; *letter; letter++) {
        if (strchr("airuH", *letter)) {
            if (!view->count || strcmp(view->items[view->count - 1], "-a") != 0)
                words_add(view, "-a");
        } else if (strchr("nsGM1", *letter)) {
            words_adopt(view, formatted("-%c", *letter));
        }
    }
    add_flags(flags, "tw", view);
}

static bool ids_fit_tables(const Call *call)
{
    for (size_t i = 0; i < call->operand_count; i++)
        if (short_host(call->operands[i].typed).size > NARROWEST_ID)
            return false;
    return true;
}

static bool make_view(const Flags *flags, Call *call)
{
    PbsLayout layout = pbs_layout(call);
    call->tabular = layout == PBS_SHORT_TABLE || layout == PBS_LONG_TABLE;
    if (call->tabular && !ids_fit_tables(call))
        return false;
    if (layout == PBS_LONG_TABLE && !has_any_flag(flags, "fpT"))
        add_long_table_view(flags, &call->view);
    else if (layout != PBS_UNREAD && has_only_flags(flags, "EFJfptwx"))
        add_flags(flags, "fptw", &call->view);
    else
        return false;
    if (layout == PBS_JSON || layout == PBS_DSV) {
        words_add(&call->view, "-F");
        words_add(&call->view, layout == PBS_JSON ? "json" : "dsv");
    }
    call->scope = SCOPE_IDS;
    call->keyed_by_task = true;
    return true;
}

static CallKind classify_job_status(const Invocation *invocation, const Flags *flags, Call *call)
{
    call->options = layout_of(flags) | (has_any_flag(flags, "xH") ? PBS_HISTORY : 0) |
                    (has_any_flag(flags, "E") ? PBS_EXPRESS : 0) |
                    (has_any_flag(flags, "t") ? PBS_SUBJOBS : 0) |
                    (selects_caller(invocation, flags) ? PBS_BY_USER : 0);
    if (flags->naming == NAMES_NOTHING || flags->naming == NAMES_DESTINATIONS) {
        call->listing =
            pbs_layout(call) == PBS_UNREAD ? LISTS_UNREAD_JOBS : listing_of(invocation, flags, "irHJ");
        return CALL_WHOLE;
    }
    if (flags->naming & (NAMES_DESTINATIONS | NAMES_UNREAD))
        return CALL_PASS;
    return flags->naming == NAMES_JOBS && make_view(flags, call) ? CALL_SLICED : CALL_WHOLE;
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
    call->options = PBS_ID_LINES | (selects_caller(invocation, &flags) ? PBS_BY_USER : 0);
    call->listing = listing_of(invocation, &flags, "aAchHJlNpqrstP");
    return CALL_WHOLE;
}

void pbs_classify(const Invocation *invocation, Call *call)
{
    if (invocation->arg_count == 1 && strcmp(invocation->args[0], "--version") == 0)
        call->kind = CALL_FREE;
    else if (strcmp(invocation->command, "qstat") == 0)
        call->kind = classify_qstat(invocation, call);
    else if (strcmp(invocation->command, "qselect") == 0)
        call->kind = classify_qselect(invocation, call);
}
