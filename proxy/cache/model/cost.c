#include "proxy/cache/model/cost.h"

enum {
    UNKNOWN_SIZE = 10000, /* what a size counts as until it is known */
    BETS_PER_ID = 8,
};

static Size size_loaded(Tariff tariff, size_t ids, const Sizes *sizes)
{
    if (tariff.loads == SCOPE_IDS)
        return (Size){ids, ids};
    Size size = tariff.loads == SCOPE_USER ? sizes->own : sizes->cluster;
    return (Size){larger(size.expected, smaller(ids, size.at_most)), size.at_most};
}

static Cost price_of(Tariff tariff, size_t jobs)
{
    return (Cost)(tariff.fixed + tariff.per_job * jobs);
}

Cost cost_of(Tariff tariff, size_t ids, const Sizes *sizes)
{
    return price_of(tariff, size_loaded(tariff, ids, sizes).expected);
}

Cost cost_saved_by(Cost own_cost)
{
    return own_cost * 7 / 4;
}

Cost cost_among(Cost cost, size_t calls)
{
    return calls >= MANY_CALLS ? 3 * cost : cost;
}

/* Estimates are rough, and the caller's own command needs neither cutting nor a self-check. */
bool is_clearly_cheaper(Cost price, Cost alternative)
{
    return price + price / 2 <= alternative;
}

/* Where nothing bounds the user's jobs, only the query itself can tell how many there are. */
static bool is_probably_small(const Offer *offer, Size size, bool looks_large)
{
    bool is_guess = offer->tariff.loads == SCOPE_USER &&
                    (offer->jobs_are_known || (size.at_most == COUNT_UNKNOWN && !looks_large));
    return offer->tariff.loads != SCOPE_IDS && (is_guess ? size.expected : size.at_most) <= SMALL_SIZE;
}

Decision cost_decide(const Offer *offer, const Sizes *sizes, Cost savings)
{
    Size size = size_loaded(offer->tariff, offer->ids, sizes);
    bool pays_off = is_clearly_cheaper(price_of(offer->tariff, size.expected), offer->replaces);
    /* A bound on everybody's jobs says little of one user's. */
    bool is_bound_close = offer->tariff.loads == SCOPE_CLUSTER && size.at_most != COUNT_UNKNOWN;
    size_t feared =
        is_bound_close ? size.at_most : smaller(size.at_most, larger(size.expected, UNKNOWN_SIZE));
    if (pays_off && price_of(offer->tariff, feared) <= savings)
        return DECIDE_BUY;
    if (size.at_most == COUNT_UNKNOWN && !sizes->were_counted)
        return pays_off ? DECIDE_COUNT : DECIDE_RENT;
    bool starts_cold = offer->may_cold_start && offer->calls >= MANY_CALLS &&
                       is_probably_small(offer, size, sizes->look_large);
    return starts_cold ? DECIDE_COLD_START : DECIDE_RENT;
}

size_t cost_allows_bets(Tariff tariff, size_t ids_asked, Cost savings)
{
    if (tariff.loads != SCOPE_IDS)
        return SIZE_MAX;
    size_t affordable = savings > 0 ? (size_t)savings / larger(tariff.per_job, 1) : 0;
    return smaller(BETS_PER_ID * ids_asked, affordable);
}

Cost tally_share(Tally *tally, Share *share, Cost cost, Duration period, Moment now)
{
    if (now - tally->began >= period)
        *tally = (Tally){now, 0, now - tally->began < 2 * period ? tally->current : 0};
    tally->current += cost - (share->period == tally->began ? share->cost : 0);
    *share = (Share){tally->began, cost};
    return later_of(tally->current, tally->previous);
}
