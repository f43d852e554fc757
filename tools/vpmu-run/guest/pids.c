/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The range of PIDs that the run uses. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "guest.h"

/* It stays open, as the command may unmount /proc. */
static int last_pid_fd;

void pids_set_next(pid_t pid)
{
    last_pid_fd = open("/proc/sys/kernel/ns_last_pid", O_RDWR | O_CLOEXEC);
    /* This fails, with no other effect, if the user has lowered pid_max. */
    dprintf(last_pid_fd, "%d", pid - 1);
}

pid_t pids_get_last(void)
{
    char text[16] = { };

    return pread(last_pid_fd, text, sizeof(text) - 1, 0) > 0 ? atoi(text) : 0;
}
