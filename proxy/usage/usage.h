/* What admins see of a user: totals for `qshield report`, and lines in syslog. Use from one thread. */
#ifndef QSHIELD_USAGE_USAGE_H
#define QSHIELD_USAGE_USAGE_H

#include "proxy/settings/settings.h"
#include "proxy/usage/usage_record.h"

typedef struct Usage Usage;

/*
 * All of a user's processes on a host add to one file, wherever QSHIELD_DIR points; `runtime_directory`,
 * which may be NULL, is used only when that file's directory is unsafe. Never fails.
 */
Usage *usage_open(const char *runtime_directory);
/* The same with the file's directory and syslog's socket given, for tests. */
Usage *usage_open_at(const char *directory, const char *syslog_socket);

/* Once for every call, bypassed or not. Either name may be NULL. */
void usage_note_call(Usage *usage, const char *command, const char *calling_program, Duration waited);
void usage_note_real_commands(Usage *usage, const char *command, const char *calling_program, unsigned count);
/* A call had to wait for the budget. Its time is counted by usage_note_call. */
void usage_note_throttled(Usage *usage, const char *command, Duration waited);
void usage_note_bypass(Usage *usage, const char *command, bool allowed);
/* Beside usage_note_call: tells syslog if the call met a broken site file. */
void usage_note_site_faults(Usage *usage, const char *command, const Settings *settings);
void usage_note_shared_budget_down(Usage *usage);
/* The budget notes these itself. In a trial, `limit` would have delayed a command, or saved it. */
void usage_note_would_throttle(Usage *usage, const char *limit, Duration wait);
void usage_note_would_skip(Usage *usage);
void usage_note_submit(Usage *usage);

/*
 * Visits each calling program of this user on this host, most real commands first. The counts outlast a
 * restart, and include what is not saved yet. It reads one small file, and never blocks.
 */
void usage_each_program(Usage *usage, void (*visit)(void *context, const ProgramUsage *program),
                        void *context);

/* For an owner that has no timer for usage_tick(). Never blocks, and costs nothing if all is saved. */
void usage_save(Usage *usage);
/* Saves and logs what is due, and never blocks. Returns when to call it next, or MOMENT_NEVER_DUE. */
Moment usage_tick(Usage *usage);
void usage_close(Usage *usage);

#endif
