/* Those who connect to the service, and the limits that keep each from starving the others. */
#ifndef QSHIELD_SERVICE_ACCOUNTS_H
#define QSHIELD_SERVICE_ACCOUNTS_H

#include "common/clock.h"
#include "common/table.h"

#include <stdbool.h>
#include <sys/types.h>

enum {
    ACCOUNT_CONNECTIONS = 16,
    ACCOUNT_REQUESTS_A_SECOND = 20,
    ACCOUNT_QUERIES_A_MINUTE = 30,
    ACCOUNT_FORMATS = 8,
};

typedef struct {
    uid_t uid;
    char *name;
    Moment named; /* when passwd was read */
    unsigned connections;
    Moment requests_paid; /* these two are ahead of now by what is owed */
    Moment queries_paid;
    size_t unsent_bytes;
    bool runs_query;
    bool claims_floor;
    Moment floor_used; /* when its shared budget last let a command through on that ground */

    uint64_t calls; /* by the word of its proxies */
    uint64_t requests;
    uint64_t refusals;
    uint64_t queries;
} Account;

/* {0} is valid. */
typedef struct {
    Account **items;
    size_t count;
    size_t capacity;
    NumberTable by_uid;
    NumberTable unknown; /* uids that passwd did not know */
    Moment unknown_since;
    size_t unsent_bytes;
} Accounts;

/* NULL for a uid that passwd does not know, as a user may own thousands of those. It lasts for good. */
Account *account_of(Accounts *accounts, uid_t uid);

bool account_connects(Account *account);
void account_disconnects(Account *account);
bool account_may_ask(Account *account, Moment now);
/* Whether the account may have a query run now. If so, it has paid. */
bool account_may_query(Account *account, Moment now);
/* Whether a reply of this size may be kept until it is sent. A large one counts as many requests. */
bool account_holds_reply(Accounts *accounts, Account *account, size_t size);
void account_drops_reply(Accounts *accounts, Account *account, size_t size);
void accounts_release(Accounts *accounts);

#endif
