/* What a person does on the page, and what they see. */
#ifndef QSHIELD_TESTS_VISITOR_H
#define QSHIELD_TESTS_VISITOR_H

#include "tests/rest/browser.h"
#include "tests/system/http.h"

#include <criterion/criterion.h>
#include <string.h>

#define FIND(selector) "document.querySelector('" selector "')"
#define TEXT_OF(selector) FIND(selector) ".textContent"
#define TEXTS_OF(selector) "[...document.querySelectorAll('" selector "')].map((each) => each.textContent)"
#define COLUMN(name) TEXTS_OF("#rows .column-" name)
#define IDS COLUMN("id")
#define NOTICE "(" FIND("#notice") ".hidden ? '' : " TEXT_OF("#notice") ")"

#define await_match(expression, expected, matches)                                                           \
    do {                                                                                                     \
        const char *value;                                                                                   \
        WAIT_UNTIL((value = browser_value(expression), matches));                                            \
        cr_assert(matches, "%s should show %s, but is: %s\n%s", expression, expected, value, page_report()); \
    } while (0)
#define await_value(expression, expected) await_match(expression, expected, strcmp(value, expected) == 0)
#define await_text(expression, part) await_match(expression, part, strstr(value, part))

typedef struct {
    int port;
    const char *token;
} Dashboard;

/* For a failure's message: the address, all the text in sight, and any exceptions. */
const char *page_report(void);

/* Runs `qshield dashboard`. */
Dashboard run_dashboard(void);
void visit(int port, const char *token);
/* Returns once the old document is gone. */
void reload(void);

void tab_to(const char *selector);
/* By keyboard. */
void press_button(const char *selector);
/* With the mouse, which then leaves. */
void click(const char *selector);
void choose(const char *selector, const char *chosen);
/* Replaces what is in the search box. */
void search_for(const char *text);

/* "light" or "dark". */
void prefer(const char *scheme);
void resize(int width, int height);
/* Saves NAME.png in the folder TEST_SCREENSHOTS, if that is set. */
void take_screenshot(const char *name);

#endif
