/* Whether two outputs of a call are the same but for what ticks. */
#ifndef QSHIELD_CACHE_COMPARE_H
#define QSHIELD_CACHE_COMPARE_H

#include "proxy/cache/model/request.h"

/* Numbers may differ, but not those of the call's jobs. If lines do, `difference` gets both, printable. */
bool outputs_agree(const Request *request, Bytes real, Bytes other, Buffer *difference);
/* Whether they have the same letters, as two outputs do that differ only in figures and padding. */
bool outputs_show_same_state(const Request *request, Bytes one, Bytes other);

#endif
