/* Sites wrap qstat in scripts that print a notice first. The proxy's own queries read past it. */
#ifndef QSHIELD_DIALECTS_PBS_FAMILY_NOTICE_H
#define QSHIELD_DIALECTS_PBS_FAMILY_NOTICE_H

#include "proxy/dialects/pbs_family/records.h"

/* Adds to `version` what the probe printed ahead of it on either stream, if anything. */
void describe_notice(Bytes out, Bytes err, Buffer *version);

/* `is_understood` is what the RecordReader returned. */
typedef Verdict QueryJudge(Ending ending, bool is_understood);

/*
 * qstat prints nothing if there are no jobs, so a lone notice may also be a wrapper's excuse for not having
 * run it. It counts as an empty list only if it is the notice that came with the version.
 */
Verdict read_past_notice(const Invocation *invocation, RecordReader *read, QueryJudge *judge, Reader *reader,
                         RecordSink *sink);

#endif
