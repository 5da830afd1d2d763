#include "tests/rest/visitor.h"

#include "common/memory.h"

#include <stdio.h>

const char *page_report(void)
{
    return formatted("%s\n%s",
                     browser_value("`${location.hash} ${document.body.innerText.replace(/\\s+/g, ' ')}`"),
                     browser_exceptions());
}

Dashboard run_dashboard(void)
{
    Buffer header = {0};
    int port = open_dashboard(&header);
    return (Dashboard){port, strrchr(buffer_text(&header), ' ') + 1};
}

void visit(int port, const char *token)
{
    browser_command("Page.navigate",
                    json_pack("{s:s}", "url", formatted("http://127.0.0.1:%d/#token=%s", port, token)));
}

void reload(void)
{
    browser_value("window.isOld = true");
    browser_command("Page.reload", NULL);
    await_value("window.isOld", "undefined");
}

void tab_to(const char *selector)
{
    char *has_focus = formatted("document.activeElement.matches('%s')", selector);
    for (int presses = 0; strcmp(browser_value(has_focus), "true") != 0; presses++) {
        cr_assert_lt(presses, 60, "Tab does not reach %s", selector);
        browser_press("Tab");
    }
}

void press_button(const char *selector)
{
    tab_to(selector);
    browser_press("Enter");
}

static void use_mouse(const char *type, double x, double y)
{
    browser_command("Input.dispatchMouseEvent",
                    json_pack("{s:s, s:f, s:f, s:s, s:i}", "type", type, "x", x, "y", y, "button",
                              strcmp(type, "mouseMoved") == 0 ? "none" : "left", "clickCount", 1));
}

void click(const char *selector)
{
    await_value(formatted(FIND("%s") "?.offsetWidth > 0", selector), "true");
    char *rest = NULL;
    const char *middle =
        browser_value(formatted("((box) => `${box.x + box.width / 2} ${box.y + box.height / 2}`)(" FIND(
                                    "%s") ".getBoundingClientRect())",
                                selector));
    double x = strtod(middle, &rest);
    double y = strtod(rest, NULL);
    use_mouse("mousePressed", x, y);
    use_mouse("mouseReleased", x, y);
    use_mouse("mouseMoved", 0, 0);
}

void choose(const char *selector, const char *chosen)
{
    await_value(
        formatted(
            "((menu) => (menu.value = '%s', menu.value && menu.dispatchEvent(new Event('change'))))(" FIND(
                "%s") ")",
            chosen, selector),
        "true");
}

void search_for(const char *text)
{
    browser_value("document.activeElement.blur()");
    browser_press("/");
    browser_value("document.activeElement.select()");
    browser_press("Backspace");
    browser_command("Input.insertText", json_pack("{s:s}", "text", text));
    await_value(FIND("#search") ".value", text);
}

void prefer(const char *scheme)
{
    browser_command("Emulation.setEmulatedMedia", json_pack("{s:[{s:s, s:s}]}", "features", "name",
                                                            "prefers-color-scheme", "value", scheme));
    await_value("document.documentElement.dataset.theme", scheme);
}

void resize(int width, int height)
{
    browser_command("Emulation.setDeviceMetricsOverride",
                    json_pack("{s:i, s:i, s:i, s:b}", "width", width, "height", height, "deviceScaleFactor",
                              1, "mobile", false));
    await_value("innerWidth", formatted("%d", width));
}

void take_screenshot(const char *name)
{
    const char *folder = getenv("TEST_SCREENSHOTS");
    if (!folder)
        return;
    char *encoded = formatted("%s/%s.base64", folder, name);
    FILE *file = fopen(encoded, "we");
    cr_assert(file, "cannot write %s", encoded);
    fputs(json_string_value(json_object_get(browser_command("Page.captureScreenshot", NULL), "data")), file);
    fclose(file);
    must_run(ARGV("sh", "-c", "base64 -d \"$0\" >\"${0%.base64}.png\" && rm \"$0\"", encoded));
}
