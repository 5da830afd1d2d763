/* Steps that several dialects share. */
#ifndef QSHIELD_DIALECTS_COMMON_H
#define QSHIELD_DIALECTS_COMMON_H

#include "proxy/dialects/dialect.h"

/* Takes a job number in its one canonical spelling: no sign, no leading zero, small enough for a key. */
bool take_job_number(Bytes *rest, uint64_t *number);
/* Whether `bytes` holds one of the NULL-terminated `phrases`. */
bool has_any(Bytes bytes, const char *const *phrases);
/* Adds each of the NULL-terminated `list`. */
void add_all_words(Words *words, const char *const *list);

/*
 * Sets `value` as the scheduler's commands would read it: from the variable `name`, else from the last
 * `name=value` line of the file at `path`. Leaves it alone if neither has it.
 */
void read_setting(const Invocation *invocation, const char *path, const char *name, Buffer *value);

/* The signal that ended a job, if its exit status is a shell's 128 + N or PBS's 256 + N; else 0. */
int signal_in_status(int status);

/*
 * Adds one argument with the numbers of the first sorted `keys`, each once, joined by commas. Returns how
 * many keys fitted.
 */
size_t add_number_list(Words *args, const JobKey *keys, size_t key_count);

/* Whether an operand has a piece. Only before the selection is reordered. */
bool selection_has(const Selection *selection, size_t operand);
/* Puts the pieces of an `ordered` call into bulk order, each once. */
void selection_in_bulk_order(Selection *selection);

/* Reads a time in UTC by a strptime format, to seconds since the epoch; 0 if it does not fit. */
int64_t read_utc_time(Bytes text, const char *format);

#endif
