/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's end of the ports: messages, and the command's streams. */

#ifndef VPMU_RUN_LINK_H
#define VPMU_RUN_LINK_H

#include "protocol.h"
#include "reader.h"

typedef struct Stream {
    struct Link *link;
    int fd;
    int error;  /* of a read or write, but not of a reader that went away */
    gint ended;
} Stream;

typedef struct Link {
    const int *ports;
    Reader control;
    Stream streams[STREAM_COUNT];
    GBytes *job;
    bool booted, ready, exited, finished; /* what the guest has said */
    int wait_status;
    int first_pid, last_pid;
    unsigned finishing_count;   /* of GUEST_FINISHING messages */
} Link;

void link_open(Link *link, const int *ports);
void link_send(Link *link, MessageType type, int64_t value);
void link_send_job(Link *link, GBytes *job);
void link_send_window_size(Link *link);
void link_start_streams(Link *link, const StreamLayout *layout);
bool link_output_ended(Link *link);

#endif
