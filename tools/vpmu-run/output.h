/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that the options name for writing. Each is truncated only by its
 * first write, so that a run which never starts leaves it as it was.
 */

#ifndef VPMU_RUN_OUTPUT_H
#define VPMU_RUN_OUTPUT_H

#include <json-glib/json-glib.h>

#include "options.h"

typedef struct Output {
    const char *option;
    const char *path;   /* NULL if the option was not given */
    int fd;             /* 0 until the first write */
    int error;          /* the errno of the first failure */
} Output;

/*
 * Fail unless each can be written, and no two are one file. From now on, a
 * file that blocks does so only until the timeout or a termination signal.
 */
void output_check_paths(const Options *options);

void output_write(Output *output, const void *data, size_t size);

/* Returns whether all was written, and prints the cause if not. */
bool output_close(Output *output);

/* Write a whole file; returns as output_close() does. */
bool output_write_json(const char *option, const char *path, JsonNode *json);

#endif
