/* The one place on a host for a user's totals and for what is left of the site's allowance. */
#ifndef QSHIELD_USAGE_USAGE_DIRECTORY_H
#define QSHIELD_USAGE_USAGE_DIRECTORY_H

#include <stdbool.h>
#include <stddef.h>

/* If root has made it, it is used instead of /dev/shm, which systemd's RemoveIPC and a reboot empty. */
#define LASTING_USAGE_PARENT "/var/lib/qshield-usage"
#define USUAL_USAGE_PARENT "/dev/shm"

/* Makes it if it is missing. Returns a descriptor, or -1. */
int usage_directory_open(void);

/* Like runtime_file_write() at the file's start, but safe on any thread. */
bool write_record(int fd, const void *record, size_t size);

#endif
