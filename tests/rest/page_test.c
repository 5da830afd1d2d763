/* Starting a browser is slow, so each test tells a longer story. tests/page has those on real schedulers. */
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/rest/forwarder.h"
#include "tests/rest/rest.h"
#include "tests/rest/visitor.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define BACKGROUND "getComputedStyle(document.body).backgroundColor"
#define STATES "[...document.querySelectorAll('#rows .state')].map((each) => each.dataset.state)"
#define LONG_NAME "nf-NFCORE_RNASEQ_RNASEQ_ALIGN_STAR_STAR_ALIGN_"
/* Those that stick out of their own box, or of the window. */
#define CUT_OFF(selector)                                                                                    \
    "[...document.querySelectorAll('" selector "')].filter((each) => !each.offsetWidth || "                  \
    "each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth || "             \
    "each.getBoundingClientRect().right > each.parentElement.getBoundingClientRect().right + 1)"             \
    ".map((each) => each.textContent)"

static Forwarder tunnel;
static pid_t stopped_proxy;

static void set_up(void)
{
    need_program("chromium");
    with_five_jobs();
    browser_open(session.directory);
}

static void tear_down(void)
{
    if (stopped_proxy)
        kill(stopped_proxy, SIGCONT);
    forwarder_cut(&tunnel);
    browser_close();
    session_end();
}

TestSuite(page, .init = set_up, .fini = tear_down);

static Dashboard open_page(void)
{
    Dashboard dashboard = run_dashboard();
    visit(dashboard.port, dashboard.token);
    return dashboard;
}

static void expect_a_token_to_be_needed(void)
{
    visit(run_dashboard().port, "");
    await_text(NOTICE, "needs a token");
    await_value(TEXT_OF("#counts b"), "–");
    open_page();
    await_value(IDS, "5,4,3,2,1");
    await_value("location.hash + " NOTICE, "");
}

static void expect_live_changes(void)
{
    submit(ODD_NAME, "sleep 3600");
    shimmed(ARGV("qdel", "2"));
    press_button("#refresh");
    await_value(STATES ".map((state) => state.replace('failed', 'ended'))",
                "running,held,held,held,ended,held");
    await_value(COLUMN("name") "[0]", "<script>window.ran=1</script>\\x1b[31m\\x9b\xef\xbf\xbd\xc3\xa9");
    await_value("window.ran", "undefined");
    await_value(TEXT_OF("#counts [data-state=held] b"), "4");
    await_value("document.querySelectorAll('#rows .state')[4].dataset.native", "undefined");
    await_value(TEXT_OF("#listings-total") " > 0 && " TEXT_OF("#real-total"), "0");
    for (int i = 0; i < 6; i++)
        shimmed(ARGV("qstat"));
    await_value(TEXT_OF("#calls-total"), "6");
}

static void expect_the_keyboard_to_do(void)
{
    press_button("#counts [data-state=held]");
    await_value(IDS, "5,4,3,1");
    press_button("th.column-name button");
    await_value(IDS, "1,3,4,5");
    tab_to("#scroller");
    browser_press("ArrowDown");
    browser_press("Enter");
    await_value(TEXT_OF("dialog[open] #job-name"), "g3");
    browser_press("Escape");
    search_for("G4");
    await_value(IDS, "4");
    browser_press("x");
    await_value(TEXT_OF("#empty:not([hidden])"), "No job matches the filters.");
    browser_press("Backspace");
    await_value(IDS, "4");
}

static void expect_a_reload_to_change_nothing(void)
{
    click("#rows tr");
    await_value("location.hash", "#search=G4&state=held&sort=name&job=4");
    reload();
    await_value(TEXT_OF("dialog[open] #job-name"), "g4");
    await_value(IDS, "4");
    await_value(FIND("#search") ".value + " TEXT_OF("th[aria-sort=ascending]"), "G4name");
    browser_value("history.back()");
    await_value(FIND("dialog") ".open", "false");
    click("#counts [data-state=all]");
}

static void expect_searches(void)
{
    static const char *const SEARCHES[][2] = {
        {"align-*", "8,7"}, {"align sample12", "7"}, {"*sample?", "8"}, {"g[!2-4]", "1,5"},
        {"lign-*", ""},     {"[z-a] (", ""},         {"*n*2", "7"},
    };
    submit("align-sample12", "exit 3");
    submit("align-sample3", "exit 0");
    click("#refresh");
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        search_for(SEARCHES[i][0]);
        await_value(IDS, SEARCHES[i][1]);
    }
    await_value(TEXT_OF("#counts [data-state=all] b") " + " TEXT_OF("#counts [data-state=held] b"), "10");
}

static void expect_blanks_last_and_waiting_jobs_in_any_queue(void)
{
    search_for("");
    click("th.column-exit button");
    await_value(COLUMN("exit") ".slice(0, 2)", "0,3");
    click("th.column-exit button");
    await_value(COLUMN("exit") "[0] !== '' && " COLUMN("exit") ".at(-1) === ''", "true");
    choose("#queue", "all.q");
    await_value(TEXT_OF("#counts [data-state=held] b"), "4");
}

static void expect_both_themes(void)
{
    prefer("dark");
    await_value(BACKGROUND ".match(/\\d+/g).every((level) => level < 50)", "true");
    prefer("light");
    await_value(BACKGROUND ".match(/\\d+/g).every((level) => level > 200)", "true");
}

static void expect_to_read_it_at_any_width(void)
{
    submit(LONG_NAME "(WT_REP1)", "exit 3");
    submit(LONG_NAME "(WT_REP2)", "sleep 3600");
    click("#refresh");
    search_for("nf-");
    await_value(TEXTS_OF("#rows .name :last-child") ".sort()", "GN_(WT_REP1),GN_(WT_REP2)");
    for (const int *width = (const int[]){1366, 800, 390, 0}; *width; width++) {
        resize(*width, 800);
        await_value(CUT_OFF("#rows .name :last-child, .column-state, .column-exit, #counts b, main"), "");
    }
}

Test(page, a_visit)
{
    expect_a_token_to_be_needed();
    expect_live_changes();
    expect_the_keyboard_to_do();
    expect_a_reload_to_change_nothing();
    expect_searches();
    expect_blanks_last_and_waiting_jobs_in_any_queue();
    expect_both_themes();
    expect_to_read_it_at_any_width();
    expect_same(browser_exceptions(), "");
}

static void expect_new_job_to_show(const char *name)
{
    submit(name, "sleep 3600");
    await_value(NOTICE, "");
    click("#refresh");
    await_value(COLUMN("name") "[0]", name);
}

/* Stands for another user's program on the port, and answers as a proxy would that had another key. */
static void expect_no_token_for_a_stranger(int port)
{
    int listening = listen_on_loopback(&port);
    Moment deadline = clock_now() + PATIENCE;
    for (int proofs = 0; proofs < 2;) {
        cr_assert_lt(clock_now(), deadline, "the page did not try the port");
        if (poll(&(struct pollfd){listening, POLLIN, 0}, 1, 100) != 1)
            continue;
        Connection caller = {.fd = accept4(listening, NULL, NULL, SOCK_CLOEXEC)};
        Buffer head = {0};
        if (poll(&(struct pollfd){caller.fd, POLLIN, 0}, 1, 1000) == 1 &&
            http_take_until(&caller, "\r\n\r\n", &head)) {
            expect_text(buffer_text(&head), "GET /page/proof/");
            cr_expect_null(strcasestr(buffer_text(&head), "Authorization"), "%s", buffer_text(&head));
            http_send(&caller, "HTTP/1.0 200 OK\r\n\r\n{\"nonce\":\"00\",\"proof\":\"00\"}");
            proofs++;
        }
        http_close(&caller);
    }
    await_value("sessionStorage.length", "0");
    await_text(NOTICE, "is not the dashboard");
    close(listening);
}

static const Ran *qshield_with_no_scheduler(const char *subcommand)
{
    return shimmed(ARGV("env", "PATH=/nonexistent", formatted("%s/bin/qshield", product_tree()), subcommand));
}

static void expect_the_command_to_mend_a_proxy_with_no_scheduler(void)
{
    shimmed(ARGV("qshield", "stop"));
    qshield_with_no_scheduler("jobs");
    await_text(NOTICE, "PATH");
    run_dashboard();
    expect_new_job_to_show("mended");
}

static void expect_a_shell_with_no_scheduler_to_change_nothing(void)
{
    const Ran *ran = qshield_with_no_scheduler("dashboard");
    cr_expect_eq(ran->status, 1);
    expect_text(buffer_text(&ran->err), "no scheduler's commands are on PATH");
    expect_new_job_to_show("unharmed");
}

Test(page, outlives_its_proxy_until_it_is_closed)
{
    Dashboard first = open_page();
    await_value(IDS, "5,4,3,2,1");
    expect_a_shell_with_no_scheduler_to_change_nothing();
    shimmed(ARGV("qshield", "stop"));
    await_text(NOTICE, "cannot be reached");
    expect_no_token_for_a_stranger(first.port);
    start_proxy();
    expect_new_job_to_show("restarted");
    Dashboard second = run_dashboard();
    cr_expect_eq(second.port, first.port);
    cr_expect_str_neq(second.token, first.token);
    reload();
    await_value(COLUMN("name") "[0]", "restarted");
    expect_the_command_to_mend_a_proxy_with_no_scheduler();

    shimmed(ARGV("qshield", "dashboard", "--close"));
    await_text(NOTICE, "cannot be reached");
    shimmed(ARGV("qshield", "dashboard", "--port", formatted("%d", first.port)));
    await_text(NOTICE, "is not the dashboard");
    expect_same(browser_exceptions(), "");
}

static void expect_warnings_to_grow(void)
{
    standin(ARGV("set", "outage=1"));
    click("#refresh");
    await_text(NOTICE, "These jobs may be out of date. Grid Engine does not answer: `qstat");
    await_text(NOTICE, "Connection refused");
    session_set("QSHIELD_INTERVAL=1s");
    session_set("QSHIELD_MAX_STALE=1s");
    run_dashboard();
    await_text(NOTICE, "These jobs are out of date.");
    await_value("document.body.className", "out-of-date");
    await_text(TEXT_OF("#freshness"), "Scheduler asked");
    take_screenshot("out-of-date");
}

Test(page, says_when_it_is_cut_off)
{
    Dashboard dashboard = run_dashboard();
    forwarder_start(&tunnel, dashboard.port, proxy_pid());
    visit(tunnel.port, dashboard.token);
    await_value(IDS, "5,4,3,2,1");
    stopped_proxy = proxy_pid();
    kill(stopped_proxy, SIGSTOP);
    await_text(NOTICE, "has stalled");
    kill(stopped_proxy, SIGCONT);
    await_value(NOTICE, "");

    forwarder_cut(&tunnel);
    await_text(NOTICE, "These jobs may be out of date. The proxy cannot be reached.");
    forwarder_start(&tunnel, dashboard.port, proxy_pid());
    expect_new_job_to_show("reconnected");
    expect_warnings_to_grow();
    expect_same(browser_exceptions(), "");
}

static void expect_new_jobs_to_move_no_row(void)
{
    const char *before = browser_value(IDS);
    submit("late", "sleep 3600");
    request("POST /v1/refresh");
    await_value(TEXT_OF("#above:not([hidden])"), "↑ 1 new");
    expect_same(browser_value(IDS), before);
    click("#above");
    await_value(IDS "[0]", "100001");
}

Test(page, holds_100000_jobs_in_a_few_rows)
{
    standin(ARGV("generate", "99995", "held"));
    open_page();
    await_value(TEXT_OF("#shown"), "100,000 jobs");
    await_value(IDS "[0]", "100000");
    await_value("document.querySelectorAll('tr').length < 50", "true");
    tab_to("#scroller");
    browser_press("End");
    await_value(IDS ".at(-1)", "1");
    browser_value(FIND("#scroller") ".scrollTop = 3000");
    await_value(IDS "[0]", "99900");
    expect_new_jobs_to_move_no_row();
    resize(390, 800);
    await_value(CUT_OFF("#counts b, .column-id"), "");
    search_for("g7777");
    await_value(TEXT_OF("#shown"), "11 of 100,001 jobs");
    expect_same(browser_exceptions(), "");
}
