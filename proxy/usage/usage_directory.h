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

/* Opens a file there, or in another private directory, and makes it whatever the umask. Or returns -1. */
int private_file_open(int directory, const char *name);
/* Writes at the file's start. Under too low a `ulimit -f` it fails, where a write would kill the process. */
bool write_record(int fd, const void *record, size_t size);

#endif
