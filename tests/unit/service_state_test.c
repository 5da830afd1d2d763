/* The site service's table of states, its limits for each user, and its wire format. */
#include "common/memory.h"
#include "proxy/cache/run/site_wire.h"
#include "proxy/site/service/accounts.h"
#include "proxy/site/service/owners.h"
#include "tests/support/expect.h"

Test(service_state, equal_states_have_one_version_however_they_came)
{
    Buffer diff = {0};
    state_diff_set(&diff, bytes_of("ann"), job_plain(9), JOB_QUEUED);
    state_diff_set(&diff, bytes_of("ann"), job_plain(3), JOB_QUEUED);
    state_diff_set(&diff, bytes_of("ann"), job_plain(5), JOB_QUEUED);
    state_diff_set(&diff, bytes_of("bob"), job_plain(4), JOB_DONE);
    state_diff_set(&diff, bytes_of("ann"), job_plain(3), JOB_RUNNING);
    state_diff_remove(&diff, bytes_of("ann"), job_plain(5));
    state_diff_remove(&diff, bytes_of("ann"), job_plain(6));
    state_diff_set(&diff, bytes_of("eve\n1 1 ann"), job_plain(7), JOB_QUEUED);
    Owners owners = {0};
    cr_assert(owners_apply(&owners, buffer_bytes(&diff)));
    const Owner *ann = owners_find(&owners, "ann");
    cr_assert(ann->count == 2 && owners.jobs == 3 && owners.live == 2);
    cr_expect(ann->jobs[0].key == job_plain(3) && ann->jobs[0].state == JOB_RUNNING);
    cr_expect_eq(owners_find(&owners, "eve")->count, 0);

    Owners copy = {0};
    cr_assert(owners_apply(&copy, bytes_of("1 0 old\n")));
    owners_dump(&owners, &diff);
    cr_assert(owners_apply(&copy, buffer_bytes(&diff)));
    cr_expect(copy.version == owners.version && owners_find(&copy, "ann")->version == ann->version);
    cr_expect(!owners_apply(&copy, bytes_of("1 42 ann\n")));
    owners_release(&copy);
    owners_release(&owners);
    buffer_release(&diff);
}

Test(service_state, a_user_has_ten_queries_at_once_and_then_thirty_a_minute)
{
    Account account = {0};
    size_t granted = 0;
    for (Moment now = HOUR; now <= HOUR + MINUTE; now += 10 * MILLISECOND)
        granted += account_may_query(&account, now);
    cr_expect_eq(granted, 10 + ACCOUNT_QUERIES_A_MINUTE);
}

Test(service_state, unread_answers_are_bounded_and_block_no_small_one)
{
    Accounts accounts = {0};
    Account users[4] = {{0}};
    for (size_t i = 0; i < 3; i++)
        cr_expect(account_holds_reply(&accounts, &users[i], SITE_ANSWER_BYTES) &&
                  !account_holds_reply(&accounts, &users[i], MIB));
    cr_expect(!account_holds_reply(&accounts, &users[3], MIB) &&
              account_holds_reply(&accounts, &users[3], KIB));
    account_drops_reply(&accounts, &users[0], SITE_ANSWER_BYTES);
    cr_expect(account_holds_reply(&accounts, &users[3], MIB));
}

Test(service_state, requests_past_the_limits_are_refused)
{
    SiteRequest request = {7, UINT64_MAX, .dialect = "slurm", .command = "squeue",
                           .arg_count = SITE_MOST_ARGUMENTS};
    for (size_t i = 0; i < SITE_MOST_ARGUMENTS; i++)
        request.args[i] = "";
    Buffer body = {0};
    site_encode_request(&request, &body);
    SiteRequest decoded;
    cr_assert(site_decode_request(buffer_bytes(&body), &decoded));
    cr_expect(decoded.identity == UINT64_MAX && decoded.arg_count == SITE_MOST_ARGUMENTS);
    buffer_add_char(&body, '\0');
    cr_expect(!site_decode_request(buffer_bytes(&body), &decoded));
    static const char TOO_LARGE[] = "0 18446744073709551616 0 0 0\nslurm\0squeue";
    cr_expect(!site_decode_request((Bytes){TOO_LARGE, sizeof TOO_LARGE}, &decoded));
    buffer_release(&body);
}
