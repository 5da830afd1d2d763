/* The cluster by REST. */
#include "common/memory.h"
#include "tests/service/checks.h"

#define TOKEN "0123456789abcdef0123456789abcdef"
#define BEARER "Authorization: Bearer " TOKEN

TestSuite(rest, .init = begin_on_stand_in, .fini = cluster_end);

/* The body, and then the status. It lasts until the next call. */
static const char *fetch(const char *url, const char *header, const char *method)
{
    static Ran ran;
    ran_release(&ran);
    ran = process_run(
        (Launch){.argv = ARGV("curl", "-sS", "--noproxy", "*", "--cacert", "/etc/qshield/service/tls.crt",
                              "-w", " %{http_code}", "-X", method, "-H", header, url)});
    return buffer_text(&ran.out);
}

#define GET(path) fetch("http://127.0.0.1:8400" path, BEARER, "GET")

Test(rest, a_token_reads_all_users_jobs)
{
    submit_held(1, "first", NULL);
    submit_held(2, "second", NULL);
    submit_held(2, "third", NULL);
    set_site_file(SERVICE_SECTION "listen = 8400\n");
    set_secret("tokens", "\xef\xbb\xbf# the portal\r\n\r\n  " TOKEN "\r\n");
    service_start(0);
    expect_text(GET("/v1/jobs"), "\"first\"");
    expect_text(GET("/v1/jobs?user=user2"), "\"third\"");
    cr_expect(!strstr(GET("/v1/jobs?user=user2"), "\"first\""));
    expect_text(GET("/v1/jobs/2"), "\"user\":\"user2\"");
    expect_text(GET("/v1/summary"), "\"held\":3");
    expect_text(GET("/v1/users"), "{\"user\":\"user2\",\"queue\":\"\",\"queued\":0,\"held\":2,");
    expect_text(GET("/metrics"), "qshield_jobs{state=\"held\"} 3\n");
    expect_text(GET("/metrics/service"),
                "qshield_service_jobs{user=\"user1\",queue=\"\",state=\"held\"} 1\n");
    expect_text(GET("/v1/service"), "\"role\":\"alone\"");
    expect_text(GET("/"), "<html");
    cluster_do("command -v promtool >/dev/null || exit 0\n"
               "curl -s --noproxy '*' -H '" BEARER
               "' http://127.0.0.1:8400/metrics/service | promtool check metrics\n"
               "promtool check config --syntax-only deploy/monitoring/prometheus-service.yml");

    expect_text(GET("/v1/jobs/1/log"), " 404");
    expect_text(fetch("http://127.0.0.1:8400/v1/refresh", BEARER, "POST"), " 404");
    expect_text(fetch("http://127.0.0.1:8400" SITE_STATES_PATH, BEARER, "POST"), " 404");
    expect_text(fetch("http://127.0.0.1:8400/v1/jobs", BEARER "0", "GET"), " 401");
    expect_text(fetch("http://127.0.0.1:8400/metrics", "Accept: */*", "GET"), " 401");

    set_secret("tokens", "another-token-of-enough-length\n");
    WAIT_UNTIL(strstr(GET("/v1/service"), " 401"));
    expect_text(GET("/v1/jobs"), " 401");
}

Test(rest, beyond_loopback_it_speaks_tls)
{
    submit_held(1, "first", NULL);
    set_site_file(SERVICE_SECTION "listen = 0.0.0.0:8443\n");
    set_secret("tokens", TOKEN);
    cluster_do(
        "ip addr add 10.8.0.1/32 dev lo; cd /etc/qshield/service\n"
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt "
        "-subj /CN=login1 -addext subjectAltName=IP:10.8.0.1; chown qshield tls.key");
    service_start(0);
    expect_text(fetch("https://10.8.0.1:8443/v1/jobs", BEARER, "GET"), "\"first\"");
    expect_text(fetch("https://10.8.0.1:8443/v1/jobs", "Accept: */*", "GET"), " 401");
    cr_expect_str_eq(fetch("http://10.8.0.1:8443/v1/jobs", BEARER, "GET"), " 000");
}
