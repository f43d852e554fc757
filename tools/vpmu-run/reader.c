/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "reader.h"

#include <glib-unix.h>

static void flush(Reader *reader)
{
    reader->deliver(reader->pending->str, reader->pending->len, reader->opaque);
    g_string_truncate(reader->pending, 0);
}

static gboolean on_readable(int fd, GIOCondition condition, void *opaque)
{
    Reader *reader = opaque;
    char data[16384];
    ssize_t count = read(fd, data, sizeof(data));

    for (ssize_t i = 0; i < count; i++) {
        g_string_append_c(reader->pending, data[i]);
        if (reader->pending->len == reader->limit ||
            (reader->by_line && data[i] == '\n')) {
            flush(reader);
        }
    }
    reader->ended = count <= 0;
    if (reader->ended && reader->by_line && reader->pending->len) {
        flush(reader);
    }
    return !reader->ended;
}

void reader_start(Reader *reader, int fd)
{
    reader->pending = g_string_new(NULL);
    g_unix_fd_add(fd, G_IO_IN, on_readable, reader);
}
