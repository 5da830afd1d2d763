/* The page of the site service, which shows every user's jobs. */
#include "tests/rest/visitor.h"
#include "tests/service/checks.h"

#define TOKEN "0123456789abcdef+/23456789abcde="
enum { PORT = 8400 };

static void tear_down(void)
{
    browser_close();
    cluster_end();
}

Test(page, shows_all_users_jobs_and_no_logs, .init = begin_on_stand_in, .fini = tear_down)
{
    submit_held(1, "first", NULL);
    submit_held(2, "second", NULL);
    set_site_file(SERVICE_SECTION "listen = 8400\n");
    set_secret("tokens", TOKEN);
    service_start(0);
    browser_open(CLUSTER_ROOT);
    visit(PORT, TOKEN);
    await_value(TEXTS_OF(".has-user #rows .column-user"), "user2,user1");
    take_screenshot("service");
    choose("#user", "user1");
    await_value(COLUMN("name"), "first");
    click("#rows tr");
    await_value(TEXT_OF("dialog[open] #job-name"), "first");
    await_value("['log-section', 'refresh', 'activity'].every((id) => document.getElementById(id).hidden)",
                "true");
    await_value(NOTICE, "");
    cr_expect_str_empty(browser_exceptions());
}
