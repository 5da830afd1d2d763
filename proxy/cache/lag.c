#include "proxy/cache/lag.h"

#include "proxy/cache/ledger.h"

bool lag_settle(Query *query, Duration lag)
{
    Sighting sighting = {query->request->cluster, query->began, query->began};
    JobKeys unseen = {0};
    JobKeys recorded = {0};
    store_unseen_submits(query->store, sighting.cluster, query->began - lag, query->began, &unseen);
    keys_sort(&unseen);
    ledger_find_recent(query->request, &unseen, &recorded);
    for (size_t i = 0; i < recorded.count; i++)
        store_note_existed(query->store, &sighting, recorded.items[i]);
    bool any_left = recorded.count < unseen.count;
    keys_release(&unseen);
    keys_release(&recorded);
    return any_left;
}
