/* Whether two outputs of a call are the same but for what ticks. */
#ifndef QSHIELD_VIEWS_COMPARE_H
#define QSHIELD_VIEWS_COMPARE_H

#include "proxy/cache/request.h"

/* Numbers may differ, but not those of the call's jobs. If lines do, `difference` gets both, printable. */
bool outputs_agree(const Request *request, Bytes real, Bytes other, Buffer *difference);

#endif
