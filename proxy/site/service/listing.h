/* The output of one shared command, and the rules for who gets which of its rows. */
#ifndef QSHIELD_SERVICE_LISTING_H
#define QSHIELD_SERVICE_LISTING_H

#include "proxy/dialects/sharing.h"

typedef struct {
    uint64_t owner; /* a hash of the name */
    uint32_t end;   /* in `text`, where the next row begins */
    bool is_restricted;
} ListedRow;

/* {0} is valid. */
typedef struct {
    Buffer text;
    size_t header_size; /* all of the text, if it lists no jobs */
    ListedRow *rows;
    size_t count;
    size_t capacity;
    /* Without this, the scheduler may be hiding other users' jobs from the service. */
    bool shows_other_accounts;
} SharedListing;

/* What a listing is read with. */
typedef struct {
    const Sharing *sharing;
    const Command *command;
    bool lists_jobs;
    const Visibility *visibility;
    const char *account; /* the service's own */
} ListingSource;

/* False unless the command succeeded in silence, and its output is understood and within the limit. */
bool listing_read(SharedListing *listing, const ListingSource *source, Reader *reader);
size_t listing_bytes(const SharedListing *listing);
void listing_release(SharedListing *listing);

/* Who asks, and what the site and the scheduler let that user see. */
typedef struct {
    const char *user;
    bool public_jobs;
    const Visibility *visibility;
} Viewer;

/* Narrows the call to what the viewer's own command would list. Returns NULL, or why it is not shared. */
const char *listing_permit(const Viewer *viewer, SharedCall *call);
/*
 * Adds the viewer's answer to a permitted call. Answers of one `kind` are alike in what a proxy's check can
 * tell. Returns NULL, or why these rows cannot give the answer.
 */
const char *listing_select(const SharedListing *listing, const Viewer *viewer, const SharedCall *call,
                           Buffer *answer, uint64_t *kind);

#endif
