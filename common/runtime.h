/* The user's runtime directory: the proxy's socket, its store and the shims' marks. */
#ifndef QSHIELD_COMMON_RUNTIME_H
#define QSHIELD_COMMON_RUNTIME_H

#include "common/bytes.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

#define RUNTIME_PARENT "/tmp"

#define RUNTIME_SOCKET "proxy.sock"
#define RUNTIME_LOCK "proxy.lock"
#define RUNTIME_STORE "cache.db"
#define RUNTIME_MARKS "marks"
#define RUNTIME_BUDGET "budget"
#define RUNTIME_LOG "proxy.log"
#define RUNTIME_ANSWERS "answers"
#define RUNTIME_POLICY "policy-" /* and a hash */
#define RUNTIME_JOB_CALLS "job-calls"
#define RUNTIME_SLOW_SHARE "shared-dir-is-slow"

/* `qshield run` sets it for root, who is not cached without asking. */
#define ROOT_ASKS_VARIABLE "QSHIELD_RUN"

/* Where a proxy that a shim started finds what the shim claimed for it. */
enum { INHERITED_LOCK_FD = 3, INHERITED_SOCKET_FD = 4 };

typedef enum {
    DIRECTORY_PRIVATE,
    DIRECTORY_RELATIVE,
    DIRECTORY_UNAVAILABLE, /* errno says why */
    DIRECTORY_FOREIGN,
    DIRECTORY_EXPOSED, /* ours, but open to others */
} DirectoryCheck;

/* Makes the directory if it is missing. `*fd` is open only for DIRECTORY_PRIVATE. */
DirectoryCheck private_directory_open(const char *path, int *fd);
/*
 * The same for `parent`/qshield-UID, in a folder such as /tmp where anybody can write. If another user has
 * taken that name, it is `parent`/qshield-UID.XXXXXX instead. Sets `path` to the one that it tried.
 */
DirectoryCheck user_directory_open(const char *parent, char path[PATH_MAX], int *fd);
/* Whether another user has taken `parent`/qshield-UID. */
bool user_directory_is_taken(const char *parent);
/* Opens a file in a private directory. One that it has to make gets mode 600, whatever the umask. */
int runtime_file_open(int directory, const char *name, int flags);
/* Past `ulimit -f` it fails, and does not end the process. Not for threads. */
bool runtime_file_write(int fd, Bytes bytes, off_t offset);
/* The cause, in words; call it before errno changes. */
const char *directory_problem(DirectoryCheck check);

typedef struct {
    char path[PATH_MAX];
    int fd;
} Runtime;

/* Whether this is root, with the environment of the user who ran sudo or su. */
bool environment_is_borrowed(void);

/* Fills in the path alone. */
void runtime_locate(Runtime *runtime);
/* Locates it, makes it if it is missing, and checks it. */
DirectoryCheck runtime_open(Runtime *runtime);
void runtime_close(Runtime *runtime);
struct sockaddr_un runtime_socket_address(const Runtime *runtime);

typedef enum { CLAIM_WON, CLAIM_TAKEN, CLAIM_FAILED } Claim;

/* Takes the lock that a proxy holds for life, and listens on its socket. Both are close-on-exec. */
Claim runtime_claim(const Runtime *runtime, int *lock_fd, int *socket_fd);
/* The pid that the latest proxy wrote into the lock file, or 0. */
pid_t runtime_proxy_pid(const Runtime *runtime);

/* The state letter of /proc/PID/stat, or NUL if there is no such process. */
char process_state(pid_t pid);

typedef struct {
    char text[16];
} ProcessName;

/* Empty if there is no such process. */
ProcessName process_name(pid_t pid);

#endif
