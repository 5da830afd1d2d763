#include "shims/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

void channel_copy_window_size(const Channel *channel)
{
    struct winsize size;
    if (channel->is_terminal && ioctl(channel->to, TIOCGWINSZ, &size) == 0)
        ioctl(channel->from, TIOCSWINSZ, &size);
}

static bool open_terminal_pair(int like, int ends[2])
{
    char name[64];
    struct termios modes;
    if (tcgetattr(like, &modes) != 0)
        return false;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0
                  ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)
                  : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    modes.c_oflag &= ~(tcflag_t)OPOST; /* the caller's terminal does that */
    tcsetattr(ends[1], TCSANOW, &modes);
    return true;
}

bool channel_open(Channel *channel, int to)
{
    int ends[2];
    bool is_terminal = open_terminal_pair(to, ends);
    if (!is_terminal && pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *channel = (Channel){to, ends[0], ends[1], is_terminal};
    channel_copy_window_size(channel);
    return true;
}

void channel_hand_over(Channel *channel)
{
    if (channel->child_end >= 0)
        close(channel->child_end);
    channel->child_end = -1;
}

/* Once the command is killed, a caller that does not read holds the shim no longer. */
static bool write_to_caller(int to, Child *child, Bytes output)
{
    while (output.size) {
        bool killed = child->has_ended && WIFSIGNALED(child->wait_status);
        struct pollfd room = {.fd = to, .events = POLLOUT};
        child_poll(child, &room, 1, killed ? 0 : MOMENT_NEVER_DUE);
        if (!room.revents && killed)
            return false;
        ssize_t written = room.revents ? write(to, output.data, output.size) : 0;
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return false;
        output = bytes_after(output, written > 0 ? (size_t)written : 0);
    }
    return true;
}

void channel_pass_on(Channel *channel, Child *child, Bytes output)
{
    if (!write_to_caller(channel->to, child, output))
        channel_close(channel);
}

void channel_close(Channel *channel)
{
    channel_hand_over(channel);
    if (channel->from >= 0)
        close(channel->from);
    *channel = NO_CHANNEL;
}
