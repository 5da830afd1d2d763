/* `qshield refresh` and `qshield stop`. */
#ifndef QSHIELD_CLI_CONTROL_H
#define QSHIELD_CLI_CONTROL_H

#include "shims/client.h"

int refresh_main(int argc, char **argv);
int stop_main(int argc, char **argv);

/* A request without a body. Release `response->raw` in every case. */
Contact request_of_proxy(const char *method, const char *target, Starting starting, HttpResponse *response);

#endif
