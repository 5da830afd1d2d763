/* Writes what a bulk query found, and what that tells of jobs, in one transaction. */
#ifndef QSHIELD_VIEWS_PUBLISH_H
#define QSHIELD_VIEWS_PUBLISH_H

#include "proxy/cache/views/digest.h"

typedef enum {
    PUBLISHED,
    PUBLISH_OUTDATED, /* the view was dropped from the store meanwhile */
    PUBLISH_FAILED,
} Publication;

Publication publish_bulk(Query *query, const Plan *plan, Digest *digest, unsigned variant);
/* Notes the suspects alone, so that the next plan leaves them out. */
Publication publish_suspects(Query *query, const JobKeys *suspects);

#endif
