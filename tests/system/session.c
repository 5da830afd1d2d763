#include "tests/system/session.h"

#include "common/commands.h"
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Session session;

/* What the session lent out. Tests then need no clean-up code. */
static Words lent_texts;
static Ran **lent_runs;
static size_t lent_count;
static size_t lent_capacity;

static const char *lend(char *text)
{
    words_adopt(&lent_texts, text ? text : duplicate(""));
    return lent_texts.items[lent_texts.count - 1];
}

const char *session_path(const char *name)
{
    return lend(formatted("%s/%s", session.directory, name));
}

void session_set(const char *entry)
{
    environment_set(&session.environments[THROUGH_SHIMS], entry);
    environment_set(&session.environments[AROUND_SHIMS], entry);
}

void lift_budget(void)
{
    session_set("QSHIELD_RATE=60000");
    session_set("QSHIELD_BURST=1000");
}

void session_begin(const char *tree, const char *logged_path, const char *const *environment)
{
    session.runtime = formatted("%s/run", session.directory);
    session.environments[THROUGH_SHIMS] = words_from(environment);
    session.environments[AROUND_SHIMS] = words_from(environment);
    session_set(lend(formatted("QSHIELD_DIR=%s", session.runtime)));
    /* Other suites run as the same user, and their submits would expire this session's listings. */
    session_set(lend(formatted("QSHIELD_SHARED_DIR=%s/.cache/qshield", session.directory)));
    /* Root is cached only if it asks, and not by variables that sudo may have brought along. */
    session_set("QSHIELD_CACHE=yes");
    session_set("SUDO_UID=0");
    /* A proxy that a crashed test leaves behind goes by itself. */
    session_set("QSHIELD_IDLE_EXIT=5m");
    for (const char *const *name = ARGV("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"); *name; name++)
        if (getenv(*name))
            session_set(lend(formatted("%s=%s", *name, getenv(*name))));
    environment_set(&session.environments[THROUGH_SHIMS],
                    lend(formatted("PATH=%s/libexec/qshield/shims/%s:%s/bin:%s", tree, session.dialect, tree,
                                   logged_path)));
}

void session_end(void)
{
    if (!session.runtime)
        return;
    pid_t pid = proxy_pid();
    if (pid) {
        kill(pid, SIGCONT);
        shimmed(ARGV("qshield", "stop"));
        WAIT_UNTIL(!process_is_alive(pid));
        proxy_kill();
    }
    if (!getenv("TEST_KEEP"))
        must_run(ARGV("rm", "-rf", session.directory));
    while (lent_count) {
        ran_release(lent_runs[--lent_count]);
        free(lent_runs[lent_count]);
    }
    words_release(&lent_texts);
}

Launch launch_by(Route route, const char *const *argv)
{
    return (Launch){.argv = argv, .environment = words_list(&session.environments[route])};
}

const Ran *call_as(Route route, Streams streams, const char *const *argv)
{
    Launch launch = launch_by(route, argv);
    launch.streams = streams;
    Ran *ran = allocate(sizeof *ran);
    *ran = session.run(launch);
    lent_runs = make_room(lent_runs, lent_count, &lent_capacity, sizeof ran);
    lent_runs[lent_count++] = ran;
    return ran;
}

const Ran *shimmed(const char *const *argv)
{
    return call_as(THROUGH_SHIMS, STREAMS_APART, argv);
}

const Ran *real(const char *const *argv)
{
    return call_as(AROUND_SHIMS, STREAMS_APART, argv);
}

static bool is_status_command(Bytes line)
{
    Words argv = {0};
    for (Bytes word; bytes_take_word(&line, &word);)
        words_add_bytes(&argv, word);
    const ShimmedCommand *command = argv.count ? shimmed_command(session.dialect, argv.items[0]) : NULL;
    bool is_status = !command || command->role == ROLE_STATUS ||
                     (command->role == ROLE_MIXED && may_be_status_call(command, words_list(&argv) + 1));
    words_release(&argv);
    return is_status;
}

static size_t count_logged(const char *prefix)
{
    Buffer log = {0};
    read_file(session.log, 512 * MIB, &log);
    size_t count = 0;
    Bytes line;
    for (Bytes rest = buffer_bytes(&log); bytes_take_line(&rest, &line);)
        count += prefix ? bytes_starts(line, prefix) : is_status_command(line);
    buffer_release(&log);
    return count;
}

size_t real_status_commands(void)
{
    return count_logged(NULL);
}

size_t real_commands_like(const char *prefix)
{
    return count_logged(prefix);
}

const char *real_commands_text(void)
{
    Ran ran = process_run((Launch){.argv = ARGV("tail", "-n", "16", session.log)});
    buffer_release(&ran.err);
    return lend(ran.out.data);
}

const json_t *proxy_status(void)
{
    static json_t *status;
    json_decref(status);
    status = json_loads(buffer_text(&shimmed(ARGV("qshield", "status", "--json"))->out), 0, NULL);
    return status;
}

int64_t proxy_counter(const char *group, const char *name)
{
    const json_t *value = json_object_get(json_object_get(proxy_status(), group), name);
    return json_is_number(value) ? (int64_t)json_number_value(value) : -1;
}

const char *rejected_views(void)
{
    const json_t *views = json_object_get(proxy_status(), "views");
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(views); i++) {
        const json_t *view = json_array_get(views, i);
        const char *reason = json_string_value(json_object_get(view, "reason"));
        if (reason && *reason && !json_is_true(json_object_get(view, "trusted")))
            buffer_printf(&text, "%s: %s\n", json_string_value(json_object_get(view, "command")), reason);
    }
    return lend(text.data);
}

/* A pid in an old lock file may be somebody else's by now; only our proxy has that file open. */
static bool holds_open(pid_t pid, const char *path)
{
    bool found = false;
    for (int fd = 0; fd < 64 && !found; fd++) {
        char *link = formatted("/proc/%d/fd/%d", (int)pid, fd);
        char target[512] = "";
        found = readlink(link, target, sizeof target - 1) > 0 && strcmp(target, path) == 0;
        free(link);
    }
    return found;
}

pid_t proxy_pid(void)
{
    char *path = formatted("%s/proxy.lock", session.runtime);
    Buffer content = {0};
    read_file(path, KIB, &content);
    Bytes text = bytes_trim(buffer_bytes(&content));
    uint64_t pid = 0;
    bool runs = bytes_take_number(&text, &pid) && holds_open((pid_t)pid, path);
    buffer_release(&content);
    free(path);
    return runs ? (pid_t)pid : 0;
}

bool proxy_kill(void)
{
    pid_t pid = proxy_pid();
    if (!pid || kill(pid, SIGKILL) != 0)
        return false;
    WAIT_UNTIL(!process_is_alive(pid));
    return true;
}
