/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a socket from the main loop, in pieces of bounded size. */

#ifndef VPMU_RUN_READER_H
#define VPMU_RUN_READER_H

#include <glib.h>
#include <stdbool.h>

/* A line includes its newline. A NUL follows the @size bytes. */
typedef void ReaderFunc(const char *data, size_t size, void *opaque);

typedef struct Reader {
    size_t limit;       /* the size of a record; a longer line is split */
    bool by_line;
    ReaderFunc *deliver;
    void *opaque;

    GString *pending;
    bool ended;
} Reader;

/* The caller fills in the first four fields. */
void reader_start(Reader *reader, int fd);

#endif
