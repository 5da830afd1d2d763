#include "proxy/cli/config.h"

#include "proxy/cache/run/redis.h"
#include "proxy/cache/run/shared_budget.h"
#include "proxy/settings/check.h"
#include "proxy/settings/settings.h"
#include "proxy/settings/table.h"

#include <getopt.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char HELP[] =
    "usage: qshield config [--user NAME]\n"
    "       qshield config --check [FILE]\n"
    "\n"
    "Prints each effective setting and where it came from.\n"
    "\n"
    "  --user NAME     show what the site's file gives that user\n"
    "  --check [FILE]  name each fault of FILE, or of " SITE_FILE ", and exit with 1 if\n"
    "                  there is one; a file called `config` is checked as a user's\n";

static void print_lines(const char *prefix, const Words *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        fprintf(stderr, "%s%s\n", prefix, lines->items[i]);
}

static int check_file(const char *path)
{
    Words errors = {0};
    Words warnings = {0};
    settings_check(path, REDIS_LACK, &errors, &warnings);
    print_lines("", &errors);
    print_lines("warning: ", &warnings);
    bool good = errors.count == 0;
    if (good)
        printf("%s: ok\n", path);
    words_release(&errors);
    words_release(&warnings);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_problems(SettingsSources *sources, const char *const *environment, const Settings *settings)
{
    Words problems = {0};
    Buffer cause = {0};
    settings_problems(sources, environment, &problems);
    if (settings->shared_budget[0] && !shared_budget_check(settings, &cause))
        words_add(&problems, buffer_text(&cause));
    print_lines("warning: ", &problems);
    buffer_release(&cause);
    words_release(&problems);
}

static int show_settings(uid_t user, const char *const *environment)
{
    SettingsSources *sources = settings_open_at(SITE_FILE, 0, user, environment);
    Settings settings;
    Buffer origins[SETTING_COUNT] = {0};
    settings_explain(sources, environment, &settings, origins);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        Buffer value = {0};
        setting_show(&SETTINGS[i], &settings, &value);
        printf("%-19s = %-8s # %s\n", SETTINGS[i].name, buffer_text(&value), buffer_text(&origins[i]));
        buffer_release(&value);
        buffer_release(&origins[i]);
    }
    fflush(stdout);
    print_problems(sources, environment, &settings);
    settings_close(sources);
    return EXIT_SUCCESS;
}

static int show_settings_of(const char *name)
{
    const struct passwd *account = getpwnam(name);
    if (account)
        return show_settings(account->pw_uid, SITE_FILE_ALONE);
    fprintf(stderr, "qshield config: this host knows no user \"%s\"\n", name);
    return EXIT_FAILURE;
}

static int refuse_usage(void)
{
    fputs(HELP, stderr);
    return 2;
}

int config_main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"check", optional_argument, NULL, 'c'},
                                            {"user", required_argument, NULL, 'u'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    bool check = false;
    const char *path = NULL;
    const char *user = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", OPTIONS, NULL)) != -1;)
        switch (option) {
        case 'c':
            check = true;
            path = optarg;
            break;
        case 'u':
            user = optarg;
            break;
        case 'h':
            fputs(HELP, stdout);
            return EXIT_SUCCESS;
        default:
            return refuse_usage();
        }
    if (check && !path)
        path = optind < argc ? argv[optind++] : SITE_FILE;
    if (optind < argc || (check && user))
        return refuse_usage();
    if (check)
        return check_file(path);
    return user ? show_settings_of(user) : show_settings(geteuid(), (const char *const *)environ);
}
