/*
 * Torque. Each id is a request of its own, so a view is cut from a listing. The server can select by user
 * only for the -a tables; for every other layout it sends all jobs, and -u is applied by qstat.
 */
#ifndef QSHIELD_DIALECTS_TORQUE_H
#define QSHIELD_DIALECTS_TORQUE_H

#include "proxy/dialects/pbs_family/judge.h"

extern const Dialect TORQUE_DIALECT;

/* Call.options holds one. */
typedef enum {
    TORQUE_UNREAD,
    TORQUE_SHORT_TABLE,
    TORQUE_LONG_TABLE,
    TORQUE_FULL,
    TORQUE_UNWRAPPED, /* -f -1 */
    TORQUE_XML,
    TORQUE_ID_LINES,
} TorqueLayout;

/* Variables that make qstat hide jobs. NULL-terminated. */
extern const char *const TORQUE_FILTER_VARIABLES[];
void torque_classify(const Invocation *invocation, Call *call);

/* torque.c */
extern const Wording TORQUE_WORDING;
/* NULL for TORQUE_UNREAD. */
RecordReader *torque_record_reader(const Call *call);

/* xml.c */
RecordReader torque_read_xml;
/* The text of the first such element, still escaped. */
Bytes torque_element(Bytes job, const char *name);
void torque_unescape(Bytes text, Buffer *plain);

/* slices.c */
BulkBuilder torque_bulk_command;
Verdict torque_cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting);
Assembly torque_assemble(const Invocation *invocation, const Call *call, Selection *selection,
                         Answer *answer);

/* job_list.c */
void torque_job_list_command(const Invocation *invocation, unsigned variant, Command *command);
Verdict torque_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
BulkBuilder torque_xml_command;
Verdict torque_read_details(const Invocation *invocation, Reader *reader, JobSink *sink);
Verdict torque_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink);

#endif
