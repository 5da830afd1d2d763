#ifndef QSHIELD_BENCH_REPORT_H
#define QSHIELD_BENCH_REPORT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { AT_MOST, AT_LEAST } Bound;

/* What each line starts with, where measures run together. */
#define PREFIX_VARIABLE "BENCH_PREFIX"

void report_machine(void);
void report(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Returns whether it is met. */
bool report_target(const char *label, double value, Bound bound, double target);
/* The session's last real commands, to explain a miss. */
void report_real_commands(void);
/* Whether the measures are to take their short form. */
bool is_short(void);
/* A number of jobs, or in the short form a twentieth of it. */
size_t scaled(size_t jobs);

/* Ends the measure unless `holds`: a figure counts only if the answers were right. */
void require(bool holds, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* After this, Ctrl-C ends the program at the next require(), so that it cleans up. */
void catch_interrupts(void);
void leave_if_interrupted(void);

#endif
