/* The proxy's log: one bounded file and its predecessor. Safe on any thread; silent until opened. */
#ifndef QSHIELD_COMMON_LOG_H
#define QSHIELD_COMMON_LOG_H

#include "common/buffer.h"

enum { LOG_FILE_BYTES = 512 * 1024, LOG_LINE_BYTES = 1024 };

/* Past LOG_FILE_BYTES the file becomes PATH.1. With `echo`, lines go to stderr too. */
void log_open(const char *path, bool echo);
void log_close(void);
/* One line, whatever the arguments hold. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds `bytes` with everything but printable ASCII written as \xNN. */
void add_printable(Buffer *buffer, Bytes bytes);

#endif
