/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The access times that the command sees. Reading a file changes its access
 * time on the host, so one run would change the input of the next. Each is
 * replaced by the file's modification time.
 */

#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tracer.h"

/* Where a call has its result. Both kinds of time take 16 bytes. */
typedef struct StatLayout {
    int arg;
    size_t atime_offset, mtime_offset;
} StatLayout;

static_assert(sizeof(struct statx_timestamp) == sizeof(struct timespec));

static void leave_stat(Task *task, long result)
{
    const StatLayout *layout = task->hook->data;
    uint64_t buffer = task->args[layout->arg];
    struct timespec time;

    if (!result &&
        task_read(task, buffer + layout->mtime_offset, &time, sizeof(time))) {
        task_write(task, buffer + layout->atime_offset, &time, sizeof(time));
    }
}

#define HOOK(name, arg, type, atime, mtime) {                               \
    SYS_##name, .leave = leave_stat,                                        \
    .data = &(const StatLayout) {                                           \
        arg, offsetof(struct type, atime), offsetof(struct type, mtime)     \
    },                                                                      \
}

const Hook file_time_hooks[] = {
    HOOK(stat, 1, stat, st_atim, st_mtim),
    HOOK(fstat, 1, stat, st_atim, st_mtim),
    HOOK(lstat, 1, stat, st_atim, st_mtim),
    HOOK(newfstatat, 2, stat, st_atim, st_mtim),
    HOOK(statx, 4, statx, stx_atime, stx_mtime),
    { 0 },
};
