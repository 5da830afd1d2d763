/* What the tests of REST share. Every response that they get through here is held against openapi.json. */
#ifndef QSHIELD_TESTS_REST_H
#define QSHIELD_TESTS_REST_H

#include "tests/rest/openapi.h"
#include "tests/support/expect.h"
#include "tests/system/standin_session.h"

#include <criterion/criterion.h>
#include <string.h>

/* Markup, a terminal's escape, a C1 control, a byte that is not UTF-8, and a letter that is. */
#define ODD_NAME "<script>window.ran=1</script>\x1b[31m\xc2\x9b\xff\xc3\xa9"

/* For a suite's `.init`; its `.fini` is session_end. Jobs 1 to 5 are held, and named g1 to g5. */
void with_five_jobs(void);
/* The same, with a proxy that has not yet asked the scheduler. */
void with_proxy(void);
/* Starts the proxy in the session's present environment. */
void start_proxy(void);
/* Through the shims, as in `submit("fails", "exit 3")`. */
void submit(const char *name, const char *script);
size_t roster_refreshes(void);
/* Skips the test if a program is missing, unless TEST_NO_SKIP is set. */
void need_program(const char *name);

/* The results of these last until the test ends. `port` is 0 for the socket. */
const Response *request_at(int port, const char *line, const char *const *headers);
const Response *request(const char *line);
/* The body of a 200. */
const json_t *get_json(const char *target);
const json_t *body_json(const Response *response);
/* Follows a path such as "jobs/0/id", and gives that value as JSON text; "" if there is none. */
const char *member(const json_t *json, const char *path);
/* The ids of a page, each followed by a blank. */
const char *ids_in(const json_t *page);

#define expect_same(actual, expected)                                                                        \
    do {                                                                                                     \
        const char *found = (actual);                                                                        \
        cr_expect(strcmp(found, expected) == 0, "%s is not %s, but: %s", #actual, expected, found);          \
    } while (0)

#endif
