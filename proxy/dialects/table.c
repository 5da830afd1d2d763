#include "proxy/dialects/dialect.h"
#include "proxy/dialects/lsf/lsf.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/sge/sge.h"
#include "proxy/dialects/slurm/slurm.h"
#include "proxy/dialects/torque/torque.h"

#include <string.h>

const Dialect *const DIALECTS[] = {
    &SGE_DIALECT, &LSF_DIALECT, &SLURM_DIALECT, &PBS_DIALECT, &TORQUE_DIALECT, NULL,
};

const Dialect *dialect_named(const char *name)
{
    for (size_t i = 0; DIALECTS[i]; i++)
        if (strcmp(DIALECTS[i]->name, name) == 0)
            return DIALECTS[i];
    return NULL;
}

void dialect_classify(const Dialect *dialect, const Invocation *invocation, Call *call)
{
    dialect->classify(invocation, call);
}

Verdict dialect_judge(const Dialect *dialect, const Invocation *invocation, const Call *call, Reader *reader,
                      Judging *judging)
{
    return dialect->judge(invocation, call, reader, judging);
}
