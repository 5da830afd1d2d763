/* A caller's own `qstat -j` or `qacct -j` is judged by cutting it, and noting which pieces came. */
#include "proxy/dialects/sge/sge.h"

typedef struct {
    Cutting cutting; /* first, so that the callbacks can find the rest */
    const Call *call;
    JobKeys asked; /* empty for a call by name */
    JobKeys live;
    JobKeys ended;
    bool suspicious;
    Lifetime lifetime;
} Witness;

static bool wants(Cutting *cutting, JobKey key)
{
    const Witness *witness = (Witness *)cutting;
    return !witness->asked.count || keys_has(&witness->asked, key);
}

static void piece(Cutting *cutting, const Piece *piece)
{
    Witness *witness = (Witness *)cutting;
    keys_add(piece->ended ? &witness->ended : &witness->live, piece->job);
    if (piece->lifetime > witness->lifetime)
        witness->lifetime = piece->lifetime;
}

static void suspect(Cutting *cutting, JobKey key)
{
    (void)key;
    ((Witness *)cutting)->suspicious = true;
}

/* A repeated key only confirms what was noted, so there is no need to tell. */
static bool has(Cutting *cutting, JobKey key)
{
    (void)cutting, (void)key;
    return false;
}

static Presence presence_of(const Witness *witness, JobKey job)
{
    if (keys_has(&witness->ended, job))
        return SHOWN_ENDED;
    if (keys_has(&witness->live, job))
        return SHOWN_LIVE;
    /* qacct takes one job, so any record is of that one: here, of some of its tasks. */
    return witness->call->accounting && witness->cutting.record_count ? SHOWN_LIVE : SHOWN_ABSENT;
}

static void show_all(const JobKeys *jobs, Presence presence, Judging *judging)
{
    for (size_t i = 0; i < jobs->count; i++)
        judging->shows(judging, jobs->items[i], presence);
}

static void testify(Witness *witness, Judging *judging)
{
    const Call *call = witness->call;
    bool lags = call->accounting && !witness->cutting.record_count;
    judging->lifetime = lags ? KEEP_BRIEFLY : witness->lifetime;
    if (witness->suspicious) {
        /* The real command printed a record, so a lone job is there whatever its text imitates. */
        if (witness->asked.count == 1)
            show_all(&witness->asked, SHOWN_LIVE, judging);
        return;
    }
    keys_sort(&witness->live);
    keys_sort(&witness->ended);
    for (size_t i = 0; i < call->operand_count; i++)
        judging->shows(judging, call->operands[i].job, presence_of(witness, call->operands[i].job));
    if (!call->operand_count) {
        show_all(&witness->live, SHOWN_LIVE, judging);
        show_all(&witness->ended, SHOWN_ENDED, judging);
    }
}

Verdict sge_judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    judging->is_filtered = call->listing >= LISTS_MY_JOBS && sge_defaults_may_hide_jobs(invocation);
    if (!(call->options & SGE_DETAILS) || (call->options & SGE_JSON && !sge_is_silent(reader)))
        return sge_judge_listing(call, reader, judging);

    Witness witness = {.cutting = {.wants = wants, .piece = piece, .suspect = suspect, .has = has},
                       .call = call};
    for (size_t i = 0; i < call->operand_count; i++)
        keys_add(&witness.asked, call->operands[i].key);
    keys_sort(&witness.asked);
    Verdict verdict = call->accounting ? sge_cut_accounting(invocation, reader, &witness.cutting)
                                       : sge_cut_details(invocation, reader, &witness.cutting);
    if (verdict == VERDICT_DATA)
        testify(&witness, judging);
    keys_release(&witness.asked);
    keys_release(&witness.live);
    keys_release(&witness.ended);
    buffer_release(&witness.cutting.header);
    buffer_release(&witness.cutting.footer);
    return verdict;
}
