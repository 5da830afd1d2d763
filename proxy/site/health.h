/* Whether the site's limits are in force on this host. They fail without failing a call, so admins must look.
 */
#ifndef QSHIELD_SITE_HEALTH_H
#define QSHIELD_SITE_HEALTH_H

#include "common/buffer.h"
#include "common/words.h"

typedef struct {
    bool site_file_is_good; /* or absent */
    bool enforces;          /* false in a trial, and while the cache is off */
    bool is_on_trial;
    bool has_shared_budget;
    bool shared_budget_answers;
    Words problems;
} Health;

/* May block for a second or so on the shared budget's server. The caller releases `problems`. */
Health health_examine(void);
void health_as_prometheus(const Health *health, Buffer *text);

#endif
