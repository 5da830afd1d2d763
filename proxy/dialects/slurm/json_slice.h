/* Calls with --json that name jobs. Their view is the bulk command, less the user or the ids. */
#ifndef QSHIELD_DIALECTS_SLURM_JSON_SLICE_H
#define QSHIELD_DIALECTS_SLURM_JSON_SLICE_H

#include "proxy/dialects/slurm/sightings.h"

/* In Call.options, above each command's own. */
enum { SLURM_IN_JSON = 1 << 15 };

/* `schema` is the option's value, or NULL. If the call can be sliced, makes it so and begins its view. */
bool slurm_json_view(const Invocation *invocation, const char *schema, Scope scope, Call *call);

Verdict slurm_json_judge(Reader *reader, Sightings *seen);
size_t slurm_json_bulk(const Invocation *invocation, const Call *call, const JobKey *keys, size_t key_count,
                       Command *command);
/* A piece's tag is its raw id, its id and its state, as in squeue's tables. */
Verdict slurm_json_cut(const Invocation *invocation, const Call *call, Reader *reader, Cutting *cutting);
/* Flags that the scheduler sets and clears as it looks at a waiting job. */
bool slurm_json_line_ticks(const Call *call, Bytes line);
/* Whether a task that is named may be folded into the record of its array. Before any reordering. */
bool slurm_json_lacks_task(const Call *call, const Selection *selection);
/* Prints the pieces as they stand. `args` are the caller's, in the order in which the program reports them.
 */
Assembly slurm_json_print(const Invocation *invocation, const char *const *args, const Selection *selection,
                          Answer *answer);

#endif
