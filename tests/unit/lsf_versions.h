#ifndef QSHIELD_TESTS_LSF_VERSIONS_H
#define QSHIELD_TESTS_LSF_VERSIONS_H

#include "proxy/dialects/lsf/lsf.h"
#include "tests/support/expect.h"
#include "tests/support/replay.h"

#define VOLCLAVA "volclava project 2.2, Dec 25 2026"
#define IBM "IBM Spectrum LSF 10.1.0.0 build 403338, May 27 2016"

static inline Classified on_volclava(const char *const *argv)
{
    return classify_argv(&LSF_DIALECT, VOLCLAVA, argv, NULL);
}

static inline Classified on_ibm(const char *const *argv)
{
    return classify_argv(&LSF_DIALECT, IBM, argv, NULL);
}

#endif
