#ifndef QSHIELD_TESTS_SGE_FIXTURE_H
#define QSHIELD_TESTS_SGE_FIXTURE_H

#include "common/memory.h"
#include "proxy/dialects/sge/sge.h"
#include "tests/support/expect.h"
#include "tests/support/replay.h"

#define SON_VERSION "SGE 8.1.9"
#define UNIVA_VERSION "UGE 8.6.1"
#define OCS_VERSION "OCS 9.0.9 (101025-1200)"

#define SGE_CALL_OF(version, ...) classify_argv(&SGE_DIALECT, version, ARGV(__VA_ARGS__), NULL)
#define SGE_CALL(...) SGE_CALL_OF(SON_VERSION, __VA_ARGS__)

static inline Output recorded_output(const Recording *recording, const char *const *argv)
{
    const Recorded *recorded = recording_find(recording, "user1", argv);
    cr_assert(recorded, "not recorded: %s %s", argv[0], argv[1] ? argv[1] : "");
    return recorded->output;
}

static inline const JobInfo *job_with_id(const Collected *jobs, const char *id)
{
    cr_assert_eq(jobs->verdict, VERDICT_DATA);
    const JobInfo *job = collected_job(jobs, SGE_DIALECT.parse_id(bytes_of(id)));
    cr_assert(job, "no job %s", id);
    expect_bytes(job->id, id);
    return job;
}

#endif
