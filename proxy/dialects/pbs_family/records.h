/* Reads the layouts that the qstat of OpenPBS, PBS Professional and Torque have in common, job by job. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_RECORDS_H
#define QSHIELD_DIALECTS_PBS_FAMILY_RECORDS_H

#include "proxy/dialects/dialect.h"
#include "proxy/dialects/pbs_family/ids.h"

typedef struct {
    PbsId id;
    Bytes owner;
    char state; /* 0 if the layout does not say */
    Bytes bytes;
    JobKeys imitated; /* the jobs whose first line a value of this job imitates */
} Record;

typedef struct RecordSink RecordSink;
struct RecordSink {
    void (*record)(RecordSink *sink, const Record *record);
    Buffer *header; /* gets what comes before the records, unless it is NULL */
    Buffer *notice; /* gets a wrapper's text ahead of qstat's; if it is NULL, such text is not understood */
    size_t count;   /* of the records so far */
};

/* False if stdout is not in this layout, or ends within a record. No output at all is in every layout. */
typedef bool RecordReader(Reader *reader, RecordSink *sink);

RecordReader read_short_table;  /* qstat */
RecordReader read_long_table;   /* qstat -a, with the lines that -n and -s add */
RecordReader read_full_records; /* qstat -f */
RecordReader read_id_lines;     /* qselect */

/* Counts from 0; empty if the first line of `row` has fewer words. */
Bytes row_word(Bytes row, size_t index);
/* The first line of a value in a record of qstat -f. */
Bytes full_value(Bytes record, const char *name);

/* What lies between the first `opening` and the next `closing`; empty if either is missing. */
Bytes text_between(Bytes text, const char *opening, const char *closing);
/* Gives the sink a record, whose `owner` may end in `@host`. False if `id` is not one. */
bool emit_record(RecordSink *sink, Bytes id, Bytes owner, Bytes state, Record record);
/* False if the sink takes no notice, or none this long. */
bool take_notice(RecordSink *sink, Bytes text);
/* Whether `state` is one of the letters in `states`. */
bool state_is(char state, const char *states);

#endif
