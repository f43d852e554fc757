/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Linux wakes whoever polls a signalfd for every signal in the process.  A
 * guest could so keep the main loop busy through its own vCPU's signals.  Here
 * a thread that waits for the main loop's signals alone takes the signalfd's
 * place.
 */

#include "qemu/osdep.h"
#include <glib-unix.h>
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "vpmu-vcpu.h"

static sigset_t signals;
static int ends[2];

/* QEMU's own stand-in for a signalfd would lose a memory error's address. */
static void *relay_signals(void *unused)
{
    for (;;) {
        struct qemu_signalfd_siginfo record = { };
        siginfo_t info;

        if (sigwaitinfo(&signals, &info) > 0) {
            record.ssi_signo = info.si_signo;
            record.ssi_code = info.si_code;
            record.ssi_addr = (uintptr_t)info.si_addr;
            if (qemu_write_full(ends[1], &record, sizeof(record)) <= 0) {
                return NULL;
            }
        }
    }
}

bool vpmu_kvm_replace_signalfd(Error **errp)
{
    int signalfd = main_loop_signalfd(&signals);
    QemuThread thread;

    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL) ||
        !g_unix_set_fd_nonblocking(ends[0], true, NULL) ||
        dup3(ends[0], signalfd, O_CLOEXEC) < 0) {
        error_setg_errno(errp, errno, "vpmu: cannot make a pipe for signals");
        return false;
    }
    close(ends[0]);
    qemu_thread_create(&thread, "vpmu-signals", relay_signals, NULL,
                       QEMU_THREAD_DETACHED);
    return true;
}
