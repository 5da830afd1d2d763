/* What `qshield doctor` finds, and the parts of the product that it examines. */
#ifndef QSHIELD_CLI_FINDINGS_H
#define QSHIELD_CLI_FINDINGS_H

typedef enum { FINE, NOTE, PROBLEM, GRADES } Grade;

typedef struct {
    unsigned counts[GRADES];
} Findings;

/* Prints one. `remedy` may be NULL. */
void findings_add(Findings *findings, Grade grade, const char *remedy, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Each is in doctor_PART.c. */
void examine_installation(Findings *findings);
void examine_settings(Findings *findings);
void examine_directory(Findings *findings);
void examine_proxy(Findings *findings);

#endif
