#include "tests/rest/browser.h"

#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMANDS_FD = 3, REPLIES_FD = 4 };

static pid_t browser;
static FILE *channel;
static const char *tab;
static Buffer exceptions;

static _Noreturn void become_browser(const char *directory, int channel_fd)
{
    int nothing = open("/dev/null", O_RDWR);
    int spare = fcntl(channel_fd, F_DUPFD, REPLIES_FD + 1);
    for (int fd = 0; fd <= REPLIES_FD; fd++)
        dup2(fd < COMMANDS_FD ? nothing : spare, fd);
    setpgid(0, 0);
    const char *const *argv =
        ARGV("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
             "--remote-debugging-pipe", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-crash-reporter", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,900",
             formatted("--user-data-dir=%s/browser", directory), "about:blank");
    const char *const *environment =
        ARGV("PATH=/usr/bin:/bin", formatted("HOME=%s", directory), formatted("TMPDIR=%s", directory),
             "DBUS_SESSION_BUS_ADDRESS=disabled:", "DBUS_SYSTEM_BUS_ADDRESS=disabled:", "LANG=en_US.UTF-8");
    execvpe(argv[0], (char *const *)argv, (char *const *)environment);
    _exit(127);
}

static json_t *next_message(void)
{
    static char *text;
    static size_t capacity;
    cr_assert(getdelim(&text, &capacity, '\0', channel) > 0, "Chromium does not answer");
    json_t *message = json_loads(text, JSON_ALLOW_NUL, NULL);
    if (strstr(text, "\"method\":\"Runtime.exceptionThrown\""))
        buffer_printf(&exceptions, "%s\n", text);
    return message;
}

const json_t *browser_command(const char *method, json_t *parameters)
{
    static int id;
    char *command = json_dumps(json_pack("{s:i, s:s, s:o*, s:s*}", "id", ++id, "method", method, "params",
                                         parameters, "sessionId", tab),
                               0);
    cr_assert(write_all(fileno(channel), (Bytes){command, strlen(command) + 1}));
    json_t *reply;
    while (json_integer_value(json_object_get(reply = next_message(), "id")) != id)
        json_decref(reply);
    return json_object_get(reply, json_object_get(reply, "result") ? "result" : "error");
}

void browser_open(const char *directory)
{
    int ends[2];
    struct timeval patience = {PATIENCE / SECOND, 0};
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    cr_assert_eq(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    browser = fork();
    if (browser == 0)
        become_browser(directory, ends[1]);
    close(ends[1]);
    channel = fdopen(ends[0], "r");
    const json_t *target = browser_command("Target.createTarget", json_pack("{s:s}", "url", "about:blank"));
    const json_t *attached = browser_command(
        "Target.attachToTarget",
        json_pack("{s:O, s:b}", "targetId", json_object_get(target, "targetId"), "flatten", true));
    tab = json_string_value(json_object_get(attached, "sessionId"));
    cr_assert(tab, "Chromium opened no tab");
    browser_command("Runtime.enable", NULL);
}

void browser_close(void)
{
    if (browser <= 0)
        return;
    kill(-browser, SIGKILL);
    waitpid(browser, NULL, 0);
}

const char *browser_value(const char *expression)
{
    const json_t *reply = browser_command(
        "Runtime.evaluate",
        json_pack("{s:s, s:b}", "expression", formatted("(async () => String(await (%s)))()", expression),
                  "awaitPromise", true));
    const char *value = json_string_value(json_object_get(json_object_get(reply, "result"), "value"));
    return value ? value : json_dumps(reply, JSON_ENCODE_ANY);
}

void browser_press(const char *key)
{
    static const struct {
        const char *name;
        int code;
        const char *text;
    } NAMED[] = {{"Backspace", 8, ""}, {"Tab", 9, ""},   {"Enter", 13, "\r"},  {"Escape", 27, ""},
                 {"End", 35, ""},      {"Home", 36, ""}, {"ArrowDown", 40, ""}};
    int code = 0;
    const char *text = key;
    for (size_t i = 0; i < COUNT_OF(NAMED); i++)
        if (strcmp(key, NAMED[i].name) == 0) {
            code = NAMED[i].code;
            text = NAMED[i].text;
        }
    for (const char *const *type = ARGV("keyDown", "keyUp"); *type; type++)
        browser_command("Input.dispatchKeyEvent", json_pack("{s:s, s:s, s:i, s:s}", "type", *type, "key", key,
                                                            "windowsVirtualKeyCode", code, "text", text));
}

const char *browser_exceptions(void)
{
    return buffer_text(&exceptions);
}
