/* How a connection to the store fares. A failure sticks until its transaction ends. */
#ifndef QSHIELD_STORE_HEALTH_H
#define QSHIELD_STORE_HEALTH_H

typedef struct Store Store;

typedef enum {
    STORE_OK,
    STORE_FAILED,  /* a full disk, say: what is stored is still good */
    STORE_DAMAGED, /* set it aside */
} StoreHealth;

/* For damage that SQLite cannot see, such as a record that fails its hash. */
void store_fail(Store *store, StoreHealth health, const char *cause);
/* The cause of the latest failure. */
const char *store_problem(const Store *store);

#endif
