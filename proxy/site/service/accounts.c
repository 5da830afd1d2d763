#include "proxy/site/service/accounts.h"

#include "common/memory.h"
#include "proxy/cache/run/site_wire.h"

#include <pwd.h>
#include <stdlib.h>

#define NAME_LIFETIME (10 * MINUTE)
#define REQUEST_PRICE (SECOND / ACCOUNT_REQUESTS_A_SECOND)
#define REQUEST_CREDIT (5 * SECOND)
#define QUERY_PRICE (MINUTE / ACCOUNT_QUERIES_A_MINUTE)
#define QUERY_CREDIT (20 * SECOND)
#define BYTES_AS_ONE_REQUEST (256 * KIB)
/* Replies up to this size are bounded well enough by the connections, so no hoarder can shut them out. */
#define SMALL_REPLY_BYTES (128 * KIB)
#define ALL_UNSENT_BYTES (3 * SITE_ANSWER_BYTES)

/* Workers read passwd too. */
static char *look_up_name(uid_t uid)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[16 * KIB];
    return getpwuid_r(uid, &entry, texts, sizeof texts, &found) == 0 && found ? duplicate(found->pw_name)
                                                                              : NULL;
}

/* A lookup may go to a directory server and holds up the event loop, so a miss is not repeated soon. */
static char *name_of(Accounts *accounts, uid_t uid)
{
    if (clock_now() - accounts->unknown_since > MINUTE) {
        numbers_release(&accounts->unknown);
        accounts->unknown = (NumberTable){0};
        accounts->unknown_since = clock_now();
    }
    uint64_t key = (uint64_t)uid + 1;
    char *name = numbers_find(&accounts->unknown, key) ? NULL : look_up_name(uid);
    if (!name)
        numbers_put(&accounts->unknown, key);
    return name;
}

static Account *add_account(Accounts *accounts, uid_t uid, uint64_t key)
{
    Account *account = allocate(sizeof *account);
    account->uid = uid;
    accounts->items = make_room(accounts->items, accounts->count, &accounts->capacity, sizeof account);
    accounts->items[accounts->count++] = account;
    *numbers_put(&accounts->by_uid, key) = accounts->count;
    return account;
}

Account *account_of(Accounts *accounts, uid_t uid)
{
    uint64_t key = (uint64_t)uid + 1;
    const uint64_t *place = numbers_find(&accounts->by_uid, key);
    Account *account = place ? accounts->items[*place - 1] : NULL;
    if (account && (account->connections || clock_now() - account->named < NAME_LIFETIME))
        return account;
    char *name = name_of(accounts, uid);
    if (!name)
        return NULL;
    account = account ? account : add_account(accounts, uid, key);
    free(account->name);
    account->name = name;
    account->named = clock_now();
    return account;
}

bool account_connects(Account *account)
{
    bool has_room = account->connections < ACCOUNT_CONNECTIONS;
    account->connections += has_room;
    account->refusals += !has_room;
    return has_room;
}

void account_disconnects(Account *account)
{
    account->connections--;
}

static bool pay(Moment *paid, Duration price, Duration credit, Moment now)
{
    if (*paid + price > now + credit)
        return false;
    *paid = later_of(*paid, now) + price;
    return true;
}

bool account_may_ask(Account *account, Moment now)
{
    bool may = pay(&account->requests_paid, REQUEST_PRICE, REQUEST_CREDIT, now);
    account->requests++;
    account->refusals += !may;
    return may;
}

bool account_may_query(Account *account, Moment now)
{
    bool may = !account->runs_query && pay(&account->queries_paid, QUERY_PRICE, QUERY_CREDIT, now);
    account->queries += may;
    return may;
}

bool account_holds_reply(Accounts *accounts, Account *account, size_t size)
{
    if (size > SMALL_REPLY_BYTES && (account->unsent_bytes + size > SITE_ANSWER_BYTES ||
                                     accounts->unsent_bytes + size > ALL_UNSENT_BYTES)) {
        account->refusals++;
        return false;
    }
    account->requests_paid += (Duration)(size / BYTES_AS_ONE_REQUEST) * REQUEST_PRICE;
    account->unsent_bytes += size;
    accounts->unsent_bytes += size;
    return true;
}

void account_drops_reply(Accounts *accounts, Account *account, size_t size)
{
    account->unsent_bytes -= size;
    accounts->unsent_bytes -= size;
}

void accounts_release(Accounts *accounts)
{
    for (size_t i = 0; i < accounts->count; i++) {
        free(accounts->items[i]->name);
        free(accounts->items[i]);
    }
    free((void *)accounts->items);
    numbers_release(&accounts->by_uid);
    numbers_release(&accounts->unknown);
    *accounts = (Accounts){0};
}
