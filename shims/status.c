#include "shims/status.h"

#include "common/files.h"
#include "common/memory.h"
#include "common/site_file.h"
#include "common/version.h"
#include "common/wire.h"
#include "shims/client.h"
#include "shims/in_job.h"
#include "shims/iterate.h"
#include "shims/relay.h"
#include "shims/turn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_RETRY_PAUSE (8 * SECOND)

/* When a proxy dies, its callers would all run the real command; a new proxy answers them with one. */
enum { MOST_LOST_PROXIES = 4 };

typedef struct {
    const Shim *shim;
    unsigned flags;
    Buffer body;
    pid_t refused_by; /* the starter of the last proxy that said to ask again */
} Asking;

/* With no word from the helper, a mixed command may be a change that only its dialect can tell. */
static _Noreturn void run_by_turn(const Shim *shim, Turn turn)
{
    bool may_change = shim->command->role == ROLE_MIXED && !shim->command->is_generic;
    if (turn == TURN_CHANGE || (turn == TURN_UNKNOWN && may_change))
        relay_change(shim);
    shim_become_real(shim);
}

/* The budget holds with no proxy too. */
static _Noreturn void run_without_proxy(const Shim *shim)
{
    run_by_turn(shim, turn_take(shim, PASS_CALL));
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
static void print_and_exit(const Runtime *runtime, const Reply *reply, unsigned flags)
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
    if (reply->overdue_age && (flags & WIRE_TERMINAL))
        fprintf(stderr,
                "qshield: this answer is %u s old: the scheduler is slow or down, or the budget is spent\n",
                reply->overdue_age);
    _exit(reply->status);
}

static bool encode_request(Asking *asking)
{
    const Shim *shim = asking->shim;
    WireRequest request = {
        .version = QSHIELD_VERSION,
        .flags = asking->flags,
        .parent = getppid(),
        .command = shim->argv[0],
        .real_path = shim->real.path,
        .real_identity = shim->real.identity,
        .args = shim_args(shim),
        .arg_count = shim->arg_count,
        .environment = (const char *const *)environ,
    };
    buffer_resize(&asking->body, 0);
    wire_encode_request(&request, &asking->body);
    return asking->body.size <= LIMIT_REQUEST_BYTES;
}

/*
 * A full proxy says to ask again, and so does one that leaves for a newer shim's sake. If the installed
 * qshield is the older one, each new proxy will say the same.
 */
static Contact judge_refusal(Asking *asking, pid_t starter)
{
    bool is_another = asking->refused_by && asking->refused_by != starter;
    asking->refused_by = starter;
    return starter == getpid() ? CONTACT_NO_PROXY : is_another ? CONTACT_LOST : CONTACT_MADE;
}

/* Returns CONTACT_MADE if the proxy wants to be asked again. */
static Contact obey(Asking *asking, const Runtime *runtime, const HttpResponse *response)
{
    Reply reply;
    if (response->status != 200 || !wire_decode_reply(response->body, &reply))
        return CONTACT_STUCK;
    switch (reply.action) {
    case ACTION_PRINT:
    case ACTION_PRINT_FILE:
        print_and_exit(runtime, &reply, asking->flags);
        return CONTACT_LOST;
    case ACTION_RUN:
        shim_become_real(asking->shim);
    case ACTION_CHANGE:
        /* For a generic command the table has had the last word, and the proxy knows no dialect for it. */
        run_by_turn(asking->shim, asking->shim->command->is_generic ? TURN_RUN : TURN_CHANGE);
    case ACTION_NOTICE:
        write_all(STDERR_FILENO, reply.err);
        asking->flags |= WIRE_HAD_NOTICE;
        return CONTACT_MADE;
    default:
        return judge_refusal(asking, response->starter);
    }
}

static Contact ask_once(Asking *asking, Starting starting)
{
    Runtime runtime;
    if (!encode_request(asking) || runtime_open(&runtime) != DIRECTORY_PRIVATE)
        return CONTACT_STUCK;
    HttpResponse response;
    HttpRequest request = {"POST", WIRE_ROUTE, buffer_bytes(&asking->body)};
    Contact contact = client_exchange(&runtime, starting, &request, &response);
    if (contact == CONTACT_MADE)
        contact = obey(asking, &runtime, &response);
    else if (contact == CONTACT_LOST && response.starter == getpid() && !response.was_read)
        contact = CONTACT_NO_PROXY; /* it cannot run here, and nor could the next */
    runtime_close(&runtime);
    buffer_release(&response.raw);
    return contact;
}

/* Returns only if no proxy has answered: CONTACT_NO_PROXY if none runs. */
static Contact ask_proxy(Asking *asking, Starting starting)
{
    Duration pause = MILLISECOND;
    for (int lost = 0; lost < MOST_LOST_PROXIES;) {
        Contact contact = ask_once(asking, starting);
        if (contact == CONTACT_NO_PROXY || contact == CONTACT_STUCK)
            return contact;
        lost += contact == CONTACT_LOST;
        clock_sleep(pause);
        pause = earlier_of(2 * pause, LONGEST_RETRY_PAUSE);
    }
    return CONTACT_LOST;
}

/* A bypass needs the proxy only to learn whether the site allows it, or to go ahead of those who wait. */
static void try_bypass(const Shim *shim)
{
    Turn turn = access(SITE_FILE, F_OK) == 0 ? TURN_WOULD_WAIT : turn_take(shim, PASS_IF_NO_WAIT);
    if (turn != TURN_WOULD_WAIT)
        run_by_turn(shim, turn);
}

_Noreturn void answer_status_call(const Shim *shim, Caching caching)
{
    Duration period = iteration_period(shim->argv[0], shim_args(shim));
    if (period)
        relay_iterations(shim, period);
    JobCall job_call = count_job_call(shim);
    if (job_call == JOB_CALL_ABOUT_ITSELF)
        shim_become_real(shim);
    if (caching != POLICY_CACHED)
        run_without_proxy(shim);
    Asking asking = {.shim = shim};
    asking.flags = (streams_are_terminals() ? WIRE_TERMINAL : 0) |
                   (streams_share_destination() ? WIRE_ONE_DESTINATION : 0) |
                   (bypass_wanted() ? WIRE_BYPASS : 0);
    if (asking.flags & WIRE_BYPASS)
        try_bypass(shim);
    if (ask_proxy(&asking, IF_RUNNING) == CONTACT_NO_PROXY && job_call == JOB_CALL_USUAL &&
        policy_find(LOOK_FULLY).caching == POLICY_CACHED)
        ask_proxy(&asking, START_IF_NEEDED);
    buffer_release(&asking.body);
    run_without_proxy(shim);
}
