/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "timeline.h"

enum { MAX_LINE = 4096, BUFFER_SIZE = 65536 };

static void flush_buffer(Timeline *timeline)
{
    output_write(&timeline->output, timeline->buffer->str,
                 timeline->buffer->len);
    g_string_truncate(timeline->buffer, 0);
}

static void on_line(const char *line, size_t size, void *opaque)
{
    Timeline *timeline = opaque;

    timeline->whole = !strcmp(line, "]}\n");
    g_string_append_len(timeline->buffer, line, size);
    if (timeline->whole || timeline->buffer->len >= BUFFER_SIZE) {
        flush_buffer(timeline);
    }
}

void timeline_start(Timeline *timeline, int pipe, const char *path)
{
    *timeline = (Timeline) {
        .reader = { MAX_LINE, true, on_line, timeline },
        .output = { "--timeline", path },
        .buffer = g_string_new(NULL),
    };
    reader_start(&timeline->reader, pipe);
}

bool timeline_finish(Timeline *timeline)
{
    if (timeline->buffer && !timeline->whole) {
        flush_buffer(timeline);
        timeline->output.error = timeline->output.error ?: ENODATA;
    }
    return output_close(&timeline->output);
}
