/*
 * Which calls the site service may run once for many users, and how to tell whose each row is. The arguments
 * come from any user of the host, so a call is shared only if every word of it is on a list here.
 */
#ifndef QSHIELD_DIALECTS_SHARING_H
#define QSHIELD_DIALECTS_SHARING_H

#include "proxy/dialects/dialect.h"

/* What the scheduler hides from ordinary users. {0} hides nothing. */
typedef struct {
    bool private_jobs;
    bool private_nodes;
    bool has_queues;       /* `open_queues` is known, and any other queue counts as restricted */
    bool hides_some_queue; /* there is such a queue */
    Words open_queues;
} Visibility;

typedef enum { ROWS_NONE, ROWS_OF_ONE_USER, ROWS_OF_EVERYBODY } Rows;
typedef enum { EMPTY_IS_HEADER, EMPTY_IS_NOTHING, EMPTY_IS_UNKNOWN } EmptyListing;

/* One call, as a command that serves everybody and the part of its output that this caller asked for. */
typedef struct {
    Command command;
    Rows rows;
    const char *user;     /* for ROWS_OF_ONE_USER; inside the invocation */
    size_t longest_owner; /* longer names are cut short in the rows; 0 if none is */
    bool shows_all_queues;
    bool omits_header;
    EmptyListing empty;
} SharedCall;

typedef struct RowSink RowSink;
struct RowSink {
    void (*header)(RowSink *sink, Bytes text);
    /* `queues` is separated by commas, and empty where the scheduler hides none. */
    void (*row)(RowSink *sink, Bytes owner, Bytes queues, Bytes text);
};

typedef struct {
    const char *dialect;
    /* Optional. The commands that tell the visibility, from step 0 until it returns false. */
    bool (*visibility_command)(unsigned step, Command *command);
    bool (*read_visibility)(unsigned step, Reader *reader, Visibility *visibility);
    /* Fills a zeroed `call`, whose command the caller releases also when this gives false. */
    bool (*plan)(const Invocation *invocation, const Visibility *visibility, SharedCall *call);
    /* Cuts the output of a planned command that lists jobs. False unless all of it is understood. */
    bool (*cut)(const Command *command, Reader *reader, RowSink *sink);
} Sharing;

#endif
