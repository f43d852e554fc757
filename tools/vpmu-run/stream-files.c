/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "stream-files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "relay.h"
#include "util.h"

/*
 * QEMU opens the file again, for reading as well. The files of /proc and /sys,
 * whose sizes are not those of their contents, cannot be mapped.
 */
static bool can_export(int stream, int access_mode)
{
    g_autofree char *path = descriptor_path(stream);
    int fd = open(path, access_mode == O_RDONLY ? O_RDONLY : O_RDWR);
    void *mapping;

    if (fd < 0) {
        return false;
    }
    mapping = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return mapping != MAP_FAILED && !munmap(mapping, 1);
}

void stream_files_export(StreamLayout *layout)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        int flags = fcntl(stream, F_GETFL) & (O_ACCMODE | O_APPEND);
        struct stat file;

        if ((stream == STDERR_FILENO && layout->stderr_is_stdout) ||
            fstat(stream, &file) || !S_ISREG(file.st_mode) ||
            !can_export(stream, flags & O_ACCMODE)) {
            continue;
        }
        layout->files[stream] = (StreamFile) {
            .descriptor = MAX(fcntl(stream, F_DUPFD_CLOEXEC, STREAM_COUNT), 0),
            .flags = flags,
            .offset = get_stream_offset(stream, stream),
        };
    }
}

void stream_files_set_offset(int stream, int64_t offset)
{
    if (offset == OFFSET_AT_END) {
        lseek(stream, 0, SEEK_END);
    } else {
        lseek(stream, offset, SEEK_SET);
    }
}
