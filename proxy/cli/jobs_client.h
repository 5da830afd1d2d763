/* How `qshield jobs`, `logs`, `wait` and `dashboard` put their questions to the proxy. */
#ifndef QSHIELD_CLI_JOBS_CLIENT_H
#define QSHIELD_CLI_JOBS_CLIENT_H

#include "common/words.h"
#include "shims/client.h"

enum { EXIT_TROUBLE = 2 };

/* Posts the operands and our environment. Release `response->raw` in every case. */
Contact post_to_proxy(const char *target, const Words *operands, Starting starting, HttpResponse *response);
/* The same, and asks again if a proxy is stopped or upgraded meanwhile. */
Contact ask_any_proxy(const char *target, const Words *operands, HttpResponse *response);
/* Whether the proxy did what was asked. If not, prints why, after "qshield SUBCOMMAND: ". */
bool check_reply(const char *subcommand, Contact contact, const HttpResponse *response);
/* Adds UTF-8 with what a terminal would obey spelled out. Returns how many columns that takes. */
size_t add_for_terminal(Buffer *text, Bytes utf8);

#endif
