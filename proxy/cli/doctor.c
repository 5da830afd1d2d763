#include "proxy/cli/doctor.h"

#include "proxy/cli/arguments.h"
#include "proxy/cli/findings.h"
#include "proxy/cli/site.h"

#include <stdlib.h>

static const char HELP[] =
    "usage: qshield doctor\n"
    "\n"
    "Says what was detected, what is wrong and how to mend it. It asks no server of the\n"
    "scheduler, and exits with 1 if it finds a problem.\n";

int doctor_main(int argc, char **argv)
{
    read_only_flag(argc, argv, HELP, NULL);
    Findings findings = {0};
    examine_installation(&findings);
    examine_settings(&findings);
    examine_directory(&findings);
    examine_proxy(&findings);
    examine_service(&findings);
    return findings.counts[PROBLEM] ? EXIT_FAILURE : EXIT_SUCCESS;
}
