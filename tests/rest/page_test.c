/* Starting a browser is slow, so each test tells a longer story. */
#include "common/memory.h"
#include "tests/rest/browser.h"
#include "tests/rest/rest.h"

#define TEXT_OF(selector) "document.querySelector('" selector "').textContent"
#define COLUMN(number)                                                                                       \
    "[...document.querySelectorAll('#rows td:nth-child(" #number ")')].map((cell) => cell.textContent)"
#define IDS COLUMN(1)
#define BACKGROUND "getComputedStyle(document.body).backgroundColor"

#define await_value(expression, expected)                                                                    \
    do {                                                                                                     \
        const char *value;                                                                                   \
        WAIT_UNTIL(strcmp(value = browser_value(expression), expected) == 0);                                \
        cr_assert_str_eq(value, expected, "%s is not %s, but: %s", expression, expected, value);             \
    } while (0)

static void set_up(void)
{
    need_program("chromium");
    with_five_jobs();
    browser_open(session.directory);
}

static void tear_down(void)
{
    browser_close();
    session_end();
}

TestSuite(page, .init = set_up, .fini = tear_down);

static void open_page(bool with_token)
{
    Buffer header = {0};
    int port = open_dashboard(&header);
    const char *token = with_token ? strrchr(buffer_text(&header), ' ') + 1 : "";
    browser_command("Page.navigate",
                    json_pack("{s:s}", "url", formatted("http://127.0.0.1:%d/#token=%s", port, token)));
}

static void tab_to(const char *selector)
{
    char *has_focus = formatted("document.activeElement.matches('%s')", selector);
    for (int presses = 0; strcmp(browser_value(has_focus), "true") != 0; presses++) {
        cr_assert_lt(presses, 60, "Tab does not reach %s", selector);
        browser_press("Tab");
    }
}

static void press_button(const char *selector)
{
    tab_to(selector);
    browser_press("Enter");
}

static void search_for(const char *text)
{
    browser_press("/");
    for (; *text; text++)
        browser_press((char[]){*text, '\0'});
}

static void prefer(const char *scheme)
{
    browser_command("Emulation.setEmulatedMedia", json_pack("{s:[{s:s, s:s}]}", "features", "name",
                                                            "prefers-color-scheme", "value", scheme));
}

static void expect_a_token_to_be_needed(void)
{
    open_page(false);
    await_value(TEXT_OF("#notice") ".includes('needs a token')", "true");
    await_value(TEXT_OF("#counts b"), "–");
    open_page(true);
    await_value(IDS, "5,4,3,2,1");
    await_value("location.hash + document.querySelector('#notice').hidden", "true");
}

static void expect_live_changes(void)
{
    submit(ODD_NAME, "sleep 3600");
    shimmed(ARGV("qdel", "2"));
    press_button("#refresh");
    await_value(COLUMN(3), "running,held,held,held,ended,held");
    await_value(COLUMN(2) "[0]", "<script>window.ran=1</script>\\x1b[31m\\x9b\xef\xbf\xbd\xc3\xa9");
    await_value("window.ran", "undefined");
    await_value(TEXT_OF("#counts [data-state=held] b"), "4");
    for (int i = 0; i < 6; i++)
        shimmed(ARGV("qstat"));
    await_value(TEXT_OF("#calls-total"), "6");
}

static void expect_the_keyboard_to_do(void)
{
    press_button("#counts [data-state=held]");
    await_value(IDS, "5,4,3,1");
    press_button("th:nth-child(2) button");
    await_value(IDS, "1,3,4,5");
    search_for("G4");
    await_value(IDS, "4");
    browser_press("x");
    await_value("document.querySelector('#empty:not([hidden])').textContent", "No job matches the filters.");
    browser_press("Backspace");
    await_value(IDS, "4");
}

static void expect_both_themes(void)
{
    prefer("dark");
    await_value(BACKGROUND ".match(/\\d+/g).every((level) => level < 50)", "true");
    prefer("light");
    await_value(BACKGROUND ".match(/\\d+/g).every((level) => level > 200)", "true");
}

static void expect_notices(void)
{
    standin(ARGV("set", "outage=1"));
    press_button("#refresh");
    await_value(TEXT_OF("#notice"), "These jobs may be out of date. Grid Engine does not answer.");
    proxy_kill();
    await_value(TEXT_OF("#notice") ".includes('cannot be reached')", "true");
    await_value(IDS, "4");
}

Test(page, a_visit)
{
    expect_a_token_to_be_needed();
    expect_live_changes();
    expect_the_keyboard_to_do();
    expect_both_themes();
    expect_notices();
    expect_same(browser_exceptions(), "");
}

Test(page, holds_100000_jobs_in_a_few_rows)
{
    standin(ARGV("generate", "99995", "held"));
    open_page(true);
    await_value(TEXT_OF("#shown"), "100,000 jobs");
    await_value(IDS "[0]", "100000");
    await_value("document.querySelectorAll('tr').length < 50", "true");
    tab_to("#scroller");
    browser_press("End");
    await_value(IDS ".at(-1)", "1");
    search_for("g7777");
    await_value(TEXT_OF("#shown"), "11 of 100,000 jobs");
    shimmed(ARGV("qdel", "77779"));
    request("POST /v1/refresh");
    await_value(COLUMN(3) "[0]", "ended");
    expect_same(browser_exceptions(), "");
}
