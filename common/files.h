/* Whole reads and writes. On failure errno says why. */
#ifndef QSHIELD_COMMON_FILES_H
#define QSHIELD_COMMON_FILES_H

#include "common/buffer.h"

/* Also waits on a descriptor that somebody else made non-blocking. */
bool write_all(int fd, Bytes bytes);
/* Appends to `content` up to the end of the input. More than `limit` bytes is EFBIG. */
bool read_all(int fd, size_t limit, Buffer *content);
bool read_file(const char *path, size_t limit, Buffer *content);

#endif
