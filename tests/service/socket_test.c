/* The service as any user's own program sees it on the socket. */
#include "common/files.h"
#include "common/memory.h"
#include "proxy/site/service/accounts.h"
#include "tests/service/checks.h"

#include <signal.h>
#include <unistd.h>

TestSuite(socket, .init = begin_on_stand_in, .fini = cluster_end);

static void expect_refusal(const char *account, const char *cause)
{
    Process service = service_launch(0, account);
    Ran ran = process_finish(&service, PATIENCE);
    cr_expect_eq(ran.status, 1);
    expect_text(buffer_text(&ran.err), cause);
    ran_release(&ran);
}

Test(socket, it_says_why_it_does_not_start)
{
    expect_refusal("root", "does not run as root");
    expect_refusal("user1", "proxies trust only the account qshield");
    set_secret("redis", "redis://user:secret@host\n");
    cluster_do("chmod 644 /etc/qshield/service/redis");
    expect_refusal("qshield", "/etc/qshield/service/redis: others have access to it");
    cluster_do("rm /etc/qshield/service/redis");
    set_site_file(SERVICE_SECTION "listen = 0.0.0.0:8443\n");
    expect_refusal("qshield", "/etc/qshield/service/tokens: No such file");
    set_secret("tokens", "short\n");
    expect_refusal("qshield", "token 1 is not one word of 24 characters");
    set_secret("tokens", "0123456789abcdef0123456789abcdef\n");
    expect_refusal("qshield", "beyond loopback it needs tls.key and tls.crt");
    set_site_file("");
    expect_refusal("qshield", "has no [service] with a user");
    set_site_file(SERVICE_SECTION);
    service_start(0);
    expect_refusal("qshield", "another service runs there");
    cr_expect_eq(service_end(0, SIGTERM), 0);
}

Test(socket, states_go_to_their_owner_alone)
{
    uint64_t first = submit_held(1, "first", NULL);
    uint64_t second = submit_held(2, "second", NULL);
    service_start(0);
    cr_expect_eq(commands_run_by("qshield", 0, "qstat"), 0, "nobody has asked yet");
    WAIT_UNTIL(has_state(states_of(1), first, JOB_HELD));
    cr_expect(has_state(states_of(1), first, JOB_HELD) && !has_state(states_of(1), second, JOB_HELD));
    cr_expect(has_state(states_of(2), second, JOB_HELD) && !has_state(states_of(2), first, JOB_HELD));
    expect_bytes(states_of(3).content, "");

    cluster_do("qdel 1");
    WAIT_UNTIL(!has_state(states_of(1), first, JOB_HELD) && states_of(1).outcome == SITE_GIVEN);
    cr_expect(!has_state(states_of(1), first, JOB_HELD));
}

static void expect_own_rows(unsigned user, const char *const *argv)
{
    char *name = formatted("user%u", user);
    Ran real = run_at((Place){.user = user, .is_direct = true}, ARGV("qstat", "-u", name));
    expect_bytes(await_answer(user, argv).content, buffer_text(&real.out));
    ran_release(&real);
    free(name);
}

Test(socket, others_rows_need_the_sites_consent)
{
    submit_held(1, "first", NULL);
    submit_held(2, "second", NULL);
    service_start(0);
    for (unsigned user = 1; user <= 3; user++)
        expect_own_rows(user, ARGV("qstat"));
    expect_own_rows(2, ARGV("qstat", "-u", "user2"));
    cr_expect_eq(answer_for(1, ARGV("qstat", "-u", "user2")).outcome, SITE_NOT_SHARED);
    cr_expect_eq(answer_for(1, ARGV("qstat", "-u", "*")).outcome, SITE_NOT_SHARED);

    set_site_file(SERVICE_SECTION "public_jobs = yes\n");
    WAIT_UNTIL(answer_for(1, ARGV("qstat", "-u", "*")).outcome == SITE_GIVEN);
    Ran real = run_at((Place){.user = 1, .is_direct = true}, ARGV("qstat", "-u", "*"));
    expect_bytes(answer_for(1, ARGV("qstat", "-u", "*")).content, buffer_text(&real.out));
    cr_expect_eq(commands_run_by("qshield", 0, "qstat"), 1);
    ran_release(&real);
}

Test(socket, it_runs_nothing_but_listed_commands)
{
    const char *const *const calls[] = {ARGV("qdel", "1"),
                                        ARGV("/bin/sh"),
                                        ARGV("../counted/qstat"),
                                        ARGV("qstat", "-j", "1"),
                                        ARGV("qacct", "-f", "/etc/qshield/service/redis"),
                                        ARGV("qhost", "-j"),
                                        ARGV("qstat", "-g c")};
    service_start(0);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        for (unsigned user = 1; user <= 2; user++) {
            WAIT_UNTIL(answer_for(user, calls[i]).outcome != SITE_NOT_NOW);
            expect_bytes(answer_for(user, calls[i]).content, "this command is not shared");
        }
    }
    cr_expect_eq(commands_run_by("qshield", 0, " "), 0);
}

static void expect_reply(unsigned user, const char *request, const char *status)
{
    int fd = connect_as(user);
    Buffer reply = {0};
    cr_assert(write_all(fd, bytes_of(request)));
    read_all(fd, MIB, &reply);
    expect_text(buffer_text(&reply), status);
    buffer_release(&reply);
    close(fd);
}

Test(socket, the_proxys_routes_are_not_there)
{
    service_start(0);
    expect_reply(1, "GET /v1/jobs HTTP/1.0\r\n\r\n", " 404 ");
    expect_reply(1, "POST /shim HTTP/1.0\r\n\r\n", " 404 ");
    expect_reply(1, "POST /cli/stop HTTP/1.0\r\n\r\n", " 404 ");
    expect_reply(1, "POST " SITE_ANSWER_PATH " HTTP/1.0\r\nContent-Length: 3\r\n\r\nabc", " 400 ");
    expect_reply(1, "POST " SITE_ANSWER_PATH " HTTP/1.0\r\nContent-Length: 2049\r\n\r\n", " 413 ");
}

static bool is_served(unsigned user)
{
    Buffer reply = {0};
    bool has_answered = post_as(user, SITE_PING_PATH, (Bytes){0}, &reply);
    buffer_release(&reply);
    return has_answered;
}

Test(socket, one_users_excess_costs_the_others_nothing)
{
    service_start(0);
    int connections[ACCOUNT_CONNECTIONS];
    for (size_t i = 0; i < COUNT_OF(connections); i++)
        connections[i] = connect_as(1);
    cr_expect(!is_served(1));
    cr_expect(is_served(2));
    for (size_t i = 0; i < COUNT_OF(connections); i++)
        close(connections[i]);

    size_t served = 0;
    while (served < 100000 && is_served(3))
        served++;
    cr_expect(served >= 5 * ACCOUNT_REQUESTS_A_SECOND && served < 100000, "%zu", served);
    cr_expect(is_served(2));
    cr_expect(!is_served(4), "passwd does not know that uid");
}
