/* Carries one of the real command's streams through the shim. */
#ifndef QSHIELD_SHIMS_CHANNEL_H
#define QSHIELD_SHIMS_CHANNEL_H

#include "shims/child.h"

typedef struct {
    int to;        /* the caller's stream */
    int from;      /* -1 if it is closed or not in use */
    int child_end; /* until the child has it */
    bool is_terminal;
} Channel;

#define NO_CHANNEL ((Channel){-1, -1, -1, false})

/* A pipe; or a terminal if `to` is one, as the command would otherwise hold its output back. */
bool channel_open(Channel *channel, int to);
void channel_hand_over(Channel *channel);
void channel_copy_window_size(const Channel *channel);
/* If the caller takes no more, it closes the channel, so that the command learns of it too. */
void channel_pass_on(Channel *channel, Child *child, Bytes output);
void channel_close(Channel *channel);

#endif
