/* The shim. It links libc alone and holds no cache policy: it asks the proxy, and does as it is told. */
#include "common/clock.h"
#include "common/files.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/site_file.h"
#include "common/version.h"
#include "common/wire.h"
#include "common/words.h"
#include "shims/client.h"
#include "shims/commands.h"
#include "shims/lookup.h"
#include "shims/relay.h"
#include "shims/spawn.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_RETRY_PAUSE (8 * SECOND)

/* When a proxy dies, its callers would all run the real command; a new proxy answers them with one. */
enum { MOST_LOST_PROXIES = 4 };

__attribute__((section(".note.qshield"), used, aligned(4))) static const struct {
    uint32_t name_size;
    uint32_t description_size;
    uint32_t type;
    char name[16];
} SHIM_NOTE = {sizeof SHIM_NOTE_NAME, 0, 1, SHIM_NOTE_NAME};

typedef struct {
    const ShimmedCommand *command;
    RealProgram real;
    char **argv;
    size_t arg_count;
    unsigned flags;
} Shim;

static unsigned stream_flags(void)
{
    unsigned terminal = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) ? WIRE_TERMINAL : 0;
    return terminal | (streams_share_destination() ? WIRE_ONE_DESTINATION : 0);
}

/* The budget holds with no proxy too: `qshield pass` waits for it. */
static _Noreturn void run_without_proxy(const Shim *shim)
{
    char qshield[PATH_MAX];
    if (find_qshield(qshield)) {
        const char **argv = allocate((shim->arg_count + 5) * sizeof *argv);
        argv[0] = "qshield";
        argv[1] = "pass";
        argv[2] = shim->real.path;
        memcpy(argv + 3, shim->argv, (shim->arg_count + 1) * sizeof *argv);
        execv(qshield, (char *const *)argv);
        free(argv);
    }
    if (shim->command->role == ROLE_MIXED)
        relay_change(shim->real.path, shim->argv);
    become_real_program(shim->real.path, shim->argv);
}

static bool copy_to_stdout(int fd)
{
    static char chunk[128 * KIB];
    ssize_t got = 0;
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        if (!write_all(STDOUT_FILENO, (Bytes){chunk, (size_t)got}))
            return true; /* the real commands do not report that either */
    return got == 0;
}

static int open_answer(const Runtime *runtime, Bytes name)
{
    char *path = formatted(RUNTIME_ANSWERS "/%.*s", BYTES_ARG(name));
    int fd = openat(runtime->fd, path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd;
}

/* Returns only if a newer answer has replaced the file. */
static void print_and_exit(const Shim *shim, Runtime *runtime, const Reply *reply)
{
    int file = reply->action == ACTION_PRINT_FILE ? open_answer(runtime, reply->out) : -1;
    if (reply->action == ACTION_PRINT_FILE && file < 0)
        return;
    if (file < 0) {
        write_all(STDOUT_FILENO, reply->out);
    } else if (!copy_to_stdout(file)) {
        fprintf(stderr, "qshield: cannot read the stored answer in %s: %m\n", runtime->path);
        _exit(EXIT_CANNOT_RUN);
    }
    write_all(STDERR_FILENO, reply->err);
    if (reply->overdue_age && (shim->flags & WIRE_TERMINAL))
        fprintf(stderr,
                "qshield: this answer is %u s old: the scheduler is slow or down, or the budget is spent\n",
                reply->overdue_age);
    _exit(reply->status);
}

/* Returns CONTACT_MADE if the proxy wants to be asked again. */
static Contact ask_once(Shim *shim, Bytes body)
{
    Runtime runtime;
    if (runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return CONTACT_NO_PROXY;
    HttpResponse response;
    Reply reply = {0};
    Contact contact =
        client_exchange(&runtime, START_IF_NEEDED, &(HttpRequest){"POST", WIRE_ROUTE, body}, &response);
    if (contact == CONTACT_MADE && (response.status != 200 || !wire_decode_reply(response.body, &reply)))
        contact = CONTACT_NO_PROXY;
    if (reply.action == ACTION_PRINT || reply.action == ACTION_PRINT_FILE) {
        print_and_exit(shim, &runtime, &reply);
        contact = CONTACT_LOST;
    }
    if (reply.action == ACTION_NOTICE) {
        write_all(STDERR_FILENO, reply.err);
        shim->flags |= WIRE_HAD_NOTICE;
    }
    runtime_close(&runtime);
    buffer_release(&response.raw);
    if (reply.action == ACTION_RUN)
        become_real_program(shim->real.path, shim->argv);
    if (reply.action == ACTION_CHANGE)
        relay_change(shim->real.path, shim->argv);
    return contact;
}

static bool encode_request(const Shim *shim, Buffer *body)
{
    WireRequest request = {
        .version = QSHIELD_VERSION,
        .flags = shim->flags,
        .parent = getppid(),
        .command = shim->argv[0],
        .real_path = shim->real.path,
        .real_identity = shim->real.identity,
        .args = (const char *const *)shim->argv + 1,
        .arg_count = shim->arg_count,
        .environment = (const char *const *)environ,
    };
    buffer_resize(body, 0);
    wire_encode_request(&request, body);
    return body->size <= LIMIT_REQUEST_BYTES;
}

static _Noreturn void ask_proxy(Shim *shim)
{
    Buffer body = {0};
    Duration pause = MILLISECOND;
    for (int lost = 0; lost < MOST_LOST_PROXIES && encode_request(shim, &body);) {
        Contact contact = ask_once(shim, buffer_bytes(&body));
        if (contact == CONTACT_NO_PROXY || contact == CONTACT_STUCK)
            break;
        lost += contact == CONTACT_LOST;
        clock_sleep(pause);
        pause = earlier_of(2 * pause, LONGEST_RETRY_PAUSE);
    }
    buffer_release(&body);
    run_without_proxy(shim);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_NOT_FOUND;
    char *slash = strrchr(argv[0], '/');
    if (slash)
        argv[0] = slash + 1;
    Shim shim = {.command = shimmed_command(NULL, argv[0]), .argv = argv, .arg_count = (size_t)argc - 1};
    if (!shim.command) {
        fprintf(stderr, "qshield: cannot stand in for %s: it is not a scheduler command that qshield knows\n",
                argv[0]);
        return EXIT_NOT_FOUND;
    }
    if (!real_program_behind_shim(argv[0], &shim.real)) {
        fprintf(stderr, "qshield: cannot run %s: the real command was not found on PATH after the shim\n",
                argv[0]);
        return EXIT_NOT_FOUND;
    }
    if (argc == 2 && list_has((const char *const[]){"--help", "--usage", "--version", NULL}, argv[1]))
        become_real_program(shim.real.path, argv);
    Role role = shim.command->role;
    if (role == ROLE_SUBMIT)
        relay_submit(shim.real.path, argv);
    if (role == ROLE_CHANGE ||
        (role == ROLE_MIXED && !may_be_status_call(shim.command, (const char *const *)argv + 1)))
        relay_change(shim.real.path, argv);
    shim.flags = stream_flags() | (bypass_wanted() ? WIRE_BYPASS : 0);
    if ((shim.flags & WIRE_BYPASS) && access(SITE_FILE, F_OK) != 0)
        run_without_proxy(&shim);
    ask_proxy(&shim);
}
