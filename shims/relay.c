#include "shims/relay.h"

#include "common/memory.h"
#include "shims/announcer.h"
#include "shims/channel.h"
#include "shims/transcript.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A submit that outlives its job's id by this much may have waited for the job. */
#define SHORTEST_JOB (20 * MILLISECOND)

enum { OUT, ERR, CHANNELS };

typedef struct {
    const Shim *shim;
    Child child;
    Channel channels[CHANNELS];
    bool is_joined; /* stderr shares stdout's channel, to keep their order */
    Transcript transcript;
    Announcer announcer;
    Moment id_shown;
} Relay;

typedef enum { CARRY_NOTHING, CARRY_ERRORS, CARRY_BOTH } Carrying;

static bool open_channels(Relay *relay, Carrying carrying)
{
    if (carrying == CARRY_NOTHING)
        return true;
    relay->is_joined = streams_share_destination();
    if (relay->is_joined)
        return channel_open(&relay->channels[OUT], STDOUT_FILENO);
    bool has_out = carrying == CARRY_BOTH && fcntl(STDOUT_FILENO, F_GETFD) >= 0;
    bool has_err = fcntl(STDERR_FILENO, F_GETFD) >= 0;
    return (!has_out || channel_open(&relay->channels[OUT], STDOUT_FILENO)) &&
           (!has_err || channel_open(&relay->channels[ERR], STDERR_FILENO));
}

/* Under a low ulimit the real command may still work where the shim cannot, so it takes the shim's place. */
static void start(Relay *relay, const Shim *shim, Carrying carrying)
{
    *relay = (Relay){.shim = shim, .channels = {NO_CHANNEL, NO_CHANNEL}, .transcript.command = shim->argv[0]};
    Channel *channels = relay->channels;
    bool has_started =
        open_channels(relay, carrying) && child_start(&relay->child, shim, channels[OUT].child_end,
                                                      channels[relay->is_joined ? OUT : ERR].child_end);
    for (size_t i = 0; i < CHANNELS; i++)
        (has_started ? channel_hand_over : channel_close)(&channels[i]);
    if (!has_started)
        shim_become_real_unmarked(shim);
}

static void mark_everywhere(Relay *relay, MarkKind kind, Bytes payload)
{
    shim_mark(relay->shim, kind, payload);
    announce(&relay->announcer);
}

static void carry_part(Relay *relay, size_t index)
{
    Channel *channel = &relay->channels[index];
    char chunk[PIPE_BUF];
    ssize_t got = read(channel->from, chunk, sizeof chunk);
    if (got <= 0) {
        channel_close(channel);
        return;
    }
    Bytes part = {chunk, (size_t)got};
    if (index == ERR || relay->is_joined)
        transcript_add_errors(&relay->transcript, part);
    bool may_show_ids = index == OUT && relay->shim->command->role == ROLE_SUBMIT;
    Bytes lines =
        may_show_ids ? transcript_add_output(&relay->transcript, part, channel->is_terminal) : (Bytes){0};
    if (lines.size) {
        mark_everywhere(relay, MARK_SUBMIT_OUTPUT, lines);
        relay->id_shown = relay->id_shown ? relay->id_shown : clock_now();
    }
    channel_pass_on(channel, &relay->child, part);
}

/* A daemon that the command leaves behind may keep a pipe open, so the child's end is what counts. */
static void carry_to_the_end(Relay *relay)
{
    for (bool is_done = false; !is_done;) {
        is_done = relay->child.has_ended;
        struct pollfd ready[CHANNELS];
        for (size_t i = 0; i < CHANNELS; i++)
            ready[i] = (struct pollfd){.fd = relay->channels[i].from, .events = POLLIN};
        child_poll(&relay->child, ready, CHANNELS, is_done ? 0 : MOMENT_NEVER_DUE);
        for (size_t i = 0; i < CHANNELS; i++) {
            if (relay->child.window_changed)
                channel_copy_window_size(&relay->channels[i]);
            if (ready[i].revents)
                carry_part(relay, i);
            is_done &= !ready[i].revents;
        }
        relay->child.window_changed = false;
    }
}

static bool reached_no_server(const Relay *relay, const char *const *args)
{
    int status = relay->child.wait_status;
    return WIFEXITED(status) && WEXITSTATUS(status) && transcript_shows_unreached(&relay->transcript, args);
}

static _Noreturn void finish(Relay *relay)
{
    announcer_release(&relay->announcer);
    child_end_alike(&relay->child);
}

_Noreturn void relay_submit(const Shim *shim)
{
    Relay relay;
    start(&relay, shim, CARRY_BOTH);
    announcer_prepare(&relay.announcer);
    carry_to_the_end(&relay);
    if (reached_no_server(&relay, NULL))
        finish(&relay);
    bool has_waited =
        relay.id_shown && (relay.child.wait_status || clock_now() - relay.id_shown > SHORTEST_JOB);
    shim_mark(shim, MARK_SUBMIT_END, transcript_finish(&relay.transcript));
    if (has_waited)
        shim_mark(shim, MARK_SUBMIT_WAITED, buffer_bytes(&relay.transcript.opening));
    if (has_waited || !relay.id_shown)
        announce(&relay.announcer);
    finish(&relay);
}

/* The shim cannot see when the job reaches the server, so it marks the start more than once. */
_Noreturn void relay_interactive(const Shim *shim)
{
    static const Duration AGAIN_AFTER[] = {300 * MILLISECOND, 2 * SECOND};
    shim_mark(shim, MARK_SUBMIT_BEGAN, (Bytes){0});
    Relay relay;
    start(&relay, shim, CARRY_NOTHING);
    Moment began = clock_now();
    for (size_t i = 0; i < COUNT_OF(AGAIN_AFTER) && !child_wait(&relay.child, began + AGAIN_AFTER[i]); i++) {
        mark_everywhere(&relay, MARK_SUBMIT_BEGAN, (Bytes){0});
        announcer_release(&relay.announcer);
    }
    child_wait(&relay.child, MOMENT_NEVER_DUE);
    mark_everywhere(&relay, MARK_SUBMIT_WAITED, (Bytes){0});
    finish(&relay);
}

/* Commands that do more than change jobs may open an editor or a prompt, which must keep the terminal. */
_Noreturn void relay_change(const Shim *shim)
{
    const ShimmedCommand *command = shim->command;
    bool may_converse = (command->is_generic || command->role == ROLE_MIXED) && isatty(STDOUT_FILENO);
    Relay relay;
    start(&relay, shim, may_converse ? CARRY_NOTHING : CARRY_ERRORS);
    announcer_prepare(&relay.announcer);
    carry_to_the_end(&relay);
    if (reached_no_server(&relay, shim_args(shim)))
        finish(&relay);
    Buffer args = {0};
    for (const char *const *argument = shim_args(shim); *argument; argument++)
        buffer_add(&args, (Bytes){*argument, strlen(*argument) + 1});
    if (command->is_generic || args.size > MARK_LARGEST_PAYLOAD)
        mark_everywhere(&relay, MARK_CHANGE_ALL, (Bytes){0});
    else
        mark_everywhere(&relay, MARK_CHANGE, buffer_bytes(&args));
    buffer_release(&args);
    finish(&relay);
}
