/* `qshield site`, and what other subcommands say of the site service. */
#ifndef QSHIELD_CLI_SITE_H
#define QSHIELD_CLI_SITE_H

#include "proxy/cli/findings.h"

int site_main(int argc, char **argv);

/* Both print nothing at a site that has no service. */
void print_service_status(void);
void examine_service(Findings *findings);

#endif
