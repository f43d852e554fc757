/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opening the host's perf events, and what to grant when that is refused.
 */

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hw/vpmu/kvm.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

enum {
    PARANOID_OPEN = 1,          /* up to here, anyone may watch the kernel */
    PARANOID_CLOSED = 3,        /* Debian's level, where CAP_PERFMON fails */
};

int vpmu_perf_open(struct perf_event_attr *attr)
{
    attr->size = sizeof(*attr);
    return syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool vpmu_perf_explain(const char *purpose, GError **error)
{
    int cause = errno;
    g_autofree char *text = NULL;
    int level;

    if (cause != EACCES && cause != EPERM) {
        return VPMU_FAIL(error, "cannot open %s: %s", purpose,
                         g_strerror(cause));
    }
    g_file_get_contents(PARANOID, &text, NULL, NULL);
    level = text ? g_ascii_strtoll(text, NULL, 10) : PARANOID_OPEN;
    if (level <= PARANOID_OPEN) {
        return VPMU_FAIL(error, "may not open %s; allow perf_event_open in the "
                         "container's seccomp profile or the security module",
                         purpose);
    }
    return VPMU_FAIL(error, "may not open %s, as kernel.perf_event_paranoid is "
                     "%d; set it to %d, or grant %s", purpose, level,
                     PARANOID_OPEN, level < PARANOID_CLOSED ? "CAP_PERFMON"
                                                            : "CAP_SYS_ADMIN");
}
