/*
 * Whole answers from the site service. A proxy takes them only after one of the same kind has matched the
 * user's own command, as the service cannot know all that makes a user's output differ.
 */
#ifndef QSHIELD_CACHE_SITE_ANSWERS_H
#define QSHIELD_CACHE_SITE_ANSWERS_H

#include "proxy/cache/fetch/cluster.h"
#include "proxy/cache/run/site_link.h"

enum { KINDS_KEPT = 4 };

typedef struct {
    uint64_t kinds[KINDS_KEPT];
    Moment until[KINDS_KEPT];
    size_t matches;
} SiteTrust;

/* What is known of the service's answers to one call. */
typedef struct {
    Entry entry;
    Moment asked; /* when its latest task began */
    SiteTrust trust;
    bool needs_check; /* the service has an answer of a new kind */
    Moment paused_until;
    Duration pause; /* after the next difference */
} SiteAnswerEntry;

/* Whether it is worth asking; the service has the list of what it shares. */
bool site_may_share(const Request *request);
SiteAnswerEntry *site_answer_entry(const Cluster *cluster, const Request *request, Moment now)
    __attribute__((returns_nonnull));
/* With no `kind`, whether it trusts any. */
bool site_trusts(const SiteTrust *trust, const uint64_t *kind, Moment now);
/*
 * Asks for an answer whose query began after `oldest`, and stores it if it is trusted. With an `own_stamp`,
 * it only compares it with the stored answer of that stamp. It takes no token.
 */
void site_answer_start(Cluster *cluster, SiteAnswerEntry *entry, const Requester *requester, SiteLink *link,
                       Moment oldest, Moment own_stamp);

/* Equal for a caller and the service if their commands print alike. It may block on a file. */
uint64_t site_output_identity(const Dialect *dialect, const Invocation *invocation,
                              uint64_t program_identity);
/* Whether two outputs have the same lines but for digits and padding. One line in a hundred may differ. */
bool listings_match(Bytes first, Bytes second);

#endif
