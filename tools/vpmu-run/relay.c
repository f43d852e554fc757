/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A port cannot be half closed, and QEMU drops what is in flight when one side
 * hangs up. So data travels in chunks, and an empty chunk ends the stream.
 */

#include "relay.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol.h"

/* As much as the guest's driver takes in one write. */
typedef struct Chunk {
    uint32_t size;
    char data[32768 - sizeof(uint32_t)];
} Chunk;

/* An inherited descriptor may be non-blocking, and is not ours to change. */
static bool should_retry(int fd, short event)
{
    struct pollfd ready = { .fd = fd, .events = event };

    return errno == EINTR || (errno == EAGAIN && poll(&ready, 1, -1) != 0);
}

static ssize_t read_some(int fd, void *data, size_t size)
{
    ssize_t count;

    do {
        count = read(fd, data, size);
    } while (count < 0 && should_retry(fd, POLLIN));
    return count;
}

bool read_all(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read_some(fd, (char *)data + done, size - done);

        if (count <= 0) {
            return false;
        }
        done += count;
    }
    return true;
}

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);

        if (count >= 0) {
            done += count;
        } else if (!should_retry(fd, POLLOUT)) {
            return false;
        }
    }
    return true;
}

int64_t get_stream_offset(int stream, int fd)
{
    struct stat file = {};
    off_t offset;

    /* In this order, a concurrent write cannot leave @offset before the end. */
    fstat(fd, &file);
    offset = lseek(fd, 0, SEEK_CUR);
    return stream != STDIN_FILENO && offset >= file.st_size ? OFFSET_AT_END
                                                            : offset;
}

int relay_send(int source, int port)
{
    Chunk chunk;
    ssize_t count;

    do {
        count = read_some(source, chunk.data, sizeof(chunk.data));
        chunk.size = count;
    } while (count > 0 && write_all(port, &chunk, sizeof(chunk.size) + count));
    return count < 0 ? errno : 0;
}

void relay_send_end(int port)
{
    write_all(port, &(uint32_t) { 0 }, sizeof(uint32_t));
}

int relay_receive(int port, int sink)
{
    Chunk chunk;

    while (read_all(port, &chunk.size, sizeof(chunk.size)) &&
           chunk.size && chunk.size <= sizeof(chunk.data) &&
           read_all(port, chunk.data, chunk.size)) {
        if (!write_all(sink, chunk.data, chunk.size)) {
            return errno;
        }
    }
    return 0;
}
