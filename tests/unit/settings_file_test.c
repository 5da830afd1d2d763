#include "common/memory.h"
#include "proxy/settings/address.h"
#include "proxy/settings/check.h"
#include "proxy/settings/table.h"
#include "tests/unit/settings_site_fixture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

TestSuite(settings_file, .init = scratch_begin, .fini = scratch_end);

Test(settings_file, files_as_people_save_them_read_alike)
{
    static const char *const FILES[] = {
        "[limits]\nmin_interval = 90s\nmax_rate = 6\n",
        "\xef\xbb\xbf[limits]\r\nmin_interval = 90s\r\nmax_rate = 6",
        "# old Mac\r[limits]\rmin_interval = 90\rmax_rate = 6\r",
        "[limits]\n\u00a0min_interval\u00a0=\u00a090s\nmax_rate = 6\u00a0# pasted\n",
        "  [ Limits ]  # ours\n\tMIN_INTERVAL=1.5M\n\n\tMax-Rate : 6.0 ; a minute\n",
        "[limits]\nmin_interval = \"90 seconds\" # why\n    max rate = '6'\nmax_rate = 6\n",
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        open_files(FILES[i], NULL);
        cr_expect_str_empty(problems_with(NULL), "file %zu: %s", i, problems_with(NULL));
        cr_expect(resolved(NULL).min_interval == 90 * SECOND && resolved(NULL).max_rate == 6, "file %zu", i);
    }
}

Test(settings_file, each_fault_is_named_with_its_line)
{
    static const char *const CASES[][2] = {
        {"[limits]\nmax_rte = 5", "site.conf:2: unknown setting \"max_rte\"; did you mean max_rate?\n"},
        {"[limits]\r\n\r\nrate = 5", "site.conf:3: rate belongs under [defaults]; did you mean max_rate?\n"},
        {"max_rate = 5", "site.conf:1: max_rate belongs under [limits]\n"},
        {"[user a]\nsite_rate = 5", "site.conf:2: site_rate belongs under [limits]\n"},
        {"[limits]\nmax_rate 5\n[limits\nmax_rate = 1",
         "site.conf:2: expected NAME = VALUE\nsite.conf:3: a sec"},
        {"[limit]\nmax_rate = 5", "site.conf:1: unknown section [limit];"},
        {"[user]", "site.conf:1: unknown section [user];"},
        {"[user a, b]", "site.conf:1: [user a, b] names several"},
        {"[limits]\nmax_rate = 1,000", "site.conf:2: max_rate must be a plain number"},
        {"[limits]\nmax_rate = 5\nmax_rate = 6",
         "site.conf:3: max_rate already has another value on line 2\n"},
        {"[limits]\nallow_bypass = never", "site.conf:2: allow_bypass must be yes or no, not \"never\"\n"},
        {"[defaults]\ninterval = 0", "site.conf:2: interval must be from 0.001s to 1d, not 0\n"},
        {"[defaults]\n\x1b[2J = 1", "site.conf:2: unknown setting \"\\x1b[2J\";"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        open_files(CASES[i][0], NULL);
        cr_expect(bytes_starts(bytes_of(problems_with(NULL)), CASES[i][1]), "%s", problems_with(NULL));
    }
}

Test(settings_file, a_long_comment_is_fine_and_a_long_value_is_refused_not_cut)
{
    char *text = formatted("# %0300d\nrate = 7 # %0300d\ncors_origins = http://%0300d\n", 0, 0, 0);
    open_files(NULL, text);
    cr_expect_str_eq(problems_with(NULL), "config:3: the line is longer than 196 bytes\n");
    cr_expect(resolved(NULL).rate == 7 && resolved(NULL).cors_origins[0] == '\0');
    free(text);
}

Test(settings_file, what_is_not_text_is_refused_at_once)
{
    must_run(ARGV("sh", "-c", "printf '\\377\\376r\\0a\\0' >qshield/config"));
    cr_assert_eq(mkfifo("site.conf", 0644), 0);
    open_files(NULL, NULL);
    cr_expect_str_eq(problems_with(NULL), "site.conf: cannot read it: not a regular file\n"
                                          "config: it holds NUL bytes, as UTF-16 does; save it as UTF-8\n");
}

Test(settings_file, times_take_units_and_nothing_else)
{
    Duration read = 0;
    cr_expect(duration_parse("30", &read) && read == 30 * SECOND);
    cr_expect(duration_parse("0.25s", &read) && read == 250 * MILLISECOND);
    cr_expect(duration_parse("5 min", &read) && read == 5 * MINUTE);
    cr_expect(duration_parse("2d", &read) && read == 48 * HOUR);
    for (const char *const *bad = ARGV("", "s", "-1", "nan", "inf", "0x10", "1e3", "1,5", "1.2.3", "5x",
                                       "1m30s", "99999999999999999999999d");
         *bad; bad++)
        cr_expect_not(duration_parse(*bad, &read), "%s", *bad);
}

Test(settings_file, listen_is_loopback_only)
{
    struct sockaddr_storage address;
    for (const char *const *good = ARGV("0", "8080", "localhost:1", "127.1.2.3:80", "[::1]:80"); *good;
         good++)
        cr_expect(listen_address_parse(*good, &address), "%s", *good);
    for (const char *const *bad = ARGV("0.0.0.0:80", "192.0.2.1:80", "[::]:80", "65536", "127.0.0.1", ":80");
         *bad; bad++)
        cr_expect_not(listen_address_parse(*bad, &address), "%s", *bad);
}

Test(settings_file, a_server_address_is_a_url)
{
    ServerAddress server;
    cr_assert(server_address_parse("valkey://me:p%40ss:@x@[::1]:7000/0", &server));
    cr_expect_str_eq(server.user, "me");
    cr_expect_str_eq(server.password, "p@ss:@x");
    cr_expect(strcmp(server.host, "::1") == 0 && server.port == 7000);
    cr_expect(server_address_parse("localhost", &server) && server.port == 6379 && !server.password[0]);
    cr_expect(server_address_parse("unix://:pw@/run/r.sock", &server) && server.port == 0);
    for (const char *const *bad = ARGV("rediss://h", "redis://h/2", "redis://h:0", "redis://", "a b"); *bad;
         bad++)
        cr_expect_not(server_address_parse(*bad, &server), "%s", *bad);
}

Test(settings_file, the_password_is_never_shown)
{
    open_files(
        "[limits]\nshared_budget = redis://u:secret@h:x\nshared_budget redis://u:secret@h\nsecret@h:1\n"
        "shared = redis://u:secret@h\n",
        NULL);
    cr_expect(strstr(problems_with(NULL), ":5: ") && !strstr(problems_with(NULL), "secret"));

    open_files("[limits]\nshared_budget = u:secret@h\n", NULL);
    Settings settings = resolved(NULL);
    Buffer shown = {0};
    setting_show(&SETTINGS[SETTING_SHARED_BUDGET], &settings, &shown);
    cr_expect_str_eq(buffer_text(&shown), "redis://u:***@h:6379");
    buffer_release(&shown);
}

Test(settings_file, check_warns_of_what_is_valid_but_idle)
{
    scratch_write("draft", "[limits]\nsite_rate = 5\n[group no such group]\nmax_rate = 1\n");
    Words errors = {0};
    Words warnings = {0};
    settings_check("draft", NULL, &errors, &warnings);
    cr_expect_eq(errors.count, 0);
    cr_expect(list_has(words_list(&warnings), "draft:2: without shared_budget, site_rate has no effect"));
    cr_expect(list_has(words_list(&warnings), "draft:4: this host knows no group \"no such group\""));
    settings_check("missing", NULL, &errors, &warnings);
    cr_expect(words_are(&errors, ARGV("missing: cannot open it: no such file")));
    words_release(&errors);
    words_release(&warnings);
}
