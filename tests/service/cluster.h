/*
 * A site for one test or benchmark, in namespaces of its own: /etc, /run/qshield, the accounts qshield and
 * user1 to userN, a scheduler, and login hosts. Set-up that fails exits. Only root can make one.
 */
#ifndef QSHIELD_TESTS_SERVICE_CLUSTER_H
#define QSHIELD_TESTS_SERVICE_CLUSTER_H

#include "proxy/cache/run/site_wire.h"
#include "tests/support/process.h"

#define CLUSTER_ROOT "/mnt"
#define SERVICE_SECTION "[service]\nuser = qshield\n"
#define REDIS_PORT "6400"
enum { MOST_HOSTS = 3, SERVICE_UID = 64000 /* userN has this plus N */ };

/* The scheduler is the stand-in if `lab` is NULL; else that script starts it. False unless we are root. */
bool cluster_begin(const char *dialect, const char *lab, unsigned users);
/* Ends every process that it started. */
void cluster_end(void);
/* Runs a script as root, with the real commands; $1 is the lab's script. */
void cluster_do(const char *script);
void set_site_file(const char *text);
void set_secret(const char *name, const char *text);

/* Host 0 is there from the start. The others have their own network, /run and /dev/shm. Returns its number.
 */
unsigned host_add(void);

typedef struct {
    unsigned host;
    unsigned user;
    bool is_direct; /* without the shims */
} Place;

/* `argv` may start with NAME=VALUE. These are safe on any thread. */
Process start_at(Place place, const char *const *argv);
Ran run_at(Place place, const char *const *argv);
bool prints_at(Place place, const char *const *argv, const char *text);
/* Submits a held job round the shims, as DRMAA would. `options` go before the script. Returns its number. */
uint64_t submit_held(unsigned user, const char *name, const char *const *options);

/* Does not wait. */
Process service_launch(unsigned host, const char *account);
/* Waits until it answers. */
void service_start(unsigned host);
pid_t service_pid(unsigned host);
/* Waits for its end, and returns its exit status. */
int service_end(unsigned host, int signal);

void redis_start(void);
void redis_signal(int signal);
void redis_end(void);

/* Status commands that an account such as "user1" has really run; `host` may be ANY_HOST. */
#define ANY_HOST MOST_HOSTS
size_t commands_run_by(const char *account, unsigned host, const char *part);

/* Talks to host 0's socket as a user's own program could. */
int connect_as(unsigned user);
bool post_as(unsigned user, const char *path, Bytes body, Buffer *reply);
/* Fills in the dialect and the identity. The reply's content lasts until the thread's next call. */
SiteReply states_of(unsigned user);
SiteReply answer_for(unsigned user, const char *const *argv);
SiteReply answer_since(Moment oldest, unsigned user, const char *const *argv);

#endif
